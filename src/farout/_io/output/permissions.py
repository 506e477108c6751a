"""An output holds the data of its inputs, so it is closed to whoever may not read them."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from farout._io.output.streams import Target


def input_status(given: Target) -> os.stat_result:
    return os.fstat(0) if str(given) == "-" else os.stat(given)


def set_permissions(draft: Path, replaced: Path, inputs: Sequence[Target]) -> None:
    """Those of the file that the draft replaces, or else of any new file, less what the inputs deny."""
    own = draft.stat()
    wanted = replaced.stat() if replaced.exists() else own
    mode = (wanted.st_mode & 0o777) | stat.S_IWUSR
    try:
        for source in _statuses(inputs):
            mode &= ~_denied(source, own.st_gid)
    except OSError:
        # An input has gone since it was read, and it may have been private.
        mode &= stat.S_IRWXU
    # The draft is ours, so only a file system without permissions, such as FAT, refuses.
    with suppress(PermissionError):
        draft.chmod(mode)


def _statuses(inputs: Sequence[Target]) -> Iterator[os.stat_result]:
    """Of each file, and of each folder with all that it holds. A pipe's mode says nothing about its data."""
    for given in inputs:
        status = input_status(given)
        if stat.S_ISREG(status.st_mode):
            yield status
        elif stat.S_ISDIR(status.st_mode):
            yield status
            yield from (path.stat() for path in Path(given).rglob("*"))


def _denied(source: os.stat_result, output_group: int) -> int:
    """The permission bits that an output of this source must not have."""
    denied = 0
    if not source.st_mode & stat.S_IRGRP:
        denied |= stat.S_IRWXG
    if not source.st_mode & stat.S_IROTH:
        denied |= stat.S_IRWXO
    if denied and source.st_gid != output_group:
        # In another group, the same bits would let other people in.
        return stat.S_IRWXG | stat.S_IRWXO
    return denied
