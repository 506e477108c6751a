"""Rewriting formulas for deleted rows, where that is sure to keep their meaning."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from farout._io.workbook.addresses import Area, Corner
from farout._io.workbook.formulas import Call, Formula, Reference, parse_formula
from farout._io.workbook.markup import word_set
from farout._io.workbook.names import Names
from farout._io.workbook.shift import Obstacle, Shift

# They mean the same when a range loses rows, whatever happens to their other ranges.
_TAKE_RANGES_SINGLY = word_set("""
    SUM SUMSQ PRODUCT AVERAGE AVERAGEA MEDIAN MODE MODE.SNGL GEOMEAN HARMEAN TRIMMEAN MIN MINA MAX MAXA LARGE SMALL
    COUNT COUNTA COUNTBLANK COUNTIF STDEV STDEV.S STDEV.P STDEVP VAR VAR.S VAR.P VARP AVEDEV DEVSQ SKEW KURT
    PERCENTILE PERCENTILE.INC PERCENTILE.EXC QUARTILE QUARTILE.INC QUARTILE.EXC PERCENTRANK PERCENTRANK.INC
    RANK RANK.EQ RANK.AVG SUBTOTAL AGGREGATE VLOOKUP ROWS COLUMNS AND OR CONCAT TEXTJOIN
""")
# They pair up the rows of their ranges, so those must all lose the same rows.
_PAIR_RANGES = word_set("""
    SUMIF SUMIFS AVERAGEIF AVERAGEIFS COUNTIFS MINIFS MAXIFS SUMPRODUCT XLOOKUP LOOKUP
    CORREL PEARSON RSQ SLOPE INTERCEPT FORECAST FORECAST.LINEAR COVAR COVARIANCE.S COVARIANCE.P
