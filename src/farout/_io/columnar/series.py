"""Any Arrow column as a Polars series, for reading. What Polars cannot hold is spelled as text."""

from functools import cache
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow import types

from farout._io.source import NOT_NUMBERS, NUMBER, TEXT, is_period, kind_of, periods_as_text, spell

_POLARS_DECIMAL_DIGITS = 38
_PLAIN = (types.is_null, types.is_boolean, types.is_integer, types.is_floating, types.is_date, types.is_time)
_TEXT = (types.is_string, types.is_large_string, types.is_string_view)
_BYTES = (types.is_binary, types.is_large_binary, types.is_binary_view, types.is_fixed_size_binary)
_NESTED = (types.is_list, types.is_large_list, types.is_fixed_size_list, types.is_struct, types.is_map)


def is_text(type: pa.DataType) -> bool:
    return any(test(type) for test in _TEXT)


def extension_of(field: pa.Field) -> tuple[str, bytes]:
    """The name and parameters of a field's extension type, whether or not its library has been imported."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    if isinstance(field.type, pa.BaseExtensionType):
        return field.type.extension_name, b""
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode(errors="replace")
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def kind_of_field(field: pa.Field) -> str:
    if extension_of(field)[0]:
        return NOT_NUMBERS
    if types.is_dictionary(field.type):
        # Categories are labels, even when they are numbers.
        values = kind_of_field(pa.field("", field.type.value_type))
        return TEXT if values == NUMBER else values
    if types.is_timestamp(field.type):
        return kind_of(pl.Datetime())
    if _polars_holds(field.type):
        return kind_of(polars_type(field))
    if types.is_decimal(field.type):
        return NUMBER if _fits_polars_decimal(field.type) else "decimals too long to check"
    return NOT_NUMBERS


def polars_type(field: pa.Field) -> pl.DataType:
    return to_polars(pa.nulls(0, field.type), field).dtype


def to_polars(column: pa.Array | pa.ChunkedArray, field: pa.Field | None = None) -> pl.Series:
    """Pass the column's field if there is one: it may name an extension type that PyArrow does not know."""
    if isinstance(column, pa.Array):
        column = pa.chunked_array([column])
    extension, parameters = extension_of(pa.field("", column.type) if field is None else field)
    try:
        if is_period(extension):
            return periods_as_text(pl.Series(_storage(column)), parameters)
        if extension == "arrow.uuid":
            digits = pl.Series(_storage(column)).bin.encode("hex")
            return digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
        if extension == "arrow.bool8":
            return pl.Series(_storage(column)) != 0
        simple = _simplified(column)
        if _polars_holds(simple.type):
            if is_text(simple.type):
                # Parquet readers let invalid UTF-8 through, and Polars trusts what it is given.
                simple.validate(full=True)
            return pl.Series(simple)
    except (pa.ArrowException, pl.exceptions.PolarsError, ValueError, KeyError):
        pass  # Some value is beyond Polars, such as seconds that overflow as milliseconds.
    return pl.Series([spell(_python_value(cell)) for cell in column], dtype=pl.String)


def _storage(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not isinstance(column.type, pa.BaseExtensionType):
        return column
    return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)


def _simplified(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values, in a type that Polars is more likely to have."""
    type = column.type
    if isinstance(type, pa.BaseExtensionType):
        return _simplified(_storage(column))
    if types.is_dictionary(type) and not is_text(type.value_type):
        return _simplified(pa.chunked_array([chunk.dictionary_decode() for chunk in column.chunks], type.value_type))
    if types.is_run_end_encoded(type):
        import pyarrow.compute

        return _simplified(pyarrow.compute.run_end_decode(column))
    if types.is_decimal(type) and _fits_polars_decimal(type):
        return column.cast(pa.decimal128(type.precision, type.scale))
    if types.is_timestamp(type):
        zone = type.tz if _polars_knows_zone(type.tz) else "UTC"
        return column.cast(pa.timestamp("ms" if type.unit == "s" else type.unit, zone))
    if types.is_duration(type) and type.unit == "s":
        return column.cast(pa.duration("ms"))
    return column


def _fits_polars_decimal(type: pa.DataType) -> bool:
    return bool(0 <= type.scale <= type.precision <= _POLARS_DECIMAL_DIGITS)


@cache
def _polars_knows_zone(zone: str | None) -> bool:
    """Polars has named zones and whole hours, but no offset such as +05:30."""
    try:
        pl.Series(pa.nulls(0, pa.timestamp("us", zone)))
    except pl.exceptions.PolarsError:
        return False
    return True


def _polars_holds(type: pa.DataType) -> bool:
    # Trying and catching would not do: Polars panics on some types, and prints that it did.
    if any(test(type) for test in _NESTED):
        children = [type.field(place) for place in range(type.num_fields)]
        names = {child.name for child in children}
        return len(names) == len(children) > 0 and all(_polars_holds(child.type) for child in children)
    if types.is_dictionary(type):
        return is_text(type.value_type)
    if types.is_decimal(type):
        return types.is_decimal128(type) and _fits_polars_decimal(type)
    if types.is_timestamp(type):
        return _polars_knows_zone(type.tz)
    return types.is_duration(type) or any(test(type) for test in (*_PLAIN, *_TEXT, *_BYTES))


def _python_value(cell: pa.Scalar) -> Any:
    try:
        value = cell.as_py()
    except UnicodeDecodeError as error:
        return error.object.decode(errors="replace")
    except (pa.ArrowException, OverflowError, ValueError, KeyError):
        # Python cannot hold it either, but Arrow can print it.
        return " ".join(pa.repeat(cell, 1).to_string().split()).removeprefix("[ ").removesuffix(" ]")
    if isinstance(value, pa.MonthDayNano):
        return {"months": value.months, "days": value.days, "nanoseconds": value.nanoseconds}
    return value
