"""What every kind of input offers: named columns, in pieces that can be read independently."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from numbers import Real
from typing import IO, Any, TypeAlias

import numpy as np
import polars as pl

from farout._arrays import Array, Floats, Ints
from farout._io.bounds import check_columns
from farout._io.cells.precision import FLOAT_WHOLE, Precision
from farout._io.cells.style import Style

# Kinds of column. Any other kind is the reason why the column is not checked.
NUMBER = "numbers"
UNTYPED = "untyped"
TEXT = "text"
DATES = "dates or times"
NOT_NUMBERS = "not numbers"
TRUTH = "true or false"
INDEX = "a pandas index"

DELIMITED_FORMATS = ("csv", "tsv")
_LONGEST_DURATION = timedelta(microseconds=2**63)

Hints: TypeAlias = dict[str, type[pl.DataType]]


@dataclass(frozen=True)
class Mixed:
    """A column of real numbers and other things. `text` spells every cell; `numbers` is NaN for the others."""

    text: pl.Series
    numbers: Floats


Column: TypeAlias = Array | pl.Series | Mixed


def as_series(column: Column) -> pl.Series:
    if isinstance(column, np.ndarray):
        return pl.Series(column, nan_to_null=True)
    return column.text if isinstance(column, Mixed) else column


@dataclass(frozen=True)
class Cells:
    rows: int
    column: Callable[[str], Column]
    # The line of each row, counted from the piece's first as 0, and the number of lines in the piece.
    lines: Ints | None = None
    line_count: int = 0
    # Where the table ends in this piece, the line on which the next one has its header.
    next_table: int | None = None

    def series(self, name: str) -> pl.Series:
        return as_series(self.column(name)).alias(name)


class Piece(ABC):
    @abstractmethod
    def cells(self, hints: Hints | None = None) -> Cells:
        """A piece of text may deliver the hinted columns as those types, if all their cells allow it."""


@dataclass(frozen=True)
class EditPlan:
    """What to do to a run of rows, which are counted from its first."""

    dropped: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    # By column: ascending rows, and their new values. NaN blanks the cell. Integers hold what floats cannot.
    # Objects are labels or ISO dates as text, and there None blanks the cell.
    edits: dict[str, tuple[Ints, Array]] = field(default_factory=dict)
    # A row for each of the run's rows. One that is null throughout, such as a totals row's, gets nothing.
    added: pl.DataFrame | None = None
    # By column: the ascending rows whose cell is flagged, for formats that can colour it.
    marked: dict[str, Ints] = field(default_factory=dict)


# Gives the changes for the rows from a start up to a stop.
PlanFor: TypeAlias = Callable[[int, int], EditPlan]


@dataclass(frozen=True)
class Rewrite:
    """Everything that a source needs to write itself again."""

    # Each piece, with the range of the table's rows in it.
    pieces: list[tuple[Piece, int, int]]
    changes: PlanFor
    style: Callable[[str], Style]
    added_names: list[str]
    # The output's ending in lower case, such as ".xlsx"; empty if it has none.
    suffix: str = ""


class Source(ABC):
    name = "table"
    format = "frame"
    names: list[str]
    kinds: dict[str, str]
    # Facts on how it was read.
    reading: Sequence[str] = ()
    # Sentences on what else it holds, which is neither checked nor changed.
    notes: Sequence[str] = ()
    # The line of the first piece's first line; None where rows have no lines.
    first_line: int | None = None
    headerless = False
    # Bytes that reading it whole would take.
    size = 0
    # About how many of them a piece holds, for showing progress.
    piece_bytes = 32_000_000
    # Whether a point can be taken for a decimal mark without evidence, and whether that is at least likely.
    points_are_decimal = True
    points_are_usual = True

    @abstractmethod
    def pieces(self) -> Iterable[Piece]: ...

    @property
    def own_names(self) -> list[str]:
        """The columns that another format gets."""
        return self.names

    def check_unchanged(self) -> None:  # noqa: B027
        """Raise if the caller has changed the table since it was opened."""

    def check_text(self) -> None:  # noqa: B027
        """Raise if it holds bytes that are no text, which only its own format can carry."""

    def check_convertible(self) -> None:
        """Raise if it holds anything that only its own format can carry."""
        self.check_text()

    @cached_property
    def head(self) -> Cells:
        """The first rows, from which the columns' meaning is first guessed."""
        return next(iter(self.pieces())).cells()

    def precision(self, name: str) -> Precision | None:
        """What a column's type lets it hold; None if only its values can tell."""
        return None

    def native(self, frame: pl.DataFrame) -> Any:
        """One of our tables, in the source's library."""
        return frame

    def per_row(self, values: Array, name: str) -> Any:
        return values

    def per_cell(self, block: Array, names: list[str]) -> Any:
        return self.native(pl.DataFrame(dict(zip(names, block, strict=True))))

    def rewrite(self, out: IO[bytes], plan: Rewrite) -> None:
        """Write the source in its own format, changing nothing else. Only formats that people edit need this."""
        raise NotImplementedError


def unique_names(labels: Sequence[object]) -> list[str]:
    """Empty names become column_1, column_2... by position, and repeats get _2, _3..."""
    check_columns(len(labels))
    names = [str(label) or f"column_{place}" for place, label in enumerate(labels, 1)]
    taken, seen = set(names), dict[str, int]()
    for place, name in enumerate(names):
        seen[name] = seen.get(name, 0) + 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            names[place] = f"{name}_{seen[name]}"
            taken.add(names[place])
    return names


