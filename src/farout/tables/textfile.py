"""A text file as UTF-8 bytes that can be read in runs, and written back in its own encoding."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from farout.errors import FaroutError
from farout.tables.bounds import MOST_ROW_BYTES
from farout.tables.scratch import Scratch

PIECE_BYTES = 4 << 20
_CANDIDATES = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@dataclass(frozen=True)
class Run:
    path: Path
    start: int
    stop: int

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.start)
            return file.read(self.stop - self.start)


def piece_bytes(columns: int = 1) -> int:
    """Each column of each piece costs some calls, so a wide table takes larger pieces."""
    return PIECE_BYTES * (1 if columns < 300 else 2 if columns < 1_000 else 4)


def _telling_bytes(path: Path) -> bytes:
    """The first stretch of the file that is not plain ASCII, if there is one."""
    with path.open("rb") as file:
        if b"\0" in (start := file.read(1 << 16)) or not start.isascii():
            return start + file.readline(1 << 16)[: 0 if b"\0" in start else None]
        while block := file.read(1 << 20):
            if not block.isascii():
                first = next(re.finditer(rb"[\x80-\xff]", block)).start()
                return block[max(first - 200, 0) :] + file.readline(1 << 16)
    return b""


def _detect(path: Path, name: str) -> str:
    if not (sample := _telling_bytes(path)):
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_CANDIDATES, max_bytes=len(sample))["encoding"]
    if found is None:
        raise FaroutError(f"{name} is binary, not a table. Save it as CSV, xlsx, Parquet, Arrow or JSON Lines.")
    return found


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None, scratch: Scratch) -> None:
        self.name, self.path = name, path
        try:
            self.encoding = codecs.lookup(encoding or _detect(path, name)).name.removesuffix("-sig")
            # With the byte order in the codec's name, a byte-order mark is a character and is written back.
            if self.encoding == "utf-16":
                self.encoding += "-be" if Run(path, 0, 2).read() == codecs.BOM_UTF16_BE else "-le"
            if self.encoding != "utf-8":
                self.path = scratch.path()
                with path.open(encoding=self.encoding, newline="") as text, self.path.open("wb") as out:
                    while block := text.read(PIECE_BYTES):
                        out.write(block.encode())
        except LookupError:
            raise FaroutError(f"No encoding is named {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
        except UnicodeError:
            raise undecodable(name, self.encoding) from None
        self.size = self.path.stat().st_size
        self.start = len(codecs.BOM_UTF8) if self.read(0, 3) == codecs.BOM_UTF8 else 0
        first = self.read(self.start, self.start + (1 << 20))
        if b"\0" in first:
            raise FaroutError(f"{name} holds NUL bytes, so it is binary or damaged. Export the table again.")
        self.newline = b"\r" if first.count(b"\r") > 2 * first.count(b"\n") else b"\n"

    def read(self, start: int, stop: int) -> bytes:
        return Run(self.path, start, stop).read()

    def runs(self, start: int, stop: int, last_break: Callable[[bytes], int], usual: int) -> Iterator[Run]:
        """Split a range into whole records. `last_break` gives the length of the whole records in some bytes."""
        size = usual
        while start + size < stop:
            if whole := last_break(self.read(start, start + size)):
                yield Run(self.path, start, start + whole)
                start, size = start + whole, usual
            elif (size := 2 * size) > MOST_ROW_BYTES:
                raise self.row_too_long(start)
        yield Run(self.path, start, stop)

    def row_too_long(self, start: int) -> FaroutError:
        return FaroutError(
            f"{self.name}: line {self.line_at(start):,} starts a row of over {MOST_ROW_BYTES >> 20} MB, which is "
            "the limit. Look for a quote that never closes."
        )

    def line_at(self, offset: int) -> int:
        blocks = (self.read(at, min(at + PIECE_BYTES, offset)) for at in range(0, offset, PIECE_BYTES))
        return 1 + sum(block.count(self.newline) for block in blocks)

    def write(self, out: IO[bytes] | io.BufferedIOBase, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            out.write(chunk if self.encoding == "utf-8" else chunk.decode().encode(self.encoding, "replace"))


def undecodable(name: str, encoding: str) -> FaroutError:
    return FaroutError(f"{name} is not valid {encoding} throughout: it is cut short, or needs --encoding.")
