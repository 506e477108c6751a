"""Which columns hold labels and which hold dates, judged by a table's first rows so that every engine agrees."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl

from farout._batch import DateColumn, LabelColumn
from farout._io.bounds import MOST_GROUPS
from farout._io.cells.calendar import DateSpelling, read_dates, settle_dates
from farout._io.cells.keys import is_missing_word
from farout._io.cells.meaning import read_columns
from farout._io.loading.guessing import spread_rows
from farout._io.request import OWN_COLUMNS, Selection, TextKey
from farout._io.source import DATES, INDEX, NUMBER, TEXT, TRUTH, UNTYPED, Source, as_text

# Given names and a number of rows, the first cells of each of those columns.
FirstRows = Callable[[list[str], int], dict[str, pl.Series]]

# Each costs time in every piece of a file and in every batch.
MOST_TEXT_COLUMNS = 500
_FIRST_ROWS, _FIRST_CELLS, _LEAST_FIRST_ROWS = 10_000, 200_000, 200
# A text column holds dates if this share of its cells are dates, and ids if this share of many is distinct.
_NEARLY_ALL = 0.9
_MANY_CELLS = 1_000
_MOST_UNIQUE, _MOST_ASIDE = 3, 24


def first_rows(source: Source, names: list[str], rows: int) -> dict[str, pl.Series]:
    parts: dict[str, list[pl.Series]] = {name: [] for name in names}
    for cells in chain([source.head], (piece.cells() for piece in islice(source.pieces(), 1, None))):
        for name in names:
            parts[name].append(cells.series(name).head(rows))
        if (rows := rows - cells.rows) <= 0 or cells.next_table is not None:
            break
    # The pieces of an untyped source may each have a type of their own.
    return {
        name: pl.concat(own if len({part.dtype for part in own}) == 1 else map(as_text, own))
        for name, own in parts.items()
    }


def with_text_keys(source: Source, selection: Selection, fetch: FirstRows, named_order: str | None) -> Selection:
    return _with_stated(source, _with_found(source, selection, fetch, named_order), fetch)


def _numeric(source: Source, selection: Selection, cells: dict[str, pl.Series]) -> set[str]:
    """Of the columns without a type, those that hold numbers."""
    untyped = {
        name: own for name, own in cells.items() if source.kinds[name] == UNTYPED and not own.dtype.is_temporal()
    }
    read = read_columns(
        {name: own[spread_rows(len(own))] for name, own in untyped.items()}, selection.missing_words, True
    )
    return {name for name, own in read.items() if own.evidence.numbers and own.evidence.is_numeric}


def _with_stated(source: Source, selection: Selection, fetch: FirstRows) -> Selection:
    loaded = {key.columns for key in selection.keys if key not in selection.aside}
    if not (names := [name for name in selection.stated if (name,) not in loaded]):
        return selection
    cells, set_apart = fetch(names, _FIRST_ROWS), {*selection.ignore, *selection.id, *selection.by, *selection.time}
    numeric = (
        {name for name in names if source.kinds[name] == NUMBER} | _numeric(source, selection, cells)
    ) - set_apart
    keys = [_key(cells[name].alias(name), selection) or LabelColumn((name,)) for name in names if name not in numeric]
    keys = [key for key in keys if key not in selection.keys]
    selection = replace(selection, more=[*selection.more, *keys], aside=[*selection.aside, *keys])
    if selection.columns is None:
        return selection
    unchosen = [name for name in names if name in numeric and name not in selection.columns]
    return replace(selection, columns=[*selection.columns, *unchosen], unchosen=unchosen)


def _with_found(source: Source, selection: Selection, fetch: FirstRows, named_order: str | None) -> Selection:
    """With the columns of labels and of dates that have no other part to play, if the selection asks for them."""
    taken = {*selection.ignore, *selection.by, *selection.time, *selection.id, *OWN_COLUMNS}
    free = set(source.names if selection.columns is None else selection.columns) - taken
    names = [name for name, kind in source.kinds.items() if name in free and kind in (TEXT, UNTYPED, DATES)]
    if not selection.finds_text or not source.names:
        return selection
    rows = int(np.clip(_FIRST_CELLS // len(source.names), _LEAST_FIRST_ROWS, _FIRST_ROWS))
    cells = fetch(names, rows) if names else {}
    numeric = _numeric(source, selection, cells)
    found = {name: _key(cells[name].alias(name), selection) for name in names if name not in numeric}
    unique = [name for name, key in found.items() if key is None and len(cells[name]) >= _MANY_CELLS][:_MOST_UNIQUE]
    dates = [*(name for name, key in found.items() if isinstance(key, DateColumn)), *selection.time[:1]]
    # The first rows may be only the first day of very many series, whose names then look like ids.
    if unique and dates and any(own.n_unique() <= 2 for own in fetch(dates, _MANY_CELLS).values()):
        found |= {name: _key(own.alias(name), selection) for name, own in fetch(unique, 2 * MOST_GROUPS).items()}
    keys = list(islice(filter(None, found.values()), MOST_TEXT_COLUMNS))
    aside = _keys_aside(source, selection, keys, lambda own: fetch(own, rows))
    keys, cells = [*keys, *aside], cells | {str(key): own for key, own in aside.items()}
    orders = {key: read_dates(cells[str(key)], DateSpelling())[1] for key in keys if isinstance(key, DateColumn)}
    likely = {key: own for key, own in settle_dates(orders, named_order).items() if own}
    return replace(selection, more=keys, aside=list(aside), date_spellings=likely)


def _keys_aside(
    source: Source, selection: Selection, keys: list[TextKey], cells_of: Callable[[list[str]], dict[str, pl.Series]]
) -> dict[TextKey, pl.Series]:
    """The time, and what names the series, may be in an index, an id, truth values, or a column that was not chosen."""
    taken = {*selection.ignore, *selection.by, *selection.time, *OWN_COLUMNS}
    chosen = set(source.names if selection.columns is None else selection.columns) - set(selection.id)
    names = [
        name
        for name, kind in source.kinds.items()
        if name not in taken and (name not in chosen or kind in (INDEX, TRUTH))
    ]
    has_time = bool(selection.time) or any(isinstance(key, DateColumn) for key in keys)
    names = [name for name in names if source.kinds[name] in (TEXT, UNTYPED, DATES, INDEX, TRUTH, NUMBER)][:_MOST_ASIDE]
    if not names or (not has_time and all(source.kinds[name] in (NUMBER, TRUTH) for name in names)):
        return {}
    cells = cells_of(names)
    # Measurements name nothing.
    names = [
        name
        for name in names
        if not as_text(cells[name].head(_LEAST_FIRST_ROWS)).str.contains(r"^\s*-?\d*[.,]\d+\s*$").any()
    ]
    found = {key: cells[name] for name in names if (key := _key(cells[name].alias(name), selection))}
    return found if has_time or any(isinstance(key, DateColumn) for key in found) else {}


def _key(cells: pl.Series, selection: Selection) -> TextKey | None:
    columns = (cells.name,)
    if cells.dtype.is_temporal():
        # Durations and times of day are neither.
        return DateColumn(columns) if cells.dtype in (pl.Date, pl.Datetime) else None
    text = as_text(cells).drop_nulls()
    distinct = text.unique(maintain_order=True)
    if not len(distinct := distinct.filter(~is_missing_word(distinct, selection.missing_words))):
        return None
    text = text.filter(text.is_in(distinct.implode()))
    if _are_dates(text[spread_rows(len(text))]):
        return DateColumn(columns)
    return LabelColumn(columns) if len(text) < _MANY_CELLS or len(distinct) < _NEARLY_ALL * len(text) else None


def _are_dates(text: pl.Series) -> bool:
    # Most labels have no digits, which is quick to see.
    if text.str.contains("[0-9]{2}").sum() < _NEARLY_ALL * len(text):
        return False
    times, evidence = read_dates(text, DateSpelling("dmy"))
    if evidence.firsts:
        times = np.fmax(times, read_dates(text, DateSpelling("mdy"))[0])
    return bool(np.isfinite(times).mean() >= _NEARLY_ALL)
