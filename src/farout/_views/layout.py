"""Plain-text tables. Every cell is made printable, so that no text can act on the terminal."""

import textwrap
import unicodedata
from collections.abc import Sequence

from farout._wording import printable

_WIDEST_CELL = 32


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def shorten(text: str, most: int = _WIDEST_CELL) -> str:
    text = printable(text[: 4 * most])
    return text if len(text) <= most else text[: most - 1] + "…"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[str] = ()) -> list[str]:
    """The last column is never cut, nor padded unless it is aligned right. A column with no text is left out."""
    cells = [[*map(shorten, row[:-1]), printable(row[-1])] for row in [header, *rows]]
    used = [c for c in range(len(header)) if any(row[c] for row in rows)]
    widths = {c: max(_width(row[c]) for row in cells) for c in used}

    def padded(cell: str, column: int) -> str:
        space = " " * (widths[column] - _width(cell))
        return space + cell if header[column] in right else cell + space

    return [("  " + "  ".join(padded(row[c], c) for c in used)).rstrip() for row in cells]


def paragraph(text: str, width: int = 110) -> list[str]:
    return textwrap.wrap(printable(text), width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def screen(*sections: Sequence[str]) -> str:
    return "\n\n".join("\n".join(section) for section in sections if section)
