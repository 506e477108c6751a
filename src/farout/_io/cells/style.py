"""Writing a new number the way its column is written."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from farout._io.cells.units import FOOTNOTE_MARK, MEASURE_MARK

_PARTS = re.compile(r"(\s*)(.*?)([.,]?[0-9](?:.*[0-9])?)(.*?)(\s*)", re.DOTALL)
_FOOTNOTE = re.compile(rf"{FOOTNOTE_MARK}\s*$")
_SUFFIX = re.compile(rf"(?:{FOOTNOTE_MARK}|(?<=[0-9]){MEASURE_MARK})\s*$")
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
    # The column holds fractions, so 0.45 is 45 beside a percent sign.
    percent_as_fraction: bool = False

    @classmethod
    def of(cls, cells: Iterable[str], mark: str, percent_as_fraction: bool = False) -> "Style":
        """From cells that hold numbers."""
        parts = [found.groups() for cell in cells if (found := _PARTS.fullmatch(_FOOTNOTE.sub("", cell)))]
        if not parts:
            return cls(mark, percent_as_fraction=percent_as_fraction)
        wholes, _, fractions = zip(*(part[2].partition(mark) for part in parts), strict=True)
        signs = "".join(part[1] for part in parts)
        return cls(
            mark,
            next((c for whole in wholes for c in whole if c not in "0123456789eE+-"), ""),
            min(len(fraction) if fraction.isdigit() else 0 for fraction in fractions),
            next((sign for sign in "(\u2212" if sign in signs), "-"),
            Counter((part[1].translate(_SIGNS), part[3].translate(_SIGNS)) for part in parts).most_common(1)[0][0],
            percent_as_fraction,
        )

    def write(self, value: float, old: str = "") -> str:
        """`old` is the text being replaced, whose padding, unit and footnote stay."""
        if value != value:
            return ""
        suffix = "".join(_SUFFIX.findall(old))
        left, (before, after), right = "", self.affixes, ""
        if found := _PARTS.fullmatch(old.removesuffix(suffix)):
            left, before, after, right = found[1], found[2].translate(_SIGNS), found[4].translate(_SIGNS), found[5]
        if self.percent_as_fraction and "%" in before + after:
            value = round(100 * value, 10)
        digits = repr(abs(value))
        if "e" in digits and 1e-12 < abs(value) < 1e21:
            digits = np.format_float_positional(abs(value))
        whole, _, fraction = digits.partition(".")
        if self.grouping and whole.isdigit():
            whole = f"{int(whole):,}".replace(",", self.grouping)
        fraction = ("" if fraction == "0" else fraction).ljust(self.least_decimals * whole[-1].isdigit(), "0")
        text = f"{before}{whole}{self.mark if fraction else ''}{fraction}{after}"
        if value < 0:
            text = f"({text})" if self.negative == "(" else self.negative + text
        return left + text + right + suffix
