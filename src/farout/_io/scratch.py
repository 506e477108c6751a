"""Temporary files that go when their table does."""

import os
import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path
from uuid import uuid4


class Scratch:
    @cached_property
    def folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="farout-")
        weakref.finalize(self, _remove, folder, os.getpid())
        return Path(folder)

    def path(self) -> Path:
        return new_path(self.folder)


def _remove(folder: str, owner: int) -> None:
    # A forked child inherits the duty to clean up, but its parent still needs the files.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def new_path(folder: Path) -> Path:
    return folder / uuid4().hex


# For lazy frames that we hand out: we cannot know when their last copy is gone.
UNTIL_EXIT = Scratch()
