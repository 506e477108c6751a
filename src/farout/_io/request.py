"""What the caller asks of a table."""

from dataclasses import dataclass, field
from typing import TypeAlias

from farout._batch import DateColumn, LabelColumn
from farout._errors import FaroutError, unknown
from farout._io.cells.calendar import DateSpelling

ENGINES = ("auto", "memory", "stream", "spark")
OWN_COLUMNS = ["farout_flag", "farout_score", "farout_reason"]

TextKey: TypeAlias = LabelColumn | DateColumn


@dataclass(frozen=True)
class ReadOptions:
    """Each settles something that is otherwise worked out from the file."""

    sheet: str | int | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    # The header's line, or False for none.
    header: int | bool | None = None
    date_order: str | None = None
    engine: str = "auto"
    master: str | None = None

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise unknown("engine", self.engine, ENGINES)
        if self.decimal not in (None, ".", ","):
            raise FaroutError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise FaroutError(f"date_order must be 'dmy', 'mdy' or 'ymd', not {self.date_order!r}.")
        if (
            self.header is not None
            and self.header is not False
            and not (isinstance(self.header, int) and self.header > 0)
        ):
            raise FaroutError(
                f"header must be a line number, counted from 1, not {self.header!r}. For none, pass `--no-header`."
            )
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'):
            raise FaroutError(f"delimiter must be one plain character, not {self.delimiter!r}.")


@dataclass(frozen=True)
class Selection:
    """The part that each column plays."""

    columns: list[str] | None = None
    ignore: list[str] = field(default_factory=list)
    by: list[str] = field(default_factory=list)
    time: list[str] = field(default_factory=list)
    id: list[str] = field(default_factory=list)
    # Besides the usual ones, in lower case.
    missing_words: list[str] = field(default_factory=list)
    # What the columns that a float cannot hold count from; None to work that out.
    origins: dict[str, int] | None = None
    # The unit of each column that has one; None to work that out.
    units: dict[str, str] | None = None
    # Labels and dates that checks read, besides the group and the time.
    more: list[TextKey] = field(default_factory=list)
    # Those of them that only may hold the time or name series, as an index or an id does.
    aside: list[TextKey] = field(default_factory=list)
    # The columns that rules judge, which are read whatever else is. Those of numbers that were not chosen.
    stated: list[str] = field(default_factory=list)
    unchosen: list[str] = field(default_factory=list)
    # Whether to find labels and dates in the first rows, which also suggest how each column spells its dates.
    finds_text: bool = False
    date_spellings: dict[DateColumn, DateSpelling] = field(default_factory=dict)

    @property
    def by_key(self) -> LabelColumn | None:
        return LabelColumn(tuple(self.by)) if self.by else None

    @property
    def time_key(self) -> DateColumn | None:
        return DateColumn(tuple(self.time)) if self.time else None

    @property
    def keys(self) -> list[TextKey]:
        return [key for key in dict.fromkeys([self.by_key, self.time_key, *self.more]) if key]


def find_column(name: str, names: list[str]) -> str:
    """The table's own spelling of a column name, whatever the letter case and spacing."""
    if name in names:
        return name
    # A header may be written as a comment: "#YY MM DD".
    alike = [other for other in names if other.strip().lstrip("# ").casefold() == name.strip().lstrip("# ").casefold()]
    if len(alike) != 1:
        raise unknown("column", name, names)
    return alike[0]


def find_columns(wanted: list[str], names: list[str]) -> list[str]:
    """Each entry is a name or, where no column has that name, several joined by commas."""
    known = set(names)
    parts = [part for entry in wanted for part in ([entry] if entry in known else entry.split(","))]
    return list(dict.fromkeys(part if part in known else find_column(part, names) for part in parts))
