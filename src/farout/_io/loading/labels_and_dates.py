"""Reading columns as labels and as dates, the same way on every engine.

The group and the time were named by the user, so a fault in them is an error. Any other column is just left out.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from farout._arrays import Array, Ints
from farout._batch import DateColumn, Key, LabelColumn
from farout._io import bounds
from farout._io.cells.calendar import DateSpelling, read_dates, settle_dates
from farout._io.cells.dates import DayOrder, read_times
from farout._io.cells.keys import read_groups, read_labels, time_column, unread_times
from farout._io.cells.meaning import Evidence, OddCells
from farout._io.request import Selection, TextKey

_UNCLEAR_DATES = "dates that can be read in several orders (name one, as in `--date-order dmy`)"


@dataclass(frozen=True)
class DateReading:
    """How dates such as 03/04/2024 are read: in the time column, and in each of the others."""

    time_order: str | None
    spellings: dict[DateColumn, DateSpelling] = field(default_factory=dict)

    def spelling(self, key: DateColumn) -> DateSpelling:
        return self.spellings.get(key, DateSpelling())

    def misread(self, right: "DateReading") -> bool:
        return self.time_order != right.time_order or any(self.spelling(k) != own for k, own in right.spellings.items())


@dataclass
class Seen:
    """What some rows showed of their labels and dates."""

    # Each label column's codes are positions in its names. Those with too many labels have none.
    names: dict[LabelColumn, pl.Series] = field(default_factory=dict)
    too_many: set[LabelColumn] = field(default_factory=set)
    # Of the column that orders the rows.
    day_order: DayOrder = field(default_factory=DayOrder)
    bad_times: Evidence = field(default_factory=Evidence)
    # Of the other columns of dates.
    day_orders: dict[DateColumn, DayOrder] = field(default_factory=dict)
    bad_dates: dict[DateColumn, OddCells] = field(default_factory=dict)

    @classmethod
    def merged(cls, parts: Iterable[tuple["Seen", int]]) -> "Seen":
        """Of parts given with their first rows. Its names are sorted."""
        whole, names = cls(), dict[LabelColumn, pl.Series]()
        for part, first_row in parts:
            whole.day_order += part.day_order
            whole.bad_times.add(part.bad_times, first_row)
            whole.too_many |= part.too_many
            for date, order in part.day_orders.items():
                whole.day_orders[date] = whole.day_orders.get(date, DayOrder()) + order
                whole.bad_dates.setdefault(date, OddCells()).add(part.bad_dates[date], first_row)
            for key in part.names.keys() - whole.too_many:
                names[key] = (pl.concat([names[key], part.names[key]]) if key in names else part.names[key]).unique()
                if len(names[key]) > bounds.MOST_GROUPS:
                    whole.too_many.add(key)
        whole.names = {key: own.sort() for key, own in names.items() if key not in whole.too_many}
        return whole

    @property
    def label_names(self) -> dict[LabelColumn, list[str]]:
        return {key: own.to_list() for key, own in self.names.items()}

    def codes_of(self, key: LabelColumn, part: "Seen") -> Ints:
        """For each of a part's own codes, the code in the merged names."""
        return self.names[key].search_sorted(part.names[key]).to_numpy().astype(np.int32)

    def date_reading(self, named: str | None) -> DateReading:
        """The reading that these rows call for, given the order that the user named."""
        order = named or self.day_order.settle()
        spellings = {key: own for key, own in settle_dates(self.day_orders, named).items() if own}
        # Numbers such as 240131 are dates only if the user names an order.
        return DateReading(named if order in (None, "dmy") else order, spellings)

    def left_out(self, selection: Selection, named: str | None) -> dict[TextKey, str]:
        """Of a whole table: the columns that turned out to be of no use, and what they hold."""
        if selection.by_key in self.too_many:
            raise bounds.too_many_groups()
        unclear = [key for key, own in settle_dates(self.day_orders, named).items() if own is None]
        reasons: dict[TextKey, str] = dict.fromkeys(self.too_many, f"over {bounds.MOST_GROUPS:,} different labels")
        return reasons | dict.fromkeys(unclear, _UNCLEAR_DATES)

    def unreadable(self, selection: Selection) -> dict[str, OddCells]:
        return {
            str(key): own
            for key, own in self.bad_dates.items()
            if own.count and key in selection.more and key not in selection.aside
        }


def read_labels_and_dates(
    series: Callable[[str], pl.Series], selection: Selection, reading: DateReading
) -> tuple[dict[Key, Array], Seen]:
    columns, seen = dict[Key, Array](), Seen()
    for key in selection.keys:
        cells = list(map(series, key.columns))
        if isinstance(key, LabelColumn):
            is_group = key == selection.by_key or len(cells) > 1
            found = read_groups(cells) if is_group else read_labels(cells[0], selection.missing_words)
            if found is None:
                seen.too_many.add(key)
            else:
                columns[key], seen.names[key] = found[0], pl.Series(found[1], dtype=pl.String)
        elif key == selection.time_key:
            stamps = time_column(cells, list(key.columns))
            columns[key], seen.day_order = read_times(stamps, reading.time_order)
            seen.bad_times = unread_times(stamps, columns[key])
        else:
            columns[key], seen.day_orders[key] = read_dates(cells[0], reading.spelling(key))
            seen.bad_dates[key] = unread_times(cells[0], columns[key], selection.missing_words).words
    return columns, seen


def without(selection: Selection, keys: Iterable[TextKey]) -> Selection:
    gone = set(keys)
    return replace(selection, more=[key for key in selection.more if key not in gone])
