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
        self.name = "standard input" if str(given) == "-" else self.path.name or str(given)
        if str(given) != "-" and not self.path.exists():
            raise FaroutError(f"There is no file {given}. Check the path.")
        if str(given) == "-" or not (self.path.is_file() or self.path.is_dir()):
            # A pipe can be read only once.
            progress.stage("reading")
            self.path = scratch.path()
            with (
                self.path.open("wb") as copy,
                open(0 if str(given) == "-" else given, "rb", closefd=str(given) != "-") as pipe,
            ):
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


def _open_columnar(path: Path, name: str, format: str, scratch: Scratch) -> Source:
    # PyArrow is slow to import, and text files do not need it.
    from farout._io.columnar.source import open_columnar

    return open_columnar(path, name, format, scratch)


def open_file(origin: Origin, options: ReadOptions, scratch: Scratch) -> Source:
    """By what the file holds, whatever it is called."""
    name, path = origin.name, _unpacked(origin, scratch) if origin.compressed else origin.path
    if path.is_dir():
        return _open_columnar(path, name, "parquet", scratch)
    start, named = Run(path, 0, 8).read(), format_of(name)
    if not start:
        raise FaroutError(f"{name} is empty.")
    if start.startswith(_OLD_EXCEL):
        raise FaroutError(f"{name} is an old or password-protected workbook. Save it as plain .xlsx or CSV.")
    found = next((format for signature, format in _SIGNATURES.items() if start.startswith(signature)), None)
    if found == "parquet" != named and start[4:5].isalnum():
        found = None
    if options.sheet is not None and found != "xlsx":
        raise FaroutError(f"{name} is not a workbook, so `--sheet` does not apply.")
    if found == "xlsx":
        from farout._io.workbook import Workbook

        return Workbook(path, name, options)
    if found:
        return _open_columnar(path, name, found, scratch)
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
