"""The types of the public keywords, for editors and type checkers."""

from collections.abc import Hashable, Iterable, Mapping
from datetime import date
from os import PathLike
from typing import Any, Literal, TypeAlias

# At run time the registry decides, and a test holds this list to it.
MethodName: TypeAlias = Literal[
    "auto", "sigma", "zscore", "iqr", "by-shape", "mad", "adjbox", "esd", "envelope", "forest", "knn", "ensemble"
]
# Names, or positions in a table whose columns have no such label.
ColumnNames: TypeAlias = str | int | Iterable[Hashable] | None
_Values: TypeAlias = float | str | Iterable[float | str]
Missing: TypeAlias = _Values | Mapping[Any, _Values] | None
Time: TypeAlias = str | date | float | None
RulesGiven: TypeAlias = str | PathLike[str] | Mapping[str, Any] | None
Tail: TypeAlias = Literal["upper", "lower"] | None
DecimalMark: TypeAlias = Literal[".", ","] | None
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"] | None
EngineName: TypeAlias = Literal["auto", "memory", "stream", "spark"] | None


def keywords_set(arguments: dict[str, Any], *positional: str) -> dict[str, Any]:
    """From a function's `locals()`: the keywords that were set, with those that `**other` took."""
    keywords = {name: value for name, value in arguments.items() if name not in (*positional, "other")}
    return {name: value for name, value in (keywords | arguments["other"]).items() if value is not None}
