"""Writing files safely: all of them or none, never over the input, and over an older file only when told to."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias
from uuid import uuid4

import polars as pl

from farout.errors import FaroutError
from farout.tables.scratch import Scratch

Target: TypeAlias = str | os.PathLike[str]


def _is_stream(target: Target) -> bool:
    return str(target) == "-" or (Path(target).exists() and not Path(target).is_file() and not Path(target).is_dir())


def is_replaceable(target: Target | None, signature: str) -> bool:
    """Whether a file is empty or opens with the signature of one that farout wrote."""
    if target is None or not Path(target).is_file():
        return False
    with Path(target).open("rb") as file:
        start = file.read(400)
    return not start or signature.encode() in start


def check_targets(targets: Sequence[Target], inputs: Sequence[Target | None], overwrite: bool) -> None:
    sources = [Path(path) for path in inputs if path is not None and str(path) != "-" and Path(path).exists()]
    if "-" in inputs and sys.stdin and Path("/dev/stdin").is_file():
        sources.append(Path("/dev/stdin"))
    if "-" in targets and not sys.stdout:
        raise FaroutError("Standard output is closed. Name a file to write.")
    if len({os.path.realpath(target) for target in targets}) < len(targets):
        raise FaroutError("Two outputs have the same path. Give each its own.")
    for target in targets:
        path = Path(target)
        if _is_stream(target):
            continue
        for source in sources:
            if (path.exists() and path.samefile(source)) or source.resolve() in path.resolve().parents:
                raise FaroutError(f"{target} is the input, which farout never changes. Choose another output path.")
        if path.is_dir() or str(target).endswith(os.sep):
            raise FaroutError(f"{target} is a folder. Name a file to write.")
        if not path.resolve().parent.is_dir():
            raise FaroutError(f"The folder of {target} does not exist. Create it first.")
        if path.exists() and not overwrite:
            raise FaroutError(f"{target} already exists. Pass --overwrite (overwrite=True) to replace it.")


@contextmanager
def staged(targets: Sequence[Target], inputs: Sequence[Target | None], overwrite: bool) -> Iterator[list[Path]]:
    """Paths to write to, which take the targets' places only when all have been written."""
    check_targets(targets, inputs, overwrite)
    scratch = Scratch()
    finals = [None if _is_stream(target) else Path(target).resolve() for target in targets]
    drafts = [final.with_name(f".farout-{uuid4().hex}.tmp") if final else scratch.path() for final in finals]
    try:
        for draft, final in zip(drafts, finals, strict=True):
            draft.touch()
            if final and final.exists():
                draft.chmod(final.stat().st_mode & 0o777 | 0o200)
        yield drafts
        # Streams go first: they can still fail, and a rename hardly can.
        for target, draft, final in sorted(zip(targets, drafts, finals, strict=True), key=lambda item: bool(item[2])):
            if final:
                draft.replace(final)
            else:
                _send(draft, target)
    except BrokenPipeError:
        raise
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise FaroutError(f"Could not write {' and '.join(map(str, targets))}: {cause}. Nothing was changed.") from None
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _send(draft: Path, target: Target) -> None:
    with draft.open("rb") as file:
        if str(target) == "-":
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with Path(target).open("wb") as stream:
                shutil.copyfileobj(file, stream)


def defused(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = pl.selectors.string()
    risky = text.str.contains(r"^\s*[=+\-@]|^[\t\r]") & ~text.str.contains(
        r"^\s*[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?|inf)\s*$"
    )
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())
