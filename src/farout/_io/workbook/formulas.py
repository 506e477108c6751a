"""Finding the references in a formula, and the formulas in a sheet."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from farout._io.workbook.addresses import Area, Corner, parse_corners
from farout._io.workbook.cells import cells_of, rows_of
from farout._io.workbook.markup import Element

_LETTER = r"""[^\s'"!(){}\[\],;:+\-*/^&=<>%@\#$]"""
_COLUMN = r"\$?(?:[A-W][A-Z]{2}|X[A-E][A-Z]|XF[A-D]|[A-Z]{1,2})"
_ROW = r"\$?[0-9]{1,7}"
_IN_BRACKETS = r"(?:'.|[^\[\]'])"
_TOKEN = re.compile(
    rf"""
    "(?:[^"]|"")*"
    | (?:(?P<sheet> '(?:[^']|'')+' | \#REF | (?:\[[^\[\]]+\])? {_LETTER}* (?::{_LETTER}+)? )!)?
      (?: (?P<function>{_LETTER}+)\(
        | (?P<cells> {_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW} ) (?!{_LETTER}|[(\[])
        | (?P<table>{_LETTER}*) (?P<selector>\[ (?:{_IN_BRACKETS}|\[{_IN_BRACKETS}*\])* \])
        | (?P<name>{_LETTER}+)
      )
    | (?P<mark>[(){{}},:])
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(eq=False)
class Call:
    """A function's brackets. Those that only group have the name ""."""

    name: str
    parent: "Call | None"
    # Which of its parent's arguments it is in, from 0.
    position: int
    commas_seen: int = 0


@dataclass(frozen=True)
class Reference:
    """Cells by address if it has corners. Otherwise a name, which may also be a table's or just a number."""

    text: str
    # Where it stands in the formula, without its sheet.
    start: int
    stop: int
    # As written before the "!", without quotes. It may be a run of sheets, such as "Jan:Dec".
    sheet: str | None
    corners: list[Corner]
    name: str
    # What follows a table's name, such as "[sales]".
    selector: str
    call: Call | None
    # Which of that call's arguments it is in, from 0.
    position: int
    is_whole_argument: bool

    @property
    def area(self) -> Area:
        return Area.between(self.corners)

    @property
    def has_relative_row(self) -> bool:
        return any(corner.has_relative_row for corner in self.corners)


@dataclass
class Formula:
    text: str
    references: list[Reference] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    # Whether an end of a range is worked out, as in B2:INDEX(...).
    has_computed_range: bool = False

    def with_corners(self, change: Callable[[Reference], list[Corner]]) -> str:
        """Its text, with new corners for the references by address."""
        pieces, done = [], 0
        for reference in self.references:
            if reference.corners and (corners := change(reference)) != reference.corners:
                pieces += [self.text[done : reference.start], ":".join(map(str, corners))]
                done = reference.stop
        return "".join(pieces) + self.text[done:]

    def copied(self, down: int, right: int) -> str:
        return self.with_corners(lambda reference: [corner.copied(down, right) for corner in reference.corners])


def parse_formula(text: str) -> Formula:
    formula = Formula(text)
    call: Call | None = None
    for token in _TOKEN.finditer(text):
        mark = token["mark"]
        if token["function"] or mark in ("(", "{"):
            name = re.sub(r"^(_XL[A-Z]+\.)+", "", (token["function"] or "").upper())
            formula.functions.add(name)
            call = Call(name, call, call.commas_seen if call else 0)
        elif mark in (")", "}") and call:
            call = call.parent
        elif mark == "," and call:
            call.commas_seen += 1
        elif mark == ":" or (token["sheet"] or "").startswith(":"):
            formula.has_computed_range = True
        elif token["cells"] or token["selector"] or token["name"]:
            formula.references.append(_reference(token, call))
    return formula


def _reference(token: re.Match[str], call: Call | None) -> Reference:
    sheet = token["sheet"]
    if sheet and sheet.startswith("'"):
        sheet = sheet[1:-1].replace("''", "'")
    before, after = token.string[: token.start()].rstrip(), token.string[token.end() :].lstrip()
    return Reference(
        text=token[0],
        start=token.start("cells"),
        stop=token.end("cells"),
        sheet=sheet,
        corners=parse_corners(token["cells"]) if token["cells"] else [],
        name=token["name"] or token["table"] or "",
        selector=token["selector"] or "",
        call=call,
        position=call.commas_seen if call else 0,
        is_whole_argument=before.endswith(("(", ",")) and after.startswith((")", ",")),
    )


@dataclass(frozen=True)
class CellFormula:
    line: int
    column: int
    element: Element
    text: str


def cell_formulas(sheet: Element) -> Iterator[CellFormula]:
    """A shared formula is stored in its first cell only. Here each of its cells gets its own text."""
    shared: dict[str, tuple[int, int, Formula]] = {}
    rows_with_formulas = {element.getparent().getparent() for element in sheet.iter("{*}f")}
    for line, row in rows_of(sheet).items():
        if row not in rows_with_formulas:
            continue
        columns = {cell: column for column, cell in cells_of(row).items()}
        for element in row.iter("{*}f"):
            column, text = columns[element.getparent()], element.text or ""
            if element.get("t") == "shared":
                if text:
                    shared[element.get("si")] = line, column, parse_formula(text)
                else:
                    first_line, first_column, first = shared[element.get("si")]
                    text = first.copied(line - first_line, column - first_column)
            yield CellFormula(line, column, element, text)


def set_formula(element: Element, text: str) -> None:
    """A cell that shared a formula gets one of its own."""
    if element.get("t") == "shared":
        for key in ("t", "si", "ref"):
            element.attrib.pop(key, None)
    element.text = text
