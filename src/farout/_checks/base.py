"""The two halves of every method: options that fit, and plain fitted data that judges."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import ClassVar, NamedTuple, Self

import numpy as np

from farout._arrays import Array, Block, Floats, Ints
from farout._errors import FaroutError
from farout._findings.findings import NO_FINDINGS, Findings, Verdict
from farout._stats.data import Data
from farout._stats.moments import extremes
from farout._stats.ordered import sort_columns
from farout._wording import exact

_TOO_FEW = "too few values"


@dataclass(frozen=True)
class Code:
    """A value that stands for "missing" in one column."""

    value: float
    # The user named it, or no true value could look like it. No treatment changes any other code.
    certain: bool = True
    # It may mean "this much or more", so it is never certain.
    top: bool = False


@dataclass
class Survey:
    """What is settled for the whole table before any group is fitted. Keys are column names."""

    skipped: dict[str, str] = field(default_factory=dict)
    codes: dict[str, list[Code]] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    # The survey's sorted sample, kept only for a fit on the very same cells.
    ordered: Block | None = None

    def take_ordered(self, sample: Block) -> Block:
        ordered, self.ordered = self.ordered, None
        return sort_columns(sample) if ordered is None else ordered


@dataclass(frozen=True)
class Scope:
    """What a fit knows besides its numbers."""

    names: list[str]
    survey: Survey
    # Of the table's rows. A group gets this share of the table's chance of a false alarm.
    share: float = 1.0
    in_time_order: bool = False
    # Small groups of one size are fitted together, with their columns side by side.
    groups: int = 1

    @property
    def parts(self) -> list[slice]:
        """The columns of each group."""
        width = len(self.names)
        return [slice(group * width, (group + 1) * width) for group in range(self.groups)]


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
        return cls(expected, skipped=_TOO_FEW)

    @property
    def too_few(self) -> bool:
        return self.skipped == _TOO_FEW


class Fit(ABC):
    """Judges each row on its own, whatever batch it comes in. Subclasses are dataclasses of plain data."""

    # Whether `explain` looks at the rows.
    explains_from_rows: ClassVar[bool] = True
    notes: list[str]
    # The score past which a row is flagged.
    cut_off: float
    # The scores of the rows that it was fitted on, if fitting made them anyway and `verdict` needs no more.
    # They serve a scan of that very table, so a model forgets them.
    training_scores: Floats | None = None

    @abstractmethod
    def judge(self, block: Block) -> Verdict: ...

    @abstractmethod
    def explain(self, rows: Block, findings: Findings, names: list[str]) -> tuple[Findings, Array]:
        """Complete each finding and give its reason. `rows` holds one row for each finding."""

    @abstractmethod
    def rules(self) -> list[ColumnRule]: ...

    @abstractmethod
    def expected(self, rows: Block, columns: Ints) -> Floats:
        """What to impute in one column of each row."""

    @abstractmethod
    def check(self, width: int) -> None:
        """Raise ValueError if data read from a file does not hang together."""

    def scores(self, block: Block) -> Floats:
        return self.judge(block).scores

    def verdict(self, scores: Floats) -> Verdict:
        """From scores alone."""
        return Verdict(scores, NO_FINDINGS)

    def fall_back(self, whole: Self) -> None:  # noqa: B027
        """Give each column that has too few values in this group the limits of the whole table."""

    def spikes(self, in_time_order: Data) -> Findings:
        """Cells that are odd beside their neighbours in time."""
        return NO_FINDINGS

    def cell_scores(self, block: Block) -> Block:
        raise FaroutError("This method scores whole rows, so it has no cell scores. Use result.scores.")


@dataclass(frozen=True)
class Method(ABC):
    """A subclass's fields are the method's options."""

    name: ClassVar[str]
    uses_time: ClassVar[bool] = False
    judges_rows: ClassVar[bool] = False
    keeps_rows: ClassVar[bool] = False

    @abstractmethod
    def fit(self, data: Data, scope: Scope) -> Sequence[Fit]:
        """A fit for each of the scope's groups."""

    def least_rows(self, width: int) -> int:
        """A smaller group is judged with the whole table."""
        return 5

    def survey(self, data: Data, names: list[str]) -> Survey:
        """Skip the columns that nothing can be learned from."""
        glimpse = data.sample(64)
        dull = np.flatnonzero(~(np.fmin.reduce(glimpse, axis=1) < np.fmax.reduce(glimpse, axis=1)))
        survey = Survey()
        if dull.size:
            for column, (low,), (high,) in zip(dull, *extremes(data.pick(dull)), strict=True):
                if low >= high:
                    survey.skipped[names[column]] = f"constant ({exact(low)})" if low == high else "no values"
        return survey


def require_between(name: str, value: object, low: float, high: float = np.inf, *, reach_high: bool = False) -> None:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if low < number < high or (reach_high and number == high):
            return
    top = "" if high == np.inf else f" and {'at most' if reach_high else 'below'} {high}"
    raise FaroutError(f"{name} must be a number above {low}{top}, not {value!r}.")


def require_whole(name: str, value: object, least: int, most: int = 2**63 - 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        top = "up" if most == 2**63 - 1 else f"to {most:,}"
        raise FaroutError(f"{name} must be a whole number from {least} {top}, not {value!r}.")