def kind_of(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return NUMBER
    if dtype.is_temporal():
        return DATES
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return TEXT
    return TRUTH if dtype == pl.Boolean else "no values" if dtype == pl.Null else NOT_NUMBERS


def as_text(column: pl.Series) -> pl.Series:
    """Any column spelled out, with nothing rounded away."""
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        if is_period(dtype.ext_name()):
            return periods_as_text(column.ext.storage(), dtype.ext_metadata() or "")
        return as_text(column.ext.storage())
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return pl.Series(column.name, [spell(cell) for cell in _python_values(column)], pl.String)
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if has_far_dates(column):
        # Polars panics on the farthest of them, and NumPy does not.
        zone = "UTC" if getattr(dtype, "time_zone", None) else "naive"
        stamps = np.datetime_as_string(column.to_numpy(), timezone=zone)  # type: ignore[call-overload]
        return pl.Series(column.name, stamps).replace("NaT", None)
    text = column.cast(pl.String)
    if dtype == pl.Datetime:
        return text.str.replace(r"\.0+($|[+-])", "${1}").str.strip_suffix(" 00:00:00")
    return text.str.strip_suffix(".0") if dtype.is_float() else text


def is_period(extension: str) -> bool:
    """A period is stored as a count whose meaning only pandas knows."""
    return extension == "pandas.period" and find_spec("pandas") is not None


def periods_as_text(counts: pl.Series, parameters: str | bytes) -> pl.Series:
    import pandas

    periods = pandas.PeriodIndex.from_ordinals(counts.fill_null(0).to_numpy(), freq=json.loads(parameters)["freq"])
    return pl.Series(counts.name, periods.astype(str).tolist(), pl.String).set(counts.is_null(), None)


def has_far_dates(column: pl.Series) -> bool:
    """Whether a column has dates outside the years 1 to 9999, as databases use for "never" and "forever"."""
    if column.dtype not in (pl.Date, pl.Datetime):
        return False
    ticks_in_day = 1
    if isinstance(column.dtype, pl.Datetime):
        ticks_in_day = 86_400 * {"ms": 10**3, "us": 10**6, "ns": 10**9}[column.dtype.time_unit]
    first, last = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))
    return not (column.to_physical() // ticks_in_day).is_between(first, last).all()


def _python_values(column: pl.Series) -> list[Any]:
    """Like `to_list`, but with times as text at any depth, since Python's own lose nanoseconds and far years."""
    dtype = column.dtype
    values: Iterable[Any]
    if isinstance(dtype, pl.BaseExtension):
        return _python_values(column.ext.storage())
    if isinstance(dtype, pl.Array):
        return _python_values(column.arr.to_list())
    if isinstance(dtype, pl.Map):
        entries = _python_values(column.map.entries())
        return [None if own is None else {spell(pair["key"]): pair["value"] for pair in own} for own in entries]
    if isinstance(dtype, pl.List):
        lengths = column.list.len().fill_null(0)
        items = iter(_python_values(column.filter(lengths > 0).explode()))
        values = [list(islice(items, length)) for length in lengths]
    elif isinstance(dtype, pl.Struct) and dtype.fields:
        names = column.struct.fields
        rows = zip(*map(_python_values, column.struct.unnest()), strict=True)
        values = [dict(zip(names, row, strict=True)) for row in rows]
    else:
        return (as_text(column) if dtype.is_temporal() else column).to_list()
    return [None if missing else value for value, missing in zip(values, column.is_null(), strict=True)]


def spell(cell: Any) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, float):
        return None if cell != cell else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.hex()
    if type(cell) is timedelta and abs(cell) < _LONGEST_DURATION:
        return str(as_text(pl.Series([cell])).item())
    if isinstance(cell, np.ndarray):
        return spell(cell.tolist())
    text = _as_json(cell) if isinstance(cell, dict | list | bool) else str(cell)
    # Python and JSON can spell half of a character, which UTF-8 cannot.
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _as_json(cell: Any) -> str:
    try:
        return json.dumps(cell, ensure_ascii=False, default=spell)
    except (TypeError, ValueError):
        # It has keys that JSON cannot have, or contains itself.
        return str(cell)


def from_objects(cells: Sequence[Any]) -> Column:
    """A column from Python values, as spreadsheets, JSON and lists hold them."""
    types = set(map(type, cells)) - {type(None)}
    if str in types:
        cells = [c if type(c) is not str or c.isascii() else spell(c) for c in cells]
    if types & {datetime, time} and any(getattr(cell, "tzinfo", None) for cell in cells):
        # Each cell may have its own zone, or none, and a Polars column has one for all.
        cells, types = [spell(c) if isinstance(c, date | time) else c for c in cells], types - {date, datetime, time}
        types.add(str)
    if len(types) < 2 and types <= {str, bool, float, date, datetime, time}:
        return pl.Series(cells, dtype=None if types else pl.String, strict=False)
    if types <= {int, float}:
        largest = max(abs(cell) for cell in cells if type(cell) is int)
        if largest < (FLOAT_WHOLE if float in types else 2**63):
            return pl.Series(cells, dtype=pl.Float64 if float in types else pl.Int64, strict=False)
    if types == {timedelta} and all(cell is None or abs(cell) < _LONGEST_DURATION for cell in cells):
        return pl.Series(cells, dtype=pl.Duration("us"))
    if types == {date, datetime}:
        return pl.Series([datetime(c.year, c.month, c.day) if type(c) is date else c for c in cells], strict=False)
    numeric = {kind for kind in types if issubclass(kind, Real | Decimal)} - {bool}
    text = pl.Series([spell(cell) for cell in cells], dtype=pl.String)
    real = np.array([type(cell) in numeric for cell in cells], bool)
    return Mixed(text, np.where(real, text.cast(pl.Float64, strict=False).to_numpy(), np.nan))
