"""Everything that fitting learns, as plain data, and the fitting itself."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from farout import _progress as progress
from farout._arrays import Block
from farout._checks.base import Code, Fit, Method, Scope
from farout._checks.limits import Limits
from farout._engines.base import Engine
from farout._errors import FaroutError
from farout._io.request import Selection
from farout._io.table import Table
from farout._stats.data import Data
from farout._wording import count, listing

_MOST_GROUP_NOTES = 5


@dataclass(frozen=True)
class Codes:
    """The codes of a list of columns."""

    by_column: tuple[tuple[int, Code], ...]

    @classmethod
    def of(cls, names: list[str], codes: dict[str, list[Code]]) -> "Codes":
        return cls(tuple((place, code) for place, name in enumerate(names) for code in codes.get(name, ())))

    def hide(self, block: Block) -> Block:
        if self.by_column:
            block = block.copy()
        for place, code in self.by_column:
            block[place, is_code(block[place], code)] = np.nan
        return block

    def hidden(self, data: Data) -> Data:
        return data.derive(self.hide, data.width) if self.by_column else data


def is_code(values: np.ndarray, code: Code) -> np.ndarray:
    # A float32 column holds -99.9 as a slightly different number.
    narrow = float(np.float32(code.value))
    return (
        values == code.value
        if narrow == code.value or code.value.is_integer()
        else (values == code.value) | (values == narrow)
    )


@dataclass
class Fitted:
    method: Method
    selection: Selection
    rows: int
    checked: list[str]
    skipped: dict[str, str]
    codes: dict[str, list[Code]]
    # Judges a table without groups, and any group that has no fit of its own.
    whole: Fit
    groups: dict[str, Fit] = field(default_factory=dict)
    small_groups: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def forget_training_scores(self) -> None:
        for fit in (self.whole, *self.groups.values()):
            fit.training_scores = None

    def with_codes(self, named: dict[str, list[Code]]) -> "Fitted":
        """With more codes, which replace any guessed ones of the same value."""
        codes = dict(self.codes)
        for name, own in named.items():
            values = {code.value for code in own}
            codes[name] = own + [code for code in codes.get(name, []) if code.value not in values]
        return replace(self, codes=codes)

    @cached_property
    def names(self) -> list[str]:
        """The columns that judging reads: the checked ones, then those that only have codes."""
        return list(dict.fromkeys([*self.checked, *self.codes]))

    @cached_property
    def coding(self) -> Codes:
        return Codes.of(self.names, self.codes)

    @cached_property
    def checked_coding(self) -> Codes:
        return Codes.of(self.checked, self.codes)


def fit_table(table: Table, engine: Engine, method: Method, named_codes: dict[str, list[Code]]) -> Fitted:
    numeric, selection = list(table.numbers.marks), replace(table.selection, origins=table.numbers.origins)
    _check_columns(table, numeric)
    progress.stage("looking at the columns")
    survey = method.survey(Codes.of(numeric, named_codes).hidden(engine.data(numeric)), numeric)
    if dull := list(survey.skipped):
        # An infinite cell is a finding even in a column with nothing else to check.
        infinite = engine.fold(dull, lambda block, _: np.isinf(block).any(axis=1), lambda parts: np.any(parts, axis=0))
        survey.skipped = {name: survey.skipped[name] for name in compress(dull, np.ravel(~infinite))}
    # Counted from an origin, a true value may look like a code.
    survey.codes = {name: own for name, own in survey.codes.items() if name not in table.numbers.origins}
    skipped = table.numbers.skipped | survey.skipped
    checked = [name for name in numeric if name not in survey.skipped]
    codes = {name: own for name in numeric if (own := named_codes.get(name, []) + survey.codes.get(name, []))}
    fitted = Fitted(method, selection, table.rows, checked, skipped, codes, Limits([], np.empty(0)))
    if not checked:
        return fitted
    progress.stage("fitting")
    coding, timed = fitted.checked_coding, method.uses_time and bool(selection.time)
    scope = Scope(checked, survey, in_time_order=timed and not selection.by)
    if survey.codes or survey.skipped or scope.in_time_order:
        survey.ordered = None
    data = (engine.in_order() if scope.in_time_order else engine).data(checked)
    (fitted.whole,) = method.fit(coding.hidden(data), scope)
    if not selection.by:
        fitted.notes = fitted.whole.notes
        return fitted

    least, rows, whole = method.least_rows(len(checked)), table.rows, fitted.whole

    def fit_groups(groups: list[int], data: Data) -> Sequence[Fit | None]:
        if data.rows < least:
            return [None] * len(groups)
        scope = Scope(checked, survey, data.rows / rows, timed, len(groups))
        hidden = Codes.of(checked * len(groups), codes).hidden(data)
        fits = method.fit(hidden, scope)
        for fit in fits:
            fit.fall_back(whole)
        return fits

    fits = {table.numbers.groups[number]: fit for number, fit in engine.each_group(checked, fit_groups).items()}
    fitted.groups = {key: fit for key, fit in fits.items() if fit is not None}
    fitted.small_groups = [key for key, fit in fits.items() if fit is None]
    fitted.notes = _group_notes(fitted, least)
    return fitted


def _check_columns(table: Table, numeric: list[str]) -> None:
    skipped, selection = table.numbers.skipped, table.selection
    for name in selection.columns or ():
        if name in skipped and skipped[name] not in ("no values", "ignored", "the id", "the time", "the group"):
            raise FaroutError(
                f"Column {name!r} holds {skipped[name]}, so it cannot be checked. Choose numeric columns."
            )
    if not numeric:
        reasons = listing((f"{name} ({why})" for name, why in skipped.items()), 4) or "it has no columns"
        hint = (
            f" It was read as {table.reading()}; if that is wrong, pass --delimiter or --header."
            if table.numbers.lines
            else ""
        )
        raise FaroutError(f"{table.source.name} has no numeric column to check: {reasons}.{hint}")


def _group_notes(fitted: Fitted, least: int) -> list[str]:
    notes, groups_of, flat = [], defaultdict(list), defaultdict(list)
    if small := fitted.small_groups:
        notes.append(
            f"{count(len(small), 'group')} with under {least} rows fell back to the whole table: {listing(small)}."
        )
    for key, fit in fitted.groups.items():
        for note in fit.notes:
            groups_of[note].append(key)
        for name, rule in zip(fitted.checked, fit.rules(), strict=True):
            if rule.skipped:
                flat[name].append(key)
    for name, keys in flat.items():
        groups_of[f"{name} was not checked, having too little spread there."] = keys
    notes += [f"In {listing(keys, 3)}: {note}" for note, keys in list(groups_of.items())[:_MOST_GROUP_NOTES]]
    if len(groups_of) > _MOST_GROUP_NOTES:
        notes.append(f"{count(len(groups_of) - _MOST_GROUP_NOTES, 'more note')} on single groups are left out.")
    return notes
