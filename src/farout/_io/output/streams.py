"""Outputs that are not files to replace: standard output, other open descriptors, pipes and devices."""

import os
import shutil
import sys
from pathlib import Path
from typing import TypeAlias

Target: TypeAlias = str | os.PathLike[str]

_STANDARD_OUTPUT = 1
# Linux gives up on a chain of links after as many.
_MOST_LINKS = 40


def descriptor_of(target: Target) -> int | None:
    """The open file that `-`, `/dev/stdout`, `/dev/fd/3` or a link to one of them stands for."""
    if str(target) == "-":
        return _STANDARD_OUTPUT
    path, descriptors = Path(target), os.path.realpath("/dev/fd")
    # One link at a time, because the last one leads on to the file that the shell opened.
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == descriptors:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_standard_output(target: Target) -> bool:
    return descriptor_of(target) == _STANDARD_OUTPUT


def is_stream(target: Target) -> bool:
    path = Path(target)
    return descriptor_of(target) is not None or (path.exists() and not path.is_file() and not path.is_dir())


def output_name(target: Target) -> str:
    """What a message calls the target."""
    return "standard output" if is_standard_output(target) else str(target)


def send(draft: Path, target: Target) -> None:
    descriptor = descriptor_of(target)
    with draft.open("rb") as file:
        if descriptor == _STANDARD_OUTPUT:
            sys.stdout.flush()
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            # Opening a descriptor again by its name would empty a file that the shell opened for appending.
            with open(target if descriptor is None else descriptor, "wb", closefd=descriptor is None) as stream:
                shutil.copyfileobj(file, stream)
