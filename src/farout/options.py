"""Sorting the keyword options of `scan` and `fit` into those for reading, for columns and for the method."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from farout.errors import FaroutError
from farout.methods.base import Code
from farout.tables.request import ReadOptions, Selection, find_column, find_columns
from farout.tables.source import Source

_READING = [field.name for field in fields(ReadOptions)]
_DEFAULT_READING = ReadOptions()


def take_reading(options: dict[str, Any]) -> ReadOptions:
    """Removes what it takes from `options`."""
    given = {name: value for name in _READING if (value := options.pop(name, None)) is not None}
    return ReadOptions(**given) if given else _DEFAULT_READING


def as_list(value: Any) -> list[Any]:
    return (
        [] if value is None else [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    )


def column_names(wanted: Any, source: Source) -> list[str]:
    """Names as given, or positions in a table whose columns have no such label."""

    def spelled(label: object) -> str:
        if (
            isinstance(label, int)
            and str(label) not in source.names
            and -len(source.names) <= label < len(source.names)
        ):
            return source.names[label]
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

    @classmethod
    def take(cls, options: dict[str, Any]) -> "ColumnOptions":
        return cls(**{field.name: options.pop(field.name, None) for field in fields(cls)})

    def selection(self, source: Source) -> Selection:
        ignore, by, time, ids = (column_names(names, source) for names in (self.ignore, self.by, self.time, self.id))
        words = [value.strip().lower() for _, value in self._missing(source) if isinstance(value, str)]
        return Selection(
            None if self.columns is None else column_names(self.columns, source), ignore, by, time, ids, words
        )

    def codes(self, source: Source, names: list[str]) -> dict[str, list[Code]]:
        codes: dict[str, list[Code]] = {}
        for column, value in dict.fromkeys(self._missing(source)):
            for name in names if isinstance(value, float) else ():
                if column in (None, name) and Code(float(value)) not in codes.setdefault(name, []):
                    codes[name].append(Code(float(value)))
        return {name: own for name, own in codes.items() if own}

    def _missing(self, source: Source) -> list[tuple[str | None, float | str]]:
        """Pairs of a column, or None for all, and a number or a word."""
        if isinstance(self.missing, Mapping):
            return [(column_names([c], source)[0], _value(v)) for c, own in self.missing.items() for v in as_list(own)]
        pairs: list[tuple[str | None, float | str]] = []
        for entry in as_list(self.missing):
            column, _, value = entry.rpartition("=") if isinstance(entry, str) else ("", "", entry)
            pairs.append((find_column(column, source.names) if column else None, _value(value)))
        return pairs


def _value(given: object) -> float | str:
    if not isinstance(given, str | Real):
        raise FaroutError(f"missing takes numbers, words, 'COLUMN=VALUE' or a dict by column, not {given!r}.")
    try:
        value = float(given)
    except ValueError:
        return str(given)
    return "nan" if math.isnan(value) else value
