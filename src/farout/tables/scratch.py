"""Temporary files that go when their table does."""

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
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def path(self) -> Path:
        return new_path(self.folder)


def new_path(folder: Path) -> Path:
    return folder / uuid4().hex


# For lazy frames that we hand out: we cannot know when their last copy is gone.
UNTIL_EXIT = Scratch()
