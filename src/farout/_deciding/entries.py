"""Reading a decisions file: a file of findings in which the user has filled in `decision` or `new_value`."""

import os
import re
from typing import Any, NamedTuple

import numpy as np

from farout._engines.opening import open_table
from farout._errors import FaroutError, unknown
from farout._io.finding_keys import KEY_PATTERN, plain
from farout._io.request import ReadOptions, Selection
from farout._io.source import Source

WORDS = ("keep", "drop", "cap", "blank", "impute", "repair")
# In place of a word, for a value that the user typed.
TYPED = "set"
_FIELDS = ("key", "decision", "new_value", "row")


class Entry(NamedTuple):
    key: str
    word: str
    new_value: str
    # The row that the finding had, if the file still says. It only tells apart rows that are alike.
    row: int | None
    # Such as "line 7".
    place: str


class Entries(NamedTuple):
    name: str
    # Those with a decision.
    entries: list[Entry]
    # For each key, the row of every finding that has it, decided or not.
    listed: dict[str, list[int | None]]
    # The file's format, and its decimal mark if it is text and shows one.
    format: str
    mark: str | None

    def error(self, entry: Entry, message: object) -> FaroutError:
        return FaroutError(f"{self.name}, {entry.place}: {message}")


class _NoRows(Exception):
    pass


def read_entries(given: Any) -> Entries:
    name = os.path.basename(given) if isinstance(given, str | os.PathLike) else "the decisions"
    spelled: dict[str, str] = {}

    def select(source: Source) -> Selection:
        spelled.update({plain(own).replace(" ", "_"): own for own in source.names})
        if "key" not in spelled or spelled.keys().isdisjoint(_FIELDS[1:3]):
            raise FaroutError(
                f"{name} needs the column key, and decision or new_value. Start from the file that `--findings` writes."
            )
        if not source.head.rows:
            raise _NoRows
        # Its numbers show which decimal mark the spreadsheet used.
        return Selection([spelled["score"]] if "score" in spelled else [])

    try:
        table = open_table(given.toArrow() if hasattr(given, "toArrow") else given, select, ReadOptions()).table
    except _NoRows:
        return Entries(name, [], {}, "", None)
    rows = np.arange(table.rows)
    cells = table.texts(rows, [spelled[field] for field in _FIELDS if field in spelled])
    columns = [
        cells[spelled[field]].fill_null("").to_list() if field in spelled else [""] * len(rows) for field in _FIELDS
    ]
    found = Entries(
        name, [], {}, table.source.format, "." if table.source.points_are_decimal else table.contents.file_mark
    )
    for *fields, place in zip(*columns, table.places(rows), strict=True):
        key, word, new_value, row = (own.strip() for own in fields)
        number = int(row) if row.isdecimal() else None
        found.listed.setdefault(key.lower(), []).append(number)
        if word or new_value:
            found.entries.append(_checked(found, Entry(key.lower(), word.lower(), new_value, number, place)))
    return found


def _checked(found: Entries, entry: Entry) -> Entry:
    if not re.fullmatch(KEY_PATTERN, entry.key):
        raise found.error(entry, f"{entry.key!r} is not the key of a finding. Leave that column as it was written.")
    if entry.word and entry.word not in WORDS:
        raise found.error(entry, unknown("decision", entry.word, WORDS))
    if entry.new_value and entry.word not in ("", "repair"):
        raise found.error(entry, f"It has both the decision {entry.word} and a new value. Remove one of them.")
    return entry._replace(word=TYPED) if entry.new_value else entry
