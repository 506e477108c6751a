"""Writing files safely: whole or not at all, never over the input, and over an older file only when told to."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from farout._errors import FaroutError
from farout._io.output.permissions import input_status, set_permissions
from farout._io.output.streams import Target as Target
from farout._io.output.streams import descriptor_of, is_standard_output, is_stream, output_name, send
from farout._io.output.written import Written, recording
from farout._wording import listing


def is_replaceable(target: Target | None, signature: str) -> bool:
    """Whether a file is empty or opens with the signature of one that farout wrote."""
    if target is None or is_stream(target) or not Path(target).is_file():
        return False
    with Path(target).open("rb") as file:
        start = file.read(400)
    return not start or signature.encode() in start


def check_targets(targets: Sequence[Target], inputs: Sequence[Target | None], overwrite: bool) -> None:
    if not sys.stdout and any(map(is_standard_output, targets)):
        raise FaroutError("Standard output is closed. Name a file to write.")
    if len({descriptor_of(target) or os.path.realpath(target) for target in targets}) < len(targets):
        raise FaroutError("Two outputs have the same path. Give each its own.")
    for target in targets:
        if any(_would_change(target, source) for source in inputs if source is not None):
            raise FaroutError(
                f"{output_name(target)} is the input, which farout never changes. Choose another output path."
            )
        if is_stream(target):
            continue
        path = Path(target)
        if path.is_dir() or str(target).endswith(os.sep):
            raise FaroutError(f"{target} is a folder. Name a file to write.")
        if not path.resolve().parent.is_dir():
            raise FaroutError(f"The folder of {target} does not exist. Create it first.")
        if path.exists() and not overwrite:
            raise FaroutError(f"{target} already exists. Pass `--overwrite` to replace it.")


def _would_change(target: Target, source: Target) -> bool:
    """Whether the target is the source's own file, or lies in its folder."""
    descriptor = descriptor_of(target)
    try:
        read = input_status(source)
        if stat.S_ISDIR(read.st_mode):
            return not is_stream(target) and Path(source).resolve() in Path(target).resolve().parents
        written = os.stat(target) if descriptor is None else os.fstat(descriptor)
    except OSError:
        # One of the two does not exist.
        return False
    return stat.S_ISREG(read.st_mode) and os.path.samestat(read, written)


@contextmanager
def staged(targets: Sequence[Target], inputs: Sequence[Target | None], overwrite: bool) -> Iterator[list[Path]]:
    """Paths to write to, which take the targets' places only when all have been written."""
    check_targets(targets, inputs, overwrite)
    sources = [source for source in inputs if source is not None]
    with recording() as written, ExitStack() as cleanup:
        with _reporting_failure(targets, written):
            drafts = [cleanup.enter_context(_draft_for(target, sources)) for target in targets]
            yield drafts
        # A file may have appeared meanwhile. Finding it now stops the run before any output is in place.
        check_targets(targets, inputs, overwrite)
        # Streams go first: they can still fail, and a rename hardly can.
        for target, draft in sorted(zip(targets, drafts, strict=True), key=lambda pair: not is_stream(pair[0])):
            with _reporting_failure([target], written):
                _deliver(draft, target, overwrite, written)


@contextmanager
def _reporting_failure(targets: Sequence[Target], written: Written) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        names = listing(map(output_name, targets))
        raise FaroutError(f"Could not write {names}: {cause}. {written.summary()}") from None


@contextmanager
def _draft_for(target: Target, inputs: Sequence[Target]) -> Iterator[Path]:
    """An empty file in a folder that only we can enter: beside a target that is a file, so that it can be renamed."""
    final = None if is_stream(target) else Path(target).resolve()
    beside = final.parent if final else None
    with TemporaryDirectory(prefix=".farout-", dir=beside, ignore_cleanup_errors=True) as folder:
        draft = Path(folder, "draft")
        draft.touch()
        set_permissions(draft, final or draft, inputs)
        yield draft


def _deliver(draft: Path, target: Target, overwrite: bool, written: Written) -> None:
    written.begun = output_name(target)
    if is_stream(target):
        send(draft, target)
    else:
        move = os.replace if overwrite else _move_without_replacing
        try:
            move(draft, Path(target).resolve())
        except OSError:
            # Unlike a stream, a file arrives whole or not at all.
            written.begun = None
            raise
    written.whole.append(written.begun)
    written.begun = None


def _move_without_replacing(draft: Path, final: Path) -> None:
    """Raises FileExistsError if the name is taken, however late that happened."""
    try:
        os.link(draft, final)
    except OSError:
        # Without hard links, claim the name first. That fails too if the link failed because the name is taken.
        final.touch(0o600, exist_ok=False)
        try:
            os.replace(draft, final)
        except BaseException:
            final.unlink()
            raise
