"""Sorting the keyword options of `scan` and `fit` into those for reading, for columns and for the method."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from farout._errors import FaroutError
from farout._io.request import ReadOptions, Selection, find_column, find_columns
from farout._io.source import INDEX, Source
from farout._io.table import Table
from farout._rules.stated import Rules, read_rules
from farout._schema import Code

READING_OPTIONS = [field.name for field in fields(ReadOptions)]
_WHOLE = re.compile(r"-?[0-9]+")
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")


def take_reading(options: dict[str, Any]) -> ReadOptions:
    """Removes what it takes from `options`."""
    return ReadOptions(**{name: value for name in READING_OPTIONS if (value := options.pop(name, None)) is not None})


def as_list(value: Any) -> list[Any]:
    return (
        [] if value is None else [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    )


def column_names(wanted: Any, source: Source) -> list[str]:
    """Names as given, or positions in a table whose columns have no such label."""

    def spelled(label: object) -> str:
        if isinstance(label, int) and str(label) not in source.names:
            columns = [name for name in source.names if source.kinds[name] != INDEX]
            return columns[label] if -len(columns) <= label < len(columns) else str(label)
        return str(label)

    labels = as_list(wanted)
    return find_columns([spelled(label) for label in labels], source.names) if labels else []


@dataclass(frozen=True)
class ColumnOptions:
    columns: Any = None
    ignore: Any = None
    by: Any = None
    time: Any = None
    id: Any = None
    missing: Any = None
    rules: Rules = field(default_factory=Rules)

    @classmethod
    def take(cls, options: dict[str, Any]) -> "ColumnOptions":
        rules = read_rules(options.pop("rules", None), options.pop("tail", None), options.pop("where", None))
        return cls(**{own.name: options.pop(own.name, None) for own in fields(cls)} | {"rules": rules})

    def selection(self, source: Source, with_text: bool) -> Selection:
        ignore, by, ids = (column_names(names, source) for names in (self.ignore, self.by, self.id))
        time = [] if isinstance(self.time, bool) else column_names(self.time, source)
        columns = None if self.columns is None else column_names(self.columns, source)
        rules = self.rules.spelled_as(source.names)
        stated = rules.loads(source.names)
        ignore += rules.as_text
        return Selection(columns, ignore, by, time, ids, self.words(source), stated=stated, finds_text=with_text)

    def words(self, source: Source) -> list[str]:
        """The words named as missing."""
        return [value.strip().lower() for _, value in self._missing(source) if isinstance(value, str)]

    def codes(self, table: Table) -> dict[str, list[Code]]:
        """The numbers named as missing, for each numeric column."""
        if "," in table.contents.marks.values():
            self._refuse_decimal_commas()
        codes: dict[str, list[Code]] = {}
        for column, value in dict.fromkeys(self._missing(table.source)):
            for name in table.contents.marks:
                if not isinstance(value, str) and column in (None, name):
                    codes.setdefault(name, []).append(Code(float(value - table.contents.origins.get(name, 0))))
        return codes

    def _refuse_decimal_commas(self) -> None:
        entries = self.missing.values() if isinstance(self.missing, Mapping) else [self.missing]
        for entry in (entry for own in entries for entry in as_list(own) if isinstance(entry, str)):
            if found := _DECIMAL_COMMA.fullmatch(entry.rpartition("=")[2]):
                raise FaroutError(
                    f"In a table with decimal commas, the missing value {found[0]!r} could be one number or two. "
                    f"Write {found[0].replace(',', '.')}, or give `--missing` once for each."
                )

    def _missing(self, source: Source) -> list[tuple[str | None, float | str]]:
        """Pairs of a column, or None for all, and a number or a word."""
        stated = self.rules.spelled_as(source.names).missing
        given: list[tuple[str | None, object]] = [(name, value) for name, own in stated.items() for value in own]
        if isinstance(self.missing, Mapping):
            given += [(column_names([c], source)[0], v) for c, own in self.missing.items() for v in as_list(own)]
        else:
            for entry in as_list(self.missing):
                column, _, value = entry.rpartition("=") if isinstance(entry, str) else ("", "", entry)
                given.append((find_column(column, source.names) if column else None, value))
        return [(column, _value(item)) for column, value in given for item in _items(value)]


COLUMN_OPTIONS = [*(own.name for own in fields(ColumnOptions)), "tail", "where"]


def _items(given: object) -> list[object]:
    """Text such as "97,98,99" is a list. It also counts whole, since a word may hold a comma."""
    return [*given.split(","), given] if isinstance(given, str) and "," in given else [given]


def _value(given: object) -> float | str:
    if not isinstance(given, str | Real):
        raise FaroutError(f"missing takes numbers, words, 'COLUMN=VALUE' or a dict by column, not {given!r}.")
    try:
        value = float(given)
    except ValueError:
        return str(given)
    if math.isnan(value):
        return "nan"
    # A float would round a long whole number.
    return int(str(given)) if math.isfinite(value) and _WHOLE.fullmatch(str(given)) else value
