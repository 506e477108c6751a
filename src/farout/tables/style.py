"""Writing a new number the way its column is written."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_PARTS = re.compile(r"(\s*)(.*?)([.,]?[0-9](?:.*[0-9])?)(.*?)(\s*)", re.DOTALL)
_SIGNS = str.maketrans("", "", "()+-\u2212\u2013")


@dataclass(frozen=True)
class Style:
    mark: str = "."
    grouping: str = ""
    least_decimals: int = 0
    # "-", the Unicode minus, or "(".
    negative: str = "-"
    # Around the digits, signs aside.
    affixes: tuple[str, str] = ("", "")

    @classmethod
    def of(cls, cells: Iterable[str], mark: str) -> "Style":
        """From cells that hold numbers."""
        parts = [found.groups() for cell in cells if (found := _PARTS.fullmatch(cell))]
        if not parts:
            return cls(mark)
        wholes, _, fractions = zip(*(part[2].partition(mark) for part in parts), strict=True)
        signs = "".join(part[1] for part in parts)
        return cls(
            mark,
            next((c for whole in wholes for c in whole if c not in "0123456789eE+-"), ""),
            min(len(fraction) if fraction.isdigit() else 0 for fraction in fractions),
            next((sign for sign in "(\u2212" if sign in signs), "-"),
            Counter((part[1].translate(_SIGNS), part[3].translate(_SIGNS)) for part in parts).most_common(1)[0][0],
        )

    def write(self, value: float, old: str = "") -> str:
        """`old` is the text being replaced, whose padding and currency stay."""
        if value != value:
            return ""
        digits = repr(abs(value))
        if "e" in digits and 1e-12 < abs(value) < 1e21:
            digits = np.format_float_positional(abs(value))
        whole, _, fraction = digits.partition(".")
        if self.grouping and whole.isdigit():
            whole = f"{int(whole):,}".replace(",", self.grouping)
        fraction = ("" if fraction == "0" else fraction).ljust(self.least_decimals * whole[-1].isdigit(), "0")
        left, before, _, after, right = found.groups() if (found := _PARTS.fullmatch(old)) else ("",) * 5
        own = before.translate(_SIGNS), after.translate(_SIGNS)
        before, after = own if any(own) else self.affixes
        text = f"{before}{whole}{self.mark if fraction else ''}{fraction}{after}"
        if value < 0:
            text = f"({text})" if self.negative == "(" else self.negative + text
        return left + text + right
