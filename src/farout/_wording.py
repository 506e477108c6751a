"""Numbers and lists as people read them."""

import math
import re
from collections.abc import Iterable
from contextvars import ContextVar

# Messages name an option as the command's flag in backticks, such as `--decimal ,`. `spoken` respells it for Python.
IN_COMMAND = ContextVar("in_command", default=False)
_OPTION = re.compile(r"`--([a-z-]+)(?: ([^`]+))?`")
_SWITCHES = {"overwrite": "overwrite=True", "force": "force=True", "no-header": "header=False"}


def spoken(message: str) -> str:
    """With its options as flags in the command, and as keywords in Python."""
    return _OPTION.sub(lambda option: option[0].strip("`") if IN_COMMAND.get() else _keyword(*option.groups()), message)


def _keyword(flag: str, value: str | None) -> str:
    keyword = flag.replace("-", "_")
    if value is None:
        return _SWITCHES.get(flag, f"{keyword}=")
    # A number, a placeholder such as LINE, or text that is quoted already.
    is_bare = value.isdecimal() or (value.isalpha() and value.isupper()) or value.startswith("'")
    return f"{keyword}={value if is_bare else repr(value)}"


def number(value: float, digits: int = 4) -> str:
    """A computed value, to `digits` significant digits but never short of its whole part."""
    size = abs(value)
    if size == 0 or not math.isfinite(size) or not 1e-4 <= size < 1e15:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(size)))
    text = f"{value:,.{decimals}f}" if size >= 10_000 else f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def exact(value: float) -> str:
    """A cell's value, without the noise of binary fractions."""
    return number(value, 12)


def beside(value: float, other: float, digits: int = 4) -> str:
    """`value`, with enough digits to show its distance from `other`."""
    gap = abs(value - other)
    if 0 < gap < abs(value) < math.inf:
        digits = min(15, max(digits, math.ceil(math.log10(abs(value)) - math.log10(gap)) + 2))
    return number(value, digits)


def percent(share: float) -> str:
    if 0 < share < 1e-4:
        return "under 0.01%"
    return f"{number(100 * share, 2 if share < 0.1 else 3)}%"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """'a, b and c', cut short after `most` items."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def printable(text: str) -> str:
    """Users' text on one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\xa0\u202f" else ascii(c)[1:-1] for c in text)
