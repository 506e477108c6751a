"""Declaring a method's options, and checking their values."""

from collections.abc import Callable
from dataclasses import field
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

from farout._errors import FaroutError

Value = TypeVar("Value")


def option(default: Value, parse: Callable[[str], object], help: str) -> Value:
    """A field of a method. The command gets a flag for it, whose text `parse` reads; `bool` makes it a switch."""
    return field(default=default, metadata={"parse": parse, "help": help})


def amount(text: str) -> int | float | str:
    """A count, a share or 'auto'."""
    return text if text == "auto" else int(text) if text.isdecimal() else float(text)


ALPHA_HELP = "the chance that a clean table gets any finding"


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
