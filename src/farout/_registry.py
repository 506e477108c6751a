"""One small class per method: fit to plain data, then judge a block."""

from dataclasses import fields
from typing import Any

from farout._auto import Auto
from farout._checks.base import Method
from farout._checks.row_methods import EnsembleMethod, Envelope, IsolationForest, Knn
from farout._checks.textbook import AdjustedBox, ByShape, Esd, Iqr, Mad, Sigma, ZScore
from farout._errors import FaroutError, unknown
from farout._wording import listing

_ALL: list[type[Method]] = [Auto, Sigma, ZScore, Iqr, ByShape, Mad, AdjustedBox, Esd]
_ALL += [Envelope, IsolationForest, Knn, EnsembleMethod]
METHODS = {method.name: method for method in _ALL}


def option_names(name: str) -> list[str]:
    if not isinstance(name, str) or name not in METHODS:
        raise unknown("method", name, METHODS)
    return [option.name for option in fields(METHODS[name])]


def make_method(name: str, options: dict[str, Any]) -> Method:
    own = option_names(name)
    # Every method is repeatable, so a seed is harmless where none is used.
    given = {key: value for key, value in options.items() if value is not None and (key != "seed" or key in own)}
    for option in given.keys() - own:
        if takers := [other for other in METHODS if option in option_names(other)]:
            raise FaroutError(f"The method {name} has no option {option!r}. It belongs to {listing(takers)}.")
        raise unknown(f"option of {name}", option, own)
    return METHODS[name](**given)
