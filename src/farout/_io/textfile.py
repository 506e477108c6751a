"""A text file as UTF-8 bytes that can be read in runs, and written back in its own encoding."""

import codecs
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import chardet

from farout._arrays import spans
from farout._errors import FaroutError
from farout._io.bounds import MOST_ROW_BYTES
from farout._io.scratch import Scratch

PIECE_BYTES = 4 << 20
_DETECTED_BYTES = 4 << 20
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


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


class TextFile:
    """A byte that the encoding lacks is carried through as it is."""

    def __init__(self, path: Path, name: str, encoding: str | None, scratch: Scratch) -> None:
        self.name, self.path = name, path
        start = Run(path, 0, _DETECTED_BYTES).read()
        detected = chardet.detect(
            start, max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
        )
        try:
            self.encoding = codecs.lookup(encoding or detected["encoding"] or "utf-8").name
            self.encoding = "utf-8" if self.encoding in ("ascii", "utf-8-sig") else self.encoding
            # With the byte order in the codec's name, a byte-order mark is a character and is written back.
            if self.encoding == "utf-16":
                self.encoding += "-be" if start.startswith(codecs.BOM_UTF16_BE) else "-le"
            if self.encoding != "utf-8":
                self.path = scratch.path()
                with (
                    path.open(encoding=self.encoding, errors="surrogateescape", newline="") as text,
                    self.path.open("w", encoding="utf-8", errors="surrogatepass", newline="") as copy,
                ):
                    shutil.copyfileobj(text, copy)
        except LookupError:
            raise FaroutError(f"No encoding is named {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
        except UnicodeError:
            raise FaroutError(f"{name} is not valid {self.encoding}: it is cut short, or needs `--encoding`.") from None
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

    def blocks(self, start: int, stop: int) -> Iterator[bytes]:
        return (self.read(*span) for span in spans(start, stop, PIECE_BYTES))

    def line_at(self, offset: int) -> int:
        return 1 + sum(block.count(self.newline) for block in self.blocks(0, offset))

    def check_decoded(self) -> None:
        try:
            for _ in codecs.iterdecode(self.blocks(0, self.size), "utf-8"):
                pass
        except UnicodeError:
            raise FaroutError(
                f"{self.name} has bytes that are not {self.encoding} text, which another format cannot carry. "
                "Keep its format, or name its encoding, such as `--encoding latin-1`."
            ) from None

    def write(self, out: IO[bytes], chunks: Iterable[bytes]) -> None:
        if self.encoding == "utf-8":
            out.writelines(chunks)
            return
        try:
            for text in codecs.iterdecode(chunks, "utf-8", "surrogatepass"):
                out.write(text.encode(self.encoding, "surrogateescape"))
        except UnicodeEncodeError as error:
            raise FaroutError(
                f"{self.name} is in {self.encoding}, which cannot hold {error.object[error.start]!r}. "
                "Write another format."
            ) from None
