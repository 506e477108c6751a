"""Parquet and Arrow: files, folders and tables. PyArrow is slow to import, so this module does without it."""

from abc import ABC, abstractmethod
from typing import IO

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


def damaged(name: str, error: BaseException) -> FaroutError:
    return FaroutError(f"{name} cannot be read ({first_line(error)}). Check that it is whole, or export it again.")
