"""The rules as plain data, from a TOML file or a dict."""

import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from numbers import Real
from pathlib import Path
from typing import Any

from farout._errors import FaroutError, unknown
from farout._io.request import find_column
from farout._registry import METHODS, make_method, methods_taking
from farout._rules.sql import columns_in

ROLES = ("measurement", "count", "label", "date", "id")
TAILS = ("upper", "lower")
NO_METHOD = "none"
_LISTS = ("allowed", "missing", "valid")
_KEYS = ("min", "max", *_LISTS, "role", "method")

Value = float | str


@dataclass(frozen=True)
class Rules:
    # By column: its keys as the file has them, with dates as text.
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)
    # SQL expressions that each row must meet.
    checks: list[str] = field(default_factory=list)
    tail: str | None = None
    # An SQL expression that chooses the rows to fit and judge.
    where: str | None = None

    def __bool__(self) -> bool:
        return bool(self.columns or self.checks or self.tail or self.where)

    def __add__(self, more: "Rules") -> "Rules":
        columns = {
            name: self.columns.get(name, {}) | more.columns.get(name, {}) for name in self.columns | more.columns
        }
        both = self.where and more.where and self.where != more.where
        where = f"({self.where}) AND ({more.where})" if both else self.where or more.where
        return Rules(columns, list(dict.fromkeys(self.checks + more.checks)), more.tail or self.tail, where)

    def spelled_as(self, names: list[str]) -> "Rules":
        """With a table's own letter case and spacing."""
        try:
            for name in (name for sql in self.checks for name in columns_in(sql)):
                find_column(name, names)
            return replace(self, columns={find_column(name, names): own for name, own in self.columns.items()})
        except FaroutError as error:
            raise FaroutError(f"In the rules: {error}") from None

    def reads(self, names: list[str]) -> list[str]:
        """The columns whose cells it judges."""
        judged = [name for name, own in self.columns.items() if not own.keys().isdisjoint(("min", "max", "allowed"))]
        return list(
            dict.fromkeys([*judged, *(find_column(name, names) for sql in self.checks for name in columns_in(sql))])
        )

    def where_reads(self, names: list[str]) -> dict[str, str]:
        """By each name in `where`, the table's column."""
        return {name: find_column(name, names) for name in columns_in(self.where)} if self.where else {}

    def loads(self, names: list[str]) -> list[str]:
        return list(dict.fromkeys([*self.reads(names), *self.where_reads(names).values()]))

    @property
    def as_text(self) -> list[str]:
        """The columns whose labels it spells out, such as codes with leading zeros."""
        return [
            name
            for name, own in self.columns.items()
            if own.get("role") == "label" and any(isinstance(value, str) for value in own.get("allowed", ()))
        ]

    @property
    def missing(self) -> dict[str, list[Value]]:
        return {name: own["missing"] for name, own in self.columns.items() if "missing" in own}

    @property
    def methods(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """For the columns with a method of their own: its name and its options."""
        return {
            name: (own["method"], {key: value for key, value in own.items() if key not in _KEYS})
            for name, own in self.columns.items()
            if own.get("method", NO_METHOD) != NO_METHOD
        }

    @property
    def unchecked(self) -> dict[str, str]:
        """The columns that no method may flag, and why."""
        found = {
            name: "checked by your rules alone" for name, own in self.columns.items() if own.get("method") == NO_METHOD
        }
        return found | {
            name: "an identifier (by your rules)" for name, own in self.columns.items() if own.get("role") == "id"
        }

    def document(self) -> dict[str, Any]:
        return {"columns": self.columns, "checks": [{"sql": sql} for sql in self.checks]}


def read_rules(given: Any, tail: Any = None, where: Any = None) -> Rules:
    if tail not in (None, *TAILS):
        raise unknown("tail", tail, TAILS)
    if where is not None and not (isinstance(where, str) and columns_in(where)):
        raise FaroutError(f"`--where` takes SQL that names a column, such as \"depot = 'west'\", not {where!r}.")
    if given is None:
        return Rules(tail=tail, where=where)
    name = os.path.basename(given) if isinstance(given, str | os.PathLike) else "the rules"
    try:
        document = tomllib.loads(Path(given).read_text("utf-8-sig")) if isinstance(given, str | os.PathLike) else given
        return replace(_rules(document), tail=tail, where=where)
    except OSError as error:
        raise FaroutError(f"Could not read the rules {given}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise FaroutError(f"{name} is not valid TOML in UTF-8: {error}.") from None
    except FaroutError as error:
        raise FaroutError(f"In {name}: {error}") from None


def _table(given: Any, what: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping):
        raise FaroutError(f"{what} must be a table of keys, not {given!r}.")
    return given


def _rules(document: Any) -> Rules:
    for key in _table(document, "They").keys() - {"columns", "checks"}:
        raise unknown("section", key, ["columns", "checks"])
    columns, checks = {}, []
    for name, own in _table(document.get("columns", {}), "columns").items():
        try:
            columns[str(name)] = _column(_table(own, "It"))
        except FaroutError as error:
            raise FaroutError(f"column {name}: {error}") from None
    if not isinstance(given := document.get("checks", []), list):
        raise FaroutError("checks must be a list. Start each with [[checks]].")
    for check in given:
        for key in _table(check, "A check").keys() - {"sql"}:
            raise unknown("key of a check", key, ["sql"])
        if not isinstance(sql := check.get("sql"), str) or not columns_in(sql):
            raise FaroutError(f"A check needs sql that names a column, not {sql!r}.")
        checks.append(sql)
    return Rules(columns, checks)


def _column(given: Mapping[str, Any]) -> dict[str, Any]:
    own = dict(given)
    options = {key: value for key, value in own.items() if key not in _KEYS}
    for key in (key for key in options if not methods_taking(key)):
        raise unknown("key", key, _KEYS)
    method = own.get("method", NO_METHOD)
    for_cells = [name for name, kind in METHODS.items() if not kind.judges_rows and not kind.reads_text]
    if method not in (NO_METHOD, *for_cells):
        raise unknown("method for one column", method, [NO_METHOD, *for_cells])
    if method != NO_METHOD:
        make_method(method, options)
    elif options:
        raise FaroutError(f"{next(iter(options))} is an option of a method, so name the method too.")
    if own.get("role", ROLES[0]) not in ROLES:
        raise unknown("role", own["role"], ROLES)
    for key in own.keys() & {"min", "max"}:
        own[key] = _value(own[key], key)
    for key in own.keys() & set(_LISTS):
        own[key] = [
            _value(value, key)
            for value in (own[key] if isinstance(own[key], list | tuple | set | range) else [own[key]])
        ]
    if isinstance(own.get("min"), float) and isinstance(own.get("max"), float) and own["min"] > own["max"]:
        raise FaroutError("min is above max.")
    return own


def _value(given: Any, key: str) -> Value:
    if isinstance(given, bool):
        return str(given).lower()
    if isinstance(given, str | date):
        return str(given)
    if not isinstance(given, Real) or not math.isfinite(given):
        raise FaroutError(f"{key} takes finite numbers, labels or dates, not {given!r}.")
    return float(given)
