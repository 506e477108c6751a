"""A table once read: its numbers for the methods, and the untouched original for people and for cleaning."""

from bisect import bisect_left
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Floats, Ints
from farout._batch import DateColumn
from farout._io.cells.calendar import DateSpelling, read_dates, settle_dates
from farout._io.cells.keys import joined_ids
from farout._io.cells.meaning import OddCells
from farout._io.cells.numbers import looks_numeric
from farout._io.cells.precision import Precision, decimals_in
from farout._io.cells.style import Style
from farout._io.files import Origin
from farout._io.finding_keys import Keys
from farout._io.layout.leaving_out import Thinned
from farout._io.loading.loader import Contents
from farout._io.loading.pieces import by_piece, lines_of
from farout._io.output.staging import Target
from farout._io.request import OWN_COLUMNS, Selection
from farout._io.scratch import Scratch
from farout._io.source import DATES, TEXT, UNTYPED, EditPlan, Mixed, Piece, PlanFor, Rewrite, Source, as_text
from farout._schema import Column, Role, Schema
from farout._threads import threaded
from farout._wording import count, listing

_STYLE_ROWS = 2_000
_ROLES = {TEXT: Role.LABEL, UNTYPED: Role.LABEL, DATES: Role.DATE}


def with_own_dates(
    records: pl.DataFrame, text_field: str, names: list[str], cells: Callable[[Ints, list[str]], pl.DataFrame]
) -> pl.DataFrame:
    """A batch holds dates as seconds. `cells` gives their text, for some of the records and some columns."""
    on_dates = records["column"].is_in(names) & records[text_field].is_not_null()
    if not len(places := np.flatnonzero(on_dates.to_numpy())):
        return records
    columns = records["column"].gather(places)
    found = cells(places, columns.unique().to_list())
    texts = [row[name] for row, name in zip(found.iter_rows(named=True), columns, strict=True)]
    return records.with_columns(records[text_field].scatter(places, pl.Series(texts, dtype=pl.String)))


