"""The two halves of every detector: a method, whose options fit checks, and the checks, which judge rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from farout._arrays import Block, Floats, Ints
from farout._batch import Batch, Key
from farout._engines.base import Rows
from farout._errors import FaroutError
from farout._findings.findings import Explained, Findings, Judged, Reasons
from farout._schema import Schema
from farout._stats.data import Data
from farout._stats.moments import extremes
from farout._wording import exact

TOO_FEW_VALUES = "too few values"


class ColumnRule(NamedTuple):
    """How one column is judged, for people."""

    expected: float
    lower: float = -np.inf
    upper: float = np.inf
    rule: str = ""
    shape: str = ""
    why: str = ""
    skipped: str = ""

    @classmethod
    def too_few_values(cls, expected: float) -> "ColumnRule":
        return cls(expected, skipped=TOO_FEW_VALUES)


class Outline(NamedTuple):
    """Part of a check's boundary, in the plane of two columns."""

    kind: Literal["line", "area"]
    x: Floats
    y: Floats
    label: str


class Mismatch(NamedTuple):
    """A way in which a table is unlike the one that a check was fitted on."""

    note: str
    # What the check must therefore do without.
    unusable: tuple[Key, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Check(ABC):
    """Plain fitted data that judges each row the same way, whatever batch it comes in.

    A subclass needs only `judge` and `explain`. Its batches hold `judges` and `given`, with codes made missing, and
    a `column` is a position in `judges`.
    """

    # How many rows on either side it reads. If any, each of its batches is a stretch of one group, in time order.
    neighbours: ClassVar[int] = 0
    # The columns that it can flag, and what else it reads.
    judges: tuple[str, ...]
    given: tuple[Key, ...] = ()
    # The score past which a row is flagged.
    cut_off: float = 1.0
    notes: list[str] = field(default_factory=list)

    @abstractmethod
    def judge(self, batch: Batch) -> Judged: ...

    @abstractmethod
    def explain(self, batch: Batch, findings: Findings) -> Explained | tuple[Findings, Reasons]:
        """Complete each finding and give its reason. The batch holds one row for each finding."""

    def scores(self, batch: Batch) -> Floats:
        """One for each row. By default, those that `judge` gives, or else those of its findings."""
        findings, scores = self.judge(batch)[:2]
        if scores is None:
            np.maximum.at(scores := np.zeros(len(batch)), findings.row, findings.score)
        return scores

    def cell_scores(self, batch: Batch) -> Block:
        raise FaroutError("This method gives a score to each row, but not to each cell. Use result.scores.")

    def rules(self) -> list[ColumnRule]:
        """One for each column that it judges, or none."""
        return []

    def expected(self, batch: Batch, column: int) -> Floats:
        """What to impute in each row."""
        return np.full(len(batch), self.rules()[column].expected if self.rules() else np.nan)

    def context(self, absent: frozenset[Key]) -> list[str]:
        """What it judges cells against, in short phrases such as "price within product", short of what is `absent`."""
        return []

    def weak_columns(self) -> list[str]:
        """Those in which even ten times a typical value would pass."""
        return []

    def moved_on(self, table: "Training") -> Self:
        """For a model that is about to judge another table, in which time may have passed."""
        return self

    def mismatches(self, table: "Training", absent: frozenset[Key]) -> list[Mismatch]:
        """For a model that is about to judge another table, which lacks `absent`."""
        return []

    @property
    def holds_labels(self) -> bool:
        """Whether its saved form holds labels or group values from the data."""
        return False

    def completed_by(self, whole: Self) -> Self:
        """For a group's check: with what the group had too few values for taken from the whole table's."""
        return self

    def renamed(self, names: Mapping[str, str]) -> Self:
        given = tuple(names.get(key, key) if isinstance(key, str) else key.renamed(names) for key in self.given)
        return replace(self, judges=tuple(names.get(name, name) for name in self.judges), given=given)

    def validate(self) -> None:  # noqa: B027
        """Raise ValueError if data read from a file does not hang together."""

    # The rest lets explanations and plots show more than a column's limits.

    def remark_on_column(self, column: int) -> str:
        return ""

    def remark_on_cell(self, row: Batch, column: int) -> str:
        """Why it passed, to follow "inside its limits, and"."""
        return ""

    def extent(self, column: int) -> list[float]:
        """Where its boundary crosses a column, if not at the column's limits."""
        return []

    def outlines(self, columns: tuple[int, int], ranges: Floats) -> list[Outline]:
        """`ranges` has the low and the high end of each of the two axes."""
        return []

    def partners(self, column: int) -> list[str]:
        """The columns that predict this one."""
        return []

    def band(self, batch: Batch, column: int) -> Floats:
        """What the partners predict for each row, and the lowest and highest value that would pass."""
        return np.full((3, len(batch)), np.nan)


@dataclass(frozen=True)
class Training:
    """What a method is fitted on: a table, or one of its groups."""

    schema: Schema
    rows: Rows
    # Of the table's rows. A group gets this share of the table's chance of a false alarm.
    share: float = 1.0

    @cached_property
    def data(self) -> Data:
        """The columns `schema.checked`, with their codes missing."""
        return without_codes(self.rows, self.schema, self.schema.checked)


def without_codes(rows: Rows, schema: Schema, names: tuple[str, ...]) -> Data:
    data = rows.data(names)
    return data.derive(lambda block: schema.hide_codes(block, names), len(names)) if schema.codes else data


@dataclass(frozen=True)
class Method(ABC):
    """A subclass with a `name` is a method that users can choose. Its fields, made by `option`, are their options."""

    name: ClassVar[str]
    # Whether one fit on the whole table serves all its groups. Otherwise each group is fitted on its own.
    pools_groups: ClassVar[bool] = False
    # Whether to load the columns of labels and dates, which `Schema.text` then lists.
    reads_text: ClassVar[bool] = False
    judges_rows: ClassVar[bool] = False
    keeps_rows: ClassVar[bool] = False
    # A smaller group is judged with the whole table.
    least_rows: ClassVar[int] = 5

    @abstractmethod
    def fit(self, training: Training) -> Sequence[Check]: ...

    def fit_groups(self, groups: list[Training]) -> list[Sequence[Check]]:
        return [self.fit(group) for group in groups]

    def survey(self, training: Training) -> Schema:
        """The schema to fit with. By default, it skips the columns that nothing can be learned from."""
        data, schema = training.data, training.schema
        glimpse = data.sample(64)
        dull: Ints = np.flatnonzero(~(np.fmin.reduce(glimpse, axis=1) < np.fmax.reduce(glimpse, axis=1)))
        if not dull.size:
            return schema
        skipped = {}
        for column, (low,), (high,) in zip(dull, *extremes(data.pick(dull)), strict=True):
            if low >= high:
                name, why = schema.checked[column], f"constant ({exact(low)})" if low == high else "no values"
                skipped[name] = replace(schema.columns[name], skipped=why)
        return schema.updated(skipped)
