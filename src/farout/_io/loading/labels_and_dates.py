"""Reading columns as labels and as dates, the same way on every engine."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from farout._arrays import Array, Ints
from farout._batch import DateColumn, Key, LabelColumn
from farout._io.bounds import check_groups
from farout._io.cells.dates import DayOrder, read_times
from farout._io.cells.keys import read_groups, time_column, unread_times
from farout._io.cells.meaning import Evidence, read_columns
from farout._io.loading.guessing import glimpse
from farout._io.request import Selection
from farout._io.source import DATES, NUMBER, TEXT, UNTYPED, Source

# A text column holds dates if this share of its first cells are dates, and ids if this share of many is distinct.
_NEARLY_ALL = 0.9
_MANY_ROWS = 1_000


@dataclass
class Seen:
    """What some rows showed of their labels and dates."""

    # Each label column's codes are positions in its list.
    names: dict[LabelColumn, list[str]] = field(default_factory=dict)
    day_order: DayOrder = field(default_factory=DayOrder)
    # Of the column that orders the rows.
    bad_times: Evidence = field(default_factory=Evidence)

    @classmethod
    def merged(cls, parts: Iterable[tuple["Seen", int]]) -> "Seen":
        """Of parts given with their first rows. Its names are sorted."""
        whole, names = cls(), dict[LabelColumn, set[str]]()
        for part, first_row in parts:
            whole.day_order += part.day_order
            whole.bad_times.add(part.bad_times, first_row)
            for key, own in part.names.items():
                names.setdefault(key, set()).update(own)
                check_groups(len(names[key]))
        whole.names = {key: sorted(own) for key, own in names.items()}
        return whole

    def codes_of(self, key: LabelColumn, part: "Seen") -> Ints:
        """For each of a part's own codes, the code in the merged names."""
        return np.searchsorted(np.array(self.names[key], object), np.array(part.names[key], object))


def read_labels_and_dates(
    series: Callable[[str], pl.Series], selection: Selection, date_order: str | None
) -> tuple[dict[Key, Array], Seen]:
    columns, seen = dict[Key, Array](), Seen()
    for key in selection.keys:
        cells = list(map(series, key.columns))
        if isinstance(key, LabelColumn):
            columns[key], seen.names[key] = read_groups(cells)
            continue
        stamps = time_column(cells, list(key.columns))
        columns[key], day_order = read_times(stamps, date_order)
        seen.day_order += day_order
        if key == selection.time_key:
            seen.bad_times = unread_times(stamps, columns[key])
    return columns, seen


def text_keys(source: Source, selection: Selection) -> list[LabelColumn | DateColumn]:
    """The columns of labels and of dates that have no other part to play, as the first rows show them."""
    taken, head = {*selection.ignore, *selection.by, *selection.time, *selection.id}, source.head
    keys: list[LabelColumn | DateColumn] = []
    for name, kind in source.kinds.items():
        if name in taken or name not in (selection.columns or source.names) or kind == NUMBER:
            continue
        if kind == DATES:
            keys.append(DateColumn((name,)))
        elif kind in (TEXT, UNTYPED):
            cells = glimpse(head, name).drop_nulls()
            if kind == UNTYPED and read_columns({name: cells}, selection.missing_words, True)[name].evidence.is_numeric:
                continue
            if pl.Series(read_times(cells, None)[0]).is_not_nan().sum() > _NEARLY_ALL * len(cells):
                keys.append(DateColumn((name,)))
            elif head.rows < _MANY_ROWS or head.series(name).n_unique() < _NEARLY_ALL * head.rows:
                keys.append(LabelColumn((name,)))
    return keys
