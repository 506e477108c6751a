"""Applying changes to Arrow tables. Only the treated columns are rebuilt."""

from collections.abc import Callable

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from farout._arrays import Bools, Ints
from farout._errors import CleanRefused
from farout._io.cells.style import Style
from farout._io.columnar import first_line
from farout._io.columnar.series import to_polars
from farout._io.edits import NewValues, edited_column, kept_rows, kept_runs
from farout._io.source import EditPlan


def edited_table(table: pa.Table, places: dict[str, int], changes: EditPlan, style: Callable[[str], Style]) -> pa.Table:
    for name, (rows, values) in changes.edits.items():
        field = table.field(places[name])
        column = edited_array(table.column(places[name]), name, rows, values, style)
        table = table.set_column(places[name], field.with_nullable(field.nullable or column.null_count > 0), column)
    if changes.added is not None:
        for added in changes.added:
            table = table.append_column(added.name, to_arrow(added))
    if not len(changes.dropped):
        return table
    kept = kept_rows(len(table), changes)
    return pa.Table.from_arrays([_filtered(column, kept, changes.dropped) for column in table], schema=table.schema)


def to_arrow(column: pl.Series) -> pa.Array:
    """In the types that every Arrow reader has."""
    return column.to_arrow(compat_level=pl.CompatLevel.oldest())


def edited_array(
    column: pa.ChunkedArray, name: str, rows: Ints, values: NewValues, style: Callable[[str], Style]
) -> pa.Array:
    cells = to_arrow(edited_column(to_polars(column).alias(name), rows, values, style))
    try:
        if pa.types.is_dictionary(column.type):
            return _encoded_like(column, cells)
        return cells.cast(column.type)
    except pa.ArrowException as error:
        raise CleanRefused(
            f"Column {name!r} cannot hold its new values as {column.type} ({first_line(error)}). Use drop or flag."
        ) from None


def _encoded_like(column: pa.ChunkedArray, cells: pa.Array) -> pa.Array:
    """The column's categories keep their order, and new ones follow them."""
    cells = cells.cast(column.type.value_type)
    known = [chunk.dictionary for chunk in column.chunks]
    categories = pa.chunked_array([*known, cells]).unique().drop_null()
    indices = pc.index_in(cells, categories).cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, categories, ordered=column.type.ordered)


def _filtered(column: pa.ChunkedArray, kept: Bools, dropped: Ints) -> pa.ChunkedArray:
    try:
        return column.filter(to_arrow(pl.Series(kept)))
    except pa.ArrowNotImplementedError:
        # Views and run-end columns cannot be filtered, but any column can be sliced.
        runs = [chunk for start, stop in kept_runs(len(column), dropped) for chunk in column[start:stop].chunks]
        return pa.chunked_array([pa.concat_arrays(runs)] if runs else [], column.type)
