"""Writing Arrow tables as a Parquet file, stored like the file that they came from."""

import base64
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import IO, Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from farout._io.columnar.editing import to_arrow
from farout._io.columnar.parquet import ARROW_SCHEMA, ParquetFile
from farout._io.columnar.series import to_polars

# From a footer's names to the writer's.
_CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd", "LZ4": "lz4", "LZ4_RAW": "lz4"}
_SAMPLE_ROWS = 2_000


def write_parquet(first: pa.Table, rest: Iterable[pa.Table], out: IO[bytes], like: ParquetFile | None) -> None:
    unstorable = [place for place, field in enumerate(first.schema) if not _parquet_holds(field)]
    first = _simplified(first, unstorable)
    schema, options = first.schema, dict[str, Any]()
    if like:
        options = {
            "compression": _CODECS.get(like.compression() or "", "snappy"),
            "store_decimal_as_integer": like.has_integer_decimals,
            "use_deprecated_int96_timestamps": bool(like.int96_paths) and not like.has_int64_timestamps,
        }
        if like.int96_paths and like.has_int64_timestamps:
            # PyArrow stores all timestamps alike. Spark means instants by INT96, and so it does by these.
            schema = _retyped(schema, partial(_in_utc, like.int96_paths))

    notes = dict(schema.metadata or {})
    notes[ARROW_SCHEMA] = base64.b64encode(_declared(schema, like).serialize().to_pybytes())
    schema = _retyped(schema, _without_views)
    options["use_dictionary"] = _repeating_leaves(schema, first)
    with pq.ParquetWriter(out, schema, data_page_version="1.0", store_schema=False, **options) as writer:
        for table in chain([first], (_simplified(table, unstorable) for table in rest)):
            if len(table):
                writer.write_table(table if table.schema == schema else table.cast(schema))
        writer.add_key_value_metadata(notes)


def _declared(schema: pa.Schema, like: ParquetFile | None) -> pa.Schema:
    """The schema to note in the file: the types that the original noted, for the columns that come from it."""
    if like is None or like.declared is None:
        return schema
    originals = zip(like.schema, like.declared, strict=False)
    declared = {(read.name, str(read.type)): noted for read, noted in originals}
    fields = [declared.get((field.name, str(field.type)), field).with_nullable(field.nullable) for field in schema]
    return pa.schema(fields, schema.metadata)


def _retyped(schema: pa.Schema, retype: Callable[[pa.DataType, str], pa.DataType]) -> pa.Schema:
    """The schema with a new type for each innermost field, given its type and its path in Parquet."""

    def retyped(field: pa.Field, path: str) -> pa.Field:
        type = field.type
        if pa.types.is_struct(type):
            return field.with_type(pa.struct([retyped(child, f"{path}.{child.name}") for child in type]))
        if pa.types.is_map(type):
            key = retyped(type.key_field, f"{path}.key_value.key")
            item = retyped(type.item_field, f"{path}.key_value.value")
            return field.with_type(pa.map_(key, item, type.keys_sorted))
        if pa.types.is_list(type) or pa.types.is_large_list(type):
            list_of = pa.list_ if pa.types.is_list(type) else pa.large_list
            return field.with_type(list_of(retyped(type.value_field, f"{path}.list.element")))
        return field.with_type(retype(type, path))

    return pa.schema([retyped(field, field.name) for field in schema], schema.metadata)


def _in_utc(paths: list[str], type: pa.DataType, path: str) -> pa.DataType:
    return pa.timestamp(type.unit, "UTC") if path in paths and pa.types.is_timestamp(type) else type


def _without_views(type: pa.DataType, path: str) -> pa.DataType:
    """PyArrow fails on a long column of nested views. The file is the same without them."""
    if pa.types.is_string_view(type):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(type) else type


def _leaf_paths(schema: pa.Schema) -> list[str]:
    """Parquet's name for each column that it would store. Raises for a type that it lacks."""
    empty = pa.BufferOutputStream()
    pq.ParquetWriter(empty, schema).close()
    footer = pq.read_metadata(pa.BufferReader(empty.getvalue()))
    return [footer.schema.column(place).path for place in range(footer.num_columns)]


def _parquet_holds(field: pa.Field) -> bool:
    if pa.types.is_dictionary(field.type):
        values = field.type.value_type
        if pa.types.is_nested(values) or isinstance(values, pa.BaseExtensionType):
            # PyArrow accepts the schema, and then fails on the rows.
            return False
    try:
        _leaf_paths(_retyped(pa.schema([field]), _without_views))
    except (pa.ArrowException, OSError):
        return False
    return True


def _simplified(table: pa.Table, places: list[int]) -> pa.Table:
    """The columns at these places in a plainer type, or as text."""
    for place in places:
        field = table.field(place)
        table = table.set_column(place, field.name, to_arrow(to_polars(table.column(place), field)))
    return table


def _repeating_leaves(schema: pa.Schema, table: pa.Table) -> list[str]:
    """Trying a dictionary on values that hardly repeat takes as long as writing them."""
    sample = table.slice(0, _SAMPLE_ROWS)
    varied = {
        field.name
        for field, column in zip(sample.schema, sample.columns, strict=True)
        if pa.types.is_floating(field.type) and pl.Series(column).n_unique() > len(sample) // 2
    }
    return [path for path in _leaf_paths(schema) if path not in varied]