""")
# They stretch their third argument to the height of their first.
_STRETCH_A_RANGE = {"SUMIF", "AVERAGEIF"}
# They give a row's number, which changes when rows above it go.
_FIND_A_ROW = {"MATCH", "XMATCH"}
_TEST_A_RESULT = {"ISNUMBER", "ISNA", "ISERROR"}
# They work cell by cell, so what counts is the function around them. "" is a plain pair of brackets.
_PASS_RANGES_ON = {""} | word_set("IF IFERROR NOT ABS ROUND LN LEN YEAR MONTH ISNUMBER ISBLANK ISERROR ISTEXT")
# They reach cells that no reference in the formula names.
_READ_ADDRESSES_FROM_TEXT = {"INDIRECT", "EVALUATE"}
_DEPEND_ON_POSITION = {"OFFSET", "ROW", "CELL", "ADDRESS"}


@dataclass(frozen=True)
class _Target:
    """The cells that a reference stands for."""

    area: Area
    # Whether they are on the sheet that loses rows.
    moves: bool


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except Obstacle as cause:
        raise Obstacle(f"{place}, which {cause}") from None


class Mover:
    """Each method gives the new text of a formula, or raises `Obstacle`.

    `home` is the sheet that the formula is on, and `place` says where it is, for the message.
    """

    def __init__(self, sheet: str, shift: Shift, names: Names) -> None:
        self.sheet, self.shift, self._names = sheet, shift, names

    def in_cell(self, text: str, home: str, place: str) -> str:
        return self.in_source(text, home, place, may_be_a_range=False)

    def in_source(self, text: str, home: str | None, place: str, *, may_be_a_range: bool = True) -> str:
        """For what may be just a range: a chart's series, a sparkline, the target of a link."""
        formula = parse_formula(text)
        with _naming(place):
            self._check_functions(formula, home, _DEPEND_ON_POSITION)
            self._check_ranges(formula, home, may_be_a_range=may_be_a_range)
            return formula.with_corners(lambda reference: self._moved(reference, home))

    def in_name(self, text: str, home: str | None, place: str) -> str:
        for reference in parse_formula(text).references:
            # Without a sheet, it points into whichever sheet uses the name.
            on_any_sheet = bool(reference.corners) and not reference.sheet
            if on_any_sheet or (reference.has_relative_row and self._is_on_sheet(reference, home)):
                raise Obstacle(f"{place}, which is relative to the cell that uses it")
        return self.in_source(text, home, place)

    def in_rule(self, text: str, home: str, place: str, covers: list[Area]) -> str:
        """For a formula that is written for the first of the cells it covers, and applied to them all."""
        formula = parse_formula(text)
        top = min(area.top for area in covers)
        rule_moves = home == self.sheet

        def moved(reference: Reference) -> list[Corner]:
            points_at_sheet = self._is_on_sheet(reference, home)
            if not reference.has_relative_row or not (rule_moves or points_at_sheet):
                return self._moved(reference, home)
            is_own_row = all(corner.has_relative_row and corner.row == top for corner in reference.corners)
            if not (rule_moves and points_at_sheet and is_own_row and covers[0].top == top):
                raise Obstacle(f"counts rows to reach {reference.text}")
            remaining = [area for area in map(self.shift.area, covers) if area]
            if remaining[0].top != min(area.top for area in remaining):
                raise Obstacle("would lose the cell that its formula is written for")
            return [corner.on_row(remaining[0].top) for corner in reference.corners]

        with _naming(place):
            # Stripes made with ROW() stay stripes.
            self._check_functions(formula, home, _DEPEND_ON_POSITION - {"ROW"})
            self._check_ranges(formula, home, may_be_a_range=True)
            return formula.with_corners(moved)

    def reaches_sheet(self, text: str, home: str | None) -> bool:
        references = parse_formula(text).references
        return any(target.moves for reference in references for target in self._targets(reference, home))

    def loses_rows(self, text: str, home: str | None) -> bool:
        references = parse_formula(text).references
        return any(self._shrinks(target) for reference in references for target in self._targets(reference, home))

    def _is_on_sheet(self, reference: Reference, home: str | None) -> bool:
        return self.sheet in self._names.sheets_of(reference, home)

    def _moved(self, reference: Reference, home: str | None) -> list[Corner]:
        if not self._is_on_sheet(reference, home):
            return reference.corners
        old = reference.area
        new = self.shift.area(old)
        if new is None:
            raise Obstacle(f"refers to {reference.text}, in a dropped row")
        if new != old and len(self._names.sheets_of(reference, home)) > 1:
            raise Obstacle(f"refers to {reference.text}, on several sheets at once")
        return [corner.on_row(new.top if corner.row == old.top else new.bottom) for corner in reference.corners]

    def _targets(self, reference: Reference, home: str | None) -> list[_Target]:
        return [_Target(area, sheet == self.sheet) for sheet, area in self._names.resolve(reference, home)]

    def _shrinks(self, target: _Target) -> bool:
        return target.moves and target.area.height > 1 and self.shift.rows_lost(target.area) > 0

    def _check_functions(self, formula: Formula, home: str | None, positional: set[str]) -> None:
        if found := formula.functions & _READ_ADDRESSES_FROM_TEXT:
            raise Obstacle(f"uses {min(found)}")
        if "HYPERLINK" in formula.functions and self._may_link_to_sheet(formula.text, home):
            raise Obstacle("uses HYPERLINK")
        found = formula.functions & positional
        if (found or formula.has_computed_range) and (home == self.sheet or self.reaches_sheet(formula.text, home)):
            raise Obstacle(f"uses {min(found)}" if found else "works out the end of a range")
        if home == self.sheet:
            for reference in formula.references:
                if self._names.depends_on_its_user(reference, home):
                    raise Obstacle(f"uses {reference.text}, whose meaning depends on the row")

    def _may_link_to_sheet(self, text: str, home: str | None) -> bool:
        """A link within a workbook is text that starts with "#", or with the file's name in brackets."""
        return '"#' in text or ('"[' in text and (home == self.sheet or self.sheet.casefold() in text.casefold()))

    def _check_ranges(self, formula: Formula, home: str | None, *, may_be_a_range: bool) -> None:
        """A range may lose rows only where it is used as a whole, and not by position."""
        paired = []
        for reference in formula.references:
            call = _call_that_uses(reference)
            stands_alone = bool(call and call.name in _TAKE_RANGES_SINGLY and call is reference.call)
            for target in self._targets(reference, home):
                if self._shrinks(target):
                    if call is None and not may_be_a_range:
                        raise Obstacle(f"takes {reference.text} row by row")
                    if call is not None and not self._takes_whole_ranges(call, formula, home):
                        raise Obstacle(f"gives {reference.text} to {call.name}")
                if target.area.height > 1 and not (stands_alone and reference.is_whole_argument):
                    paired.append(target)
        if any(map(self._shrinks, paired)) and len({(t.moves, t.area.top, t.area.bottom) for t in paired}) > 1:
            raise Obstacle("pairs ranges that would no longer line up")
        self._check_stretched_ranges(formula, home)

    def _check_stretched_ranges(self, formula: Formula, home: str | None) -> None:
        """A stretched range covers cells that the formula does not name, so it cannot follow them."""
        ranges: dict[Call, list[_Target]] = {}
        for reference in formula.references:
            if reference.call and reference.call.name in _STRETCH_A_RANGE and reference.position != 1:
                ranges.setdefault(reference.call, []).extend(self._targets(reference, home))
        for call, targets in ranges.items():
            if any(target.moves for target in targets) and len({target.area.height for target in targets}) > 1:
                raise Obstacle(f"gives ranges of different heights to {call.name}")

    def _takes_whole_ranges(self, call: Call, formula: Formula, home: str | None) -> bool:
        if call.name in _FIND_A_ROW:
            return call.parent is not None and call.parent.name in {"INDEX", *_TEST_A_RESULT}
        if call.name != "INDEX":
            return call.name in _TAKE_RANGES_SINGLY or call.name in _PAIR_RANGES
        # INDEX picks a row by number, which stays right only if MATCH finds that number in the same rows.
        for reference in formula.references:
            search = _call_that_uses(reference)
            finds_the_row = search and search.name in _FIND_A_ROW and search.parent is call
            if search and finds_the_row and search.position == 1 and self.loses_rows(reference.text, home):
                return True
        return False


def _call_that_uses(reference: Reference) -> Call | None:
    call = reference.call
    while call and call.name in _PASS_RANGES_ON:
        call = call.parent
    return call
