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
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[eE][+-]?[0-9]+")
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
    # Where every cell is written like 1.127E-09: its letter, and the most significant digits that one shows.
    exponent: str = ""
    significant: int | None = None

    @classmethod
    def of(cls, cells: Iterable[str], mark: str, percent_as_fraction: bool = False) -> "Style":
        """From cells that hold numbers."""
        parts = [found.groups() for cell in cells if (found := _PARTS.fullmatch(_FOOTNOTE.sub("", cell)))]
        if not parts:
            return cls(mark, percent_as_fraction=percent_as_fraction)
        numbers, exponent = [part[2] for part in parts], ""
        if all(map(_SCIENTIFIC.fullmatch, numbers)):
            exponent = "E" if "E" in numbers[0] else "e"
            numbers = [number.lower().partition("e")[0] for number in numbers]
        wholes, _, fractions = zip(*(number.partition(mark) for number in numbers), strict=True)
        signs = "".join(part[1] for part in parts)
        return cls(
            mark,
            next((c for whole in wholes for c in whole if c not in "0123456789eE+-"), ""),
            min(len(fraction) if fraction.isdigit() else 0 for fraction in fractions),
            next((sign for sign in "(\u2212" if sign in signs), "-"),
            Counter((part[1].translate(_SIGNS), part[3].translate(_SIGNS)) for part in parts).most_common(1)[0][0],
            percent_as_fraction,
            exponent,
            1 + max(map(len, fractions)) if exponent else None,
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
        text = before + self._digits(abs(value)) + after
        if value < 0:
            text = f"({text})" if self.negative == "(" else self.negative + text
        return left + text + right + suffix

    def _digits(self, size: float) -> str:
        if self.exponent:
            digits = np.format_float_scientific(size, min_digits=self.least_decimals)
            return digits.replace(".e", "e").replace(".", self.mark).replace("e", self.exponent)
        digits = repr(size)
        if "e" in digits and 1e-12 < size < 1e21:
            digits = np.format_float_positional(size)
        whole, _, fraction = digits.partition(".")
        fraction = "" if fraction == "0" else fraction
        if whole.isdigit():
            whole = f"{int(whole):,}".replace(",", self.grouping)
            fraction = fraction if "e" in fraction else fraction.ljust(self.least_decimals, "0")
        return whole + self.mark + fraction if fraction else whole