@dataclass
class Table:
    source: Source
    contents: Contents
    selection: Selection
    scratch: Scratch
    origin: Origin | None = None
    # The caller gave a lazy frame, and gets lazy frames back.
    lazy: bool = False
    _styles: dict[str, Style] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.contents.rows

    @property
    def path(self) -> Target | None:
        return self.origin.given if self.origin else None

    def reading(self) -> str:
        """How the file was read; empty for a frame."""
        if self.origin is None:
            return ""
        facts = ["gzip", *self.source.reading] if self.origin.compressed else list(self.source.reading)
        return ", ".join([*facts, "decimal comma"] if "," in self.contents.marks.values() else facts)

    def schema(self) -> Schema:
        """As far as reading tells. A method may tell more."""
        chosen, contents = self.selection, self.contents
        roles = {name: _ROLES.get(kind, Role.OTHER) for name, kind in self.source.kinds.items()}
        for key in (key for key in chosen.keys if key not in chosen.aside):
            roles |= dict.fromkeys(key.columns, Role.DATE if isinstance(key, DateColumn) else Role.LABEL)
        roles |= dict.fromkeys(chosen.id, Role.ID) | dict.fromkeys(contents.marks, Role.MEASUREMENT)
        columns = {
            name: Column(
                role, contents.skipped.get(name, ""), (), contents.origins.get(name, 0), contents.units.get(name, "")
            )
            for name, role in roles.items()
        }
        columns |= {name: replace(columns[name], skipped="not chosen") for name in chosen.unchosen}
        return Schema(
            columns,
            chosen.by_key,
            chosen.time_key,
            tuple(chosen.id),
            tuple(chosen.missing_words),
            tuple(key for key in chosen.more if key not in chosen.aside),
            tuple(key for key in chosen.more if key in chosen.aside),
            is_chosen=chosen.columns is not None,
        )

    def notes(self, but_for: Container[str] = ()) -> list[str]:
        """`but_for` names the columns whose unreadable cells do not matter."""
        notes = [*self.source.notes, *self.contents.notes]
        for name, cells in self.contents.unreadable.items():
            if name not in but_for:
                unread = f"{count(cells.count, 'cell')} in {name} could not be read and went unchecked"
                notes.append(f"{unread}: {self._listed(cells)}.")
        for name, cells in self.contents.foreign.items():
            notes.append(
                f"{name} has {count(cells.count, 'cell')} in another unit or currency, neither checked nor changed: "
                f"{self._listed(cells)}."
            )
        return notes

    def _listed(self, cells: OddCells) -> str:
        rows, texts = zip(*cells.first[:5], strict=True)
        items = [f"{text!r} ({place})" for text, place in zip(texts, self.places(np.array(rows)), strict=True)]
        if cells.count > len(items):
            items.append(f"{cells.count - len(items):,} more")
        return listing(items)

    def lines(self, rows: Ints) -> pl.Series:
        if not self.contents.lines:
            return pl.repeat(None, len(rows), dtype=pl.Int64, eager=True).alias("line")
        return pl.Series("line", lines_of(self.contents.store, self.contents.lines, rows))

    def places(self, rows: Ints) -> list[str]:
        lines = self.lines(rows)
        return [f"row {row:,}" if line is None else f"line {line:,}" for row, line in zip(rows, lines, strict=True)]

    def texts(self, rows: Ints, names: list[str]) -> pl.DataFrame:
        """The cells of these rows, in this order, as their source spells them."""
        self.check_unchanged()

        def fetch(item: tuple[int, Ints, Ints]) -> tuple[Ints, pl.DataFrame]:
            cells = self.contents.pieces[item[0]].cells()
            return item[1], pl.DataFrame({name: as_text(cells.series(name).gather(item[2])) for name in names})

        parts = list(threaded(fetch, by_piece(self.contents.store, rows)))
        if not parts:
            return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        return pl.concat([part[1] for part in parts])[np.argsort(np.concatenate([part[0] for part in parts]))]

    @property
    def date_columns(self) -> list[str]:
        return [
            str(key) for key in self.selection.more if isinstance(key, DateColumn) and key not in self.selection.aside
        ]

    def located(self, records: pl.DataFrame, text_field: str) -> pl.DataFrame:
        """With the line of each record's row, its id if the caller named one, and each date as the table spells it."""
        rows = records["row"].to_numpy()
        records = with_own_dates(records, text_field, self.date_columns, lambda at, names: self.texts(rows[at], names))
        records = records.insert_column(1, self.lines(rows))
        return records.with_columns(joined_ids(self.texts(rows, self.selection.id))) if self.selection.id else records

    @cached_property
    def keys(self) -> Keys:
        """They must not depend on which columns a scan chose, so the first rows tell how dates are written."""
        names = [name for name in self.source.names if name not in OWN_COLUMNS] or self.source.names
        texts = [
            name for name in names if self.source.kinds[name] in (TEXT, UNTYPED) and name not in self.contents.marks
        ]
        first = self.texts(np.arange(min(self.rows, _STYLE_ROWS)), texts) if texts else pl.DataFrame()
        dated = [own for own in first if own.str.contains(r"^\s*\d\d?[-/.]\s?\d\d?[-/.]").any()]
        orders = settle_dates({own.name: read_dates(own, DateSpelling())[1] for own in dated}, None)
        spellings = {name: DateSpelling(own.order) for name, own in orders.items() if own}
        marks = dict.fromkeys(texts, self.contents.file_mark or ".") | self.contents.marks
        return Keys(self.selection.id or Keys.telling(names), Keys.telling(names), marks, spellings)

    def keys_of(self, rows: Ints, columns: pl.Series, row_columns: list[str] | None = None) -> pl.Series:
        """Of the findings in these rows and columns. `row_columns` stands in for those that usually tell a row."""
        keys = replace(self.keys, row_columns=row_columns) if row_columns else self.keys
        return keys.of(columns, self.texts(rows, keys.reads(columns.unique().to_list())))

    def unreadable(self) -> list[dict[str, Any]]:
        """The first cells in each numeric column that are not missing, and are no numbers in its unit."""
        odd = [*self.contents.unreadable.items(), *self.contents.foreign.items()]
        cells = [(row, name, word) for name, own in odd for row, word in own.first]
        lines = self.lines(np.array([cell[0] for cell in cells], np.int64))
        return [
            {"row": row, "line": line, "column": name, "text": word}
            for (row, name, word), line in zip(cells, lines, strict=True)
        ]

    def row_on(self, line: int) -> int | None:
        """The row that starts on a line."""
        place = bisect_left(range(self.rows), line, key=lambda row: self.lines(np.array([row]))[0])
        return place if place < self.rows and self.lines(np.array([place]))[0] == line else None

    def check_unchanged(self) -> None:
        (self.origin or self.source).check_unchanged()

    def _spread_sample(self, name: str) -> Floats:
        return self.contents.store.take(
            [name], np.linspace(0, self.rows - 1, min(self.rows, _STYLE_ROWS)).astype(np.int64)
        )[0]

    def precision(self, name: str) -> Precision:
        if (held := self.source.precision(name)) is not None:
            return held
        if significant := self.style(name).significant:
            return Precision(significant=significant)
        decimals = decimals_in(self._spread_sample(name))
        return Precision(None if decimals is None else max(decimals, self.style(name).least_decimals))

    def style(self, name: str) -> Style:
        """How a column's numbers are written; for a name that is no column, how the file's are."""
        if name not in self.contents.marks:
            return Style(self.contents.file_mark or ".")
        if not self._styles:
            head, styles = self.source.head, {}
            for own, mark in self.contents.marks.items():
                column = head.column(own)
                if isinstance(column, Mixed):
                    column = column.text.filter(np.isnan(column.numbers))
                cells = []
                if isinstance(column, pl.Series) and column.dtype == pl.String:
                    cells = (column.drop_nulls() if column.null_count() else column)[:200].to_list()
                styles[own] = Style.of(filter(looks_numeric, cells), mark, own in self.contents.fractions)
            self._styles = styles
        return self._styles[name]

    def ranges(self) -> list[tuple[Piece, int, int]]:
        starts = self.contents.store.starts
        return list(zip(self.contents.pieces, starts, starts[1:], strict=False))

    def rewrite(self, plan: PlanFor, added_names: list[str], suffix: str) -> Rewrite:
        """A plan as the source needs it to write itself again."""
        ranges = self.ranges()
        thinned = {(start, stop): piece for piece, start, stop in ranges if isinstance(piece, Thinned)}

        def changes(start: int, stop: int) -> EditPlan:
            return thinned[start, stop].spread(plan(start, stop)) if (start, stop) in thinned else plan(start, stop)

        whole = [(piece.whole if isinstance(piece, Thinned) else piece, start, stop) for piece, start, stop in ranges]
        return Rewrite(whole, changes, self.style, added_names, suffix)
