"""The errors that users see. Each message is one line: the cause, then the way out."""

from collections.abc import Iterable
from difflib import get_close_matches

from farout._wording import listing, spoken


class FaroutError(ValueError):
    """Bad input or bad usage. A `ValueError` whose message gives the cause and the way out.

    Examples
    --------
    >>> try:
    ...     farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, columns="kms")
    ... except farout.FaroutError as error:
    ...     print(error)
    No column named 'kms'. Did you mean 'km'? Choose from: km.
    """

    def __str__(self) -> str:
        return spoken(super().__str__())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class CleanRefused(FaroutError):
    """A treatment that would probably do harm was not applied. A kind of `FaroutError`.

    Examples
    --------
    >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
    >>> result = model.scan({"km": [12, 40]})
    >>> try:
    ...     result.clean("drop")
    ... except farout.CleanRefused:
    ...     print(f"{result.share:.0%} of the rows would go")
    50% of the rows would go
    >>> result.clean("drop", force=True)
    {'km': [12]}
    """


def unknown(kind: str, name: object, choices: Iterable[str]) -> FaroutError:
    """The error for a name that is not among the choices."""
    by_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(str(name).lower(), by_case, n=1)
    hint = f" Did you mean {by_case[close[0]]!r}?" if close else ""
    return FaroutError(f"No {kind} named {name!r}.{hint} Choose from: {listing(by_case.values(), 15) or 'none'}.")
