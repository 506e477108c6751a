"""What pandas, Spark and GeoParquet note in a schema's metadata, and keeping those notes true."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa

_PANDAS, _SPARK, _GEO = b"pandas", b"org.apache.spark.sql.parquet.row.metadata", b"geo"
_SPARK_TYPES = {"bool": "boolean", "double": "double", "int64": "long"}
_UNNAMED_INDEX = "__index_level_0__"


def _notes(schema: pa.Schema, key: bytes) -> dict[str, Any]:
    """Notes that are no JSON object are passed on, but not used."""
    try:
        notes = json.loads((schema.metadata or {}).get(key, b"{}"))
    except ValueError:
        return {}
    return notes if isinstance(notes, dict) else {}


def _with_notes(schema: pa.Schema, key: bytes, notes: dict[str, Any]) -> pa.Schema:
    return schema.with_metadata(schema.metadata | {key: json.dumps(notes).encode()})


def _listed(notes: dict[str, Any], key: str) -> list[Any]:
    return notes[key] if isinstance(notes.get(key), list) else []


def index_columns(schema: pa.Schema) -> set[str]:
    """The columns that hold a pandas index."""
    noted = {level for level in _listed(_notes(schema, _PANDAS), "index_columns") if isinstance(level, str)}
    return noted | {name for name in schema.names if name.startswith("__index_level_")}


@dataclass(frozen=True)
class RangeIndex:
    """A pandas index such as 1990, 1991..., which is stored as its ends and so is voided by a dropped row."""

    name: Any
    column: str
    labels: range

    @classmethod
    def of(cls, schema: pa.Schema, rows: int) -> "RangeIndex | None":
        """None if there is none, or it only counts the rows."""
        match _listed(_notes(schema, _PANDAS), "index_columns"):
            case [{"name": name, "start": int(start), "stop": int(stop), "step": int(step)}] if step:
                labels = range(start, stop, step)
            case _:
                return None
        if labels != range(start, start + rows * step, step) or (name is None and labels == range(rows)):
            return None
        free = isinstance(name, str) and name and name not in schema.names
        return cls(name, name if free else _UNNAMED_INDEX, labels)

    def series(self, first_row: int, rows: int) -> pl.Series:
        own = self.labels[first_row : first_row + rows]
        return pl.int_range(own.start, own.stop, own.step, eager=True)

    def stored_in(self, table: pa.Table, first_row: int) -> pa.Table:
        """The table with its labels in a column, as pandas stores any other index."""
        notes = _notes(table.schema, _PANDAS)
        types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        notes["index_columns"] = [self.column]
        notes["columns"] = [*_listed(notes, "columns"), {"name": self.name, "field_name": self.column, **types}]
        table = table.replace_schema_metadata(_with_notes(table.schema, _PANDAS, notes).metadata)
        return table.append_column(self.column, self.series(first_row, len(table)).to_arrow())


def with_added_columns_noted(schema: pa.Schema, added: list[str]) -> pa.Schema:
    """Spark reads only the columns that its own notes list."""
    notes = _notes(schema, _SPARK)
    if not added or not _listed(notes, "fields"):
        return schema
    for name in added:
        type = _SPARK_TYPES.get(str(schema.field(name).type), "string")
        notes["fields"].append({"name": name, "type": type, "nullable": True, "metadata": {}})
    return _with_notes(schema, _SPARK, notes)


def with_extent_unknown(schema: pa.Schema) -> pa.Schema:
    """The extent and the shapes that GeoParquet notes for one file are not those of its whole folder."""
    notes = _notes(schema, _GEO)
    if not isinstance(notes.get("columns"), dict):
        return schema
    for column in notes["columns"].values():
        if isinstance(column, dict):
            column.pop("bbox", None)
            column["geometry_types"] = []
    return _with_notes(schema, _GEO, notes)
