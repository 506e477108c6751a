"""The errors that users see. Each message is one line: the cause, then the way out."""

from collections.abc import Iterable
from difflib import get_close_matches

from farout._wording import listing, spoken


class FaroutError(ValueError):
    """Bad input or bad usage."""

    def __str__(self) -> str:
        return spoken(super().__str__())


class CleanRefused(FaroutError):
    """A treatment that would probably do harm was not applied."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> FaroutError:
    """The error for a name that is not among the choices."""
    by_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(str(name).lower(), by_case, n=1)
    hint = f" Did you mean {by_case[close[0]]!r}?" if close else ""
    return FaroutError(f"No {kind} named {name!r}.{hint} Choose from: {listing(by_case.values(), 15) or 'none'}.")
