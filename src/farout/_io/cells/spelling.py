"""Deciding, from all of a table's cells, which columns hold numbers and how each writes them."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from farout._arrays import Floats
from farout._errors import FaroutError
from farout._io.cells.meaning import Evidence, OddCells, ReadColumn
from farout._io.cells.numbers import Form, with_mark
from farout._io.cells.origins import counted_from
from farout._io.cells.units import BARE, PERCENT, Units, letters_are_footnotes
from farout._io.request import ReadOptions, Selection
from farout._io.source import Source


@dataclass(frozen=True)
class Spelling:
    """How one column writes its numbers."""

    # The decimal mark; None where a cell such as 1,234 could be read either way.
    mark: str | None = "."
    units: Units = field(default_factory=Units)
    # What its numbers count from, if a float cannot hold them.
    origin: int = 0

    @property
    def unit(self) -> str:
        """As `Selection.units` takes it."""
        return self.units.unit

    def values(self, column: ReadColumn) -> Floats:
        """The column's numbers. Those in another unit are missing, and go into its evidence."""
        values = column.values if column.forms is None else with_mark(column.values, column.forms, self.mark or ".")
        if self.units != Units() and isinstance(column.cells, pl.Series):
            units = pl.repeat(BARE, len(values), eager=True) if column.units is None else column.units
            if self.units.percent_as_fraction:
                values = np.where((units == PERCENT).to_numpy(), np.round(values / 100, 14), values)
            # Zero is the same in every unit.
            foreign = units.is_in(self.units.foreign).to_numpy() & (np.abs(values) > 0)
            column.evidence.foreign = OddCells.at(np.flatnonzero(foreign), column.cells.cast(pl.String))
            values = np.where(foreign, np.nan, values)
        return counted_from(self.origin, column.cells, values) if self.origin else values


def settle_spellings(
    evidence: dict[str, Evidence], source: Source, selection: Selection, options: ReadOptions
) -> dict[str, Spelling]:
    """For the numeric columns. A column chosen by name needs only one number."""
    named = selection.columns is not None
    numeric = {name: own for name, own in evidence.items() if own.is_numeric or (named and own.numbers)}
    of_file, columns = file_mark(evidence), numeric.values()
    reads_flags = any(own.has_colons for own in columns) or letters_are_footnotes(own.units for own in columns)
    groups_digits = any(own.grouped for own in columns)
    units = {} if selection.units is None else dict.fromkeys(numeric, BARE) | selection.units
    return {
        name: Spelling(
            options.decimal or _column_mark(own, of_file, groups_digits, source),
            Units.settle(own.units, own.small, reads_flags, units.get(name)),
            own.origin if selection.origins is None else selection.origins.get(name, 0),
        )
        for name, own in numeric.items()
    }


def _proven_mark(forms: list[int]) -> str | None:
    points, commas = forms[Form.POINT], forms[Form.COMMA]
    return "." if points > 10 * commas else "," if commas > 10 * points else None


def file_mark(evidence: dict[str, Evidence]) -> str | None:
    """The decimal mark, if every numeric column that shows one agrees."""
    marks = {_proven_mark(own.forms) for own in evidence.values() if own.is_numeric} - {None}
    return marks.pop() if len(marks) == 1 else None


def _looks_grouped(evidence: Evidence) -> bool:
    """Whether whole numbers run up through the hundreds and go on with a separator: 937, 974, 1.011, 1.048."""
    doubtful = evidence.forms[Form.DOUBTFUL_POINT] + evidence.forms[Form.DOUBTFUL_COMMA]
    return doubtful > 0 and not evidence.thousands and 2 * evidence.hundreds > evidence.forms[Form.PLAIN]


def _column_mark(evidence: Evidence, of_file: str | None, groups_digits: bool, source: Source) -> str | None:
    """`groups_digits` tells whether some column of the table has cells such as 1.766,35."""
    points, commas = evidence.forms[Form.DOUBTFUL_POINT], evidence.forms[Form.DOUBTFUL_COMMA]
    if own := _proven_mark(evidence.forms):
        return own
    if not points and not commas:
        return "." if evidence.forms[Form.POINT] or evidence.forms[Form.COMMA] else of_file or "."
    if evidence.forms[Form.POINT] or evidence.forms[Form.COMMA]:
        return None
    if not commas and source.points_are_decimal and of_file != ",":
        return "."
    if source.points_are_decimal and of_file == "," and points + commas == evidence.numbers:
        # Decimal commas are odd in a comma-separated file, so they say nothing about another column.
        return None
    if _looks_grouped(evidence):
        # Other columns may be versions or dates, so they cannot overrule this one; nor can it overrule them.
        own = "." if commas > points else ","
        return own if of_file == own or (of_file is None and points + commas > 2) else None
    if of_file:
        # One column's decimal comma does not make another's 7.198 into thousands: a program may have written it.
        has_other_mark = points if of_file == "," else commas
        shows_grouping = groups_digits or (evidence.hundreds and not evidence.thousands)
        return None if has_other_mark and not shows_grouping else of_file
    return "." if source.points_are_usual and points == evidence.numbers else None


def ambiguous(source: Source, name: str, evidence: Evidence) -> FaroutError:
    return FaroutError(
        f"{source.name}: {evidence.doubtful!r} in column {name!r} could hold a decimal mark or a thousands separator. "
        "Name the decimal mark with `--decimal .` or `--decimal ,`"
    )
