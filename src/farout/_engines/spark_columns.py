"""A Spark frame's columns as Python can receive them. The originals never leave Spark, so any type is safe."""

from collections.abc import Iterable

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from farout._io.frames.arrow_frame import ArrowFrame
from farout._io.source import NOT_NUMBERS, Source

_SENT_AS_THEY_ARE = (
    types.NumericType,
    types.StringType,
    types.BooleanType,
    types.BinaryType,
    types.DateType,
    types.TimestampType,
    types.TimestampNTZType,
    types.DayTimeIntervalType,
)


def readable(frame: DataFrame, names: Iterable[str]) -> DataFrame:
    """These columns, once each. Those of other types than Arrow surely carries are spelled as text."""
    return frame.select([_readable(frame, name).alias(name) for name in dict.fromkeys(names)])


def _readable(frame: DataFrame, name: str) -> Column:
    type = frame.schema[name].dataType
    if isinstance(type, _SENT_AS_THEY_ARE):
        return sql.col(name)
    text = sql.col(name).cast("string")
    try:
        frame.select(text).schema  # noqa: B018
    except AnalysisException:
        # Spark has no text for it, as for a geometry.
        return sql.when(sql.col(name).isNotNull(), f"({type.simpleString()})")
    return text


def empty_source(frame: DataFrame, names: list[str]) -> Source:
    """A table without rows, which answers every question about the frame's columns under these names."""
    source = ArrowFrame(readable(frame, frame.columns).limit(0).toArrow().rename_columns(names))
    for name, field in zip(source.names, frame.schema.fields, strict=True):
        if not isinstance(field.dataType, _SENT_AS_THEY_ARE):
            source.kinds[name] = NOT_NUMBERS
    return source
