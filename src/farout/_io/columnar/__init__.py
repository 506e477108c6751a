"""Parquet and Arrow: files, folders and tables. PyArrow is slow to import, so this module does without it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from polars.exceptions import PanicException

from farout._errors import FaroutError
from farout._io.source import Rewrite

COLUMNAR_FORMATS = ("parquet", "arrow")
PIECE_CELLS = 4_000_000
_LEAST_PIECE_ROWS = 1_000


class ArrowWritable(ABC):
    """A source whose types or metadata would not survive a trip through Polars."""

    @abstractmethod
    def write_arrow(self, out: IO[bytes], format: str, plan: Rewrite) -> None:
        """Write the edited table as Parquet or Arrow."""


def piece_rows(cells_in_row: int) -> int:
    return max(PIECE_CELLS // max(cells_in_row, 1), _LEAST_PIECE_ROWS)


def first_line(error: BaseException) -> str:
    return (str(error).splitlines() or ["no detail"])[0].split(", hint")[0][:150]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """On a damaged file, PyArrow and Polars raise errors of every kind."""
    try:
        yield
    except (Exception, PanicException) as error:
        if isinstance(error, FaroutError) or type(error) is MemoryError:
            raise
        cause = first_line(error)
        raise FaroutError(f"{name} cannot be read ({cause}). Check that it is whole, or export it again.") from None
