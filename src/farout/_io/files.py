"""Opening a path as the right kind of source."""

import gzip
import shutil
import zlib
from pathlib import Path

from farout import _progress as progress
from farout._errors import FaroutError
from farout._io.bounds import check_expansion
from farout._io.delimited.source import Delimited
from farout._io.formats import format_of
from farout._io.jsonlines import JsonLines
from farout._io.output.staging import Target
from farout._io.request import ReadOptions
from farout._io.scratch import Scratch
from farout._io.source import Source
from farout._io.textfile import PIECE_BYTES, Run, TextFile

_SIGNATURES = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow", b"PK\x03\x04": "xlsx"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Origin:
    """The file behind a table. It is read again for cleaning, so it must not have changed."""

    def __init__(self, given: Target, scratch: Scratch) -> None:
        self.given, self.path = given, Path(given)
        is_input = str(given) == "-"
        self.name = "standard input" if is_input else self.path.name or str(given)
        if not is_input and not self.path.exists():
            raise FaroutError(f"There is no file {given}. Check the path.")
        if is_input or not (self.path.is_file() or self.path.is_dir()):
            # A pipe can be read only once.
            progress.stage("reading")
            self.path = scratch.path()
            with self.path.open("wb") as copy, open(0 if is_input else given, "rb", closefd=not is_input) as pipe:
                shutil.copyfileobj(pipe, copy)
        self.path = self.path.absolute()
        self.compressed = self.path.is_file() and Run(self.path, 0, 2).read() == b"\x1f\x8b"
        self._stamp = self._current_stamp()

    def _current_stamp(self) -> dict[Path, tuple[int, int]]:
        paths = self.path.rglob("*") if self.path.is_dir() else [self.path]
        statuses = {path: path.stat() for path in paths if path.is_file()}
        return {path: (status.st_size, status.st_mtime_ns) for path, status in statuses.items()}

    def check_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise FaroutError(f"{self.name} has changed since it was scanned. Scan it again.")


def _unpacked(origin: Origin, scratch: Scratch) -> Path:
    path = scratch.path()
    try:
        with gzip.open(origin.path) as packed, path.open("wb") as out:
            while block := packed.read(PIECE_BYTES):
                out.write(block)
                check_expansion(origin.name, origin.path.stat().st_size, out.tell())
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise FaroutError(f"{origin.name} is cut short or damaged, and cannot be unpacked. Fetch it again.") from None
    return path


def _signed_format(path: Path, name: str) -> str | None:
    """The format that a file's first bytes announce; None for text."""
    start = Run(path, 0, 8).read()
    if not start:
        raise FaroutError(f"{name} is empty.")
    if start.startswith(_OLD_EXCEL):
        raise FaroutError(f"{name} is an old or password-protected workbook. Save it as plain .xlsx or CSV.")
    found = next((format for signature, format in _SIGNATURES.items() if start.startswith(signature)), None)
    # A header may start with a name such as PAR10.
    return None if found == "parquet" != format_of(name) and start[4:5].isalnum() else found


def open_file(origin: Origin, options: ReadOptions, scratch: Scratch) -> Source:
    """By what the file holds, whatever it is called."""
    name, path = origin.name, _unpacked(origin, scratch) if origin.compressed else origin.path
    found, named = "parquet" if path.is_dir() else _signed_format(path, name), format_of(name)
    if options.sheet is not None and found != "xlsx":
        raise FaroutError(f"{name} is not a workbook, so `--sheet` does not apply.")
    if found == "xlsx":
        from farout._io.workbook import Workbook

        return Workbook(path, name, options)
    if found:
        # PyArrow is slow to import, and text files do not need it.
        from farout._io.columnar.source import open_columnar

        return open_columnar(path, name, found, scratch)
    if named in ("parquet", "arrow", "xlsx"):
        raise FaroutError(
            f"{name} is not the {named} file that its name says. Give it the right ending, or export it again."
        )
    file = TextFile(path, name, options.encoding, scratch)
    opening = b"".join(file.read(file.start, file.start + 200).split())
    if opening.startswith(b'[{"') and named in (None, "jsonl"):
        raise FaroutError(f"{name} is a JSON array. Save it as JSON Lines, with one object on each line.")
    if named == "jsonl" or (named is None and opening.startswith(b'{"')):
        return JsonLines(file)
    return Delimited(file, options, named == "tsv")
