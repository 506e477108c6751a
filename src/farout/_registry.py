"""Every method, by name. The command's options, the saved types and the contract tests follow from it."""

import pkgutil
from collections.abc import Iterator
from dataclasses import fields
from importlib import import_module
from typing import Any, get_args

from farout import _checks
from farout._auto.method import Auto
from farout._checks.base import Method
from farout._errors import FaroutError, unknown
from farout._keywords import MethodName
from farout._wording import listing


def _named(base: type[Any]) -> Iterator[type[Method]]:
    for method in base.__subclasses__():
        if "name" in vars(method):
            yield method
        yield from _named(method)


for _module in pkgutil.iter_modules(_checks.__path__):
    import_module(f"{_checks.__name__}.{_module.name}")

_FOUND = {method.name: method for method in _named(Method)} | {Auto.name: Auto}
# In the manual's order, and then any that it does not list yet.
METHODS: dict[str, type[Method]] = {name: _FOUND[name] for name in get_args(MethodName)} | _FOUND


def option_names(name: str) -> list[str]:
    if not isinstance(name, str) or name not in METHODS:
        raise unknown("method", name, METHODS)
    return [option.name for option in fields(METHODS[name])]


def methods_taking(option: str) -> list[str]:
    return [name for name in METHODS if option in option_names(name)]


def make_method(name: str, options: dict[str, Any]) -> Method:
    own = option_names(name)
    # Every method is repeatable, so a seed is harmless where none is used.
    given = {key: value for key, value in options.items() if value is not None and (key != "seed" or key in own)}
    for option in given.keys() - own:
        if takers := methods_taking(option):
            raise FaroutError(f"The method {name} has no option {option!r}. It belongs to {listing(takers)}.")
        raise unknown(f"option of {name}", option, own)
    return METHODS[name](**given)
