"""Which files of a folder make up its table, in what order, and what their paths and schemas say together."""

import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pyarrow as pa

from farout._errors import FaroutError
from farout._io.columnar import first_line
from farout._io.columnar.metadata import with_extent_unknown
from farout._io.columnar.parquet import ParquetFile
from farout._io.formats import format_of

# These keep removed rows in old files, and only their logs tell which files are live.
_LOGS = {"Delta Lake": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})$"


def parquet_paths(folder: Path, name: str) -> list[Path]:
    paths = [path for path in folder.rglob("*") if path.is_file() and format_of(path) == "parquet"]
    # Spark and others keep their own business under such names.
    paths = [path for path in paths if not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)]
    if not paths:
        raise FaroutError(f"{name} is a folder with no .parquet file in it. Name a file.")
    for parent in {parent for path in paths for parent in path.parents}:
        for system, log in _LOGS.items():
            if any(parent.glob(log)):
                raise FaroutError(
                    f"{name} holds files of a table in {system}, which may include rows that were removed. "
                    "Load the table with its own library and pass the frame, or export it as plain Parquet."
                )
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    """part.2 comes before part.10."""
    texts_and_digits = re.split(r"([0-9]+)", path.as_posix())
    return [int(run) if place % 2 else run for place, run in enumerate(texts_and_digits)], path


def partition_keys(folder: Path, name: str, paths: list[Path], own_columns: list[str]) -> list[pl.Series]:
    """A column for each key=value in the paths, with a cell for each file. A column of the files themselves wins."""
    found = []
    for path in paths:
        pairs = [part.split("=", 1) for part in path.parent.relative_to(folder).parts if "=" in part]
        found.append({unquote(key): unquote(value) for key, value in pairs if unquote(key) not in own_columns})
        if found[-1].keys() != found[0].keys():
            raise FaroutError(
                f"{name}: {paths[0].relative_to(folder)} and {path.relative_to(folder)} are not partitioned by the "
                "same keys. Name a folder that holds one table."
            )
    keys = [pl.Series(key, [own[key] for own in found]).replace(_NO_VALUE, None) for key in found[0]]
    return [key.cast(pl.Int64) if key.str.contains(_WHOLE_NUMBER).all() else key for key in keys]


def common_schema(folder: Path, name: str, files: list[ParquetFile]) -> pa.Schema:
    """The files may order their columns differently, and a column without values need not have a type."""
    schema = files[0].schema
    for file in files[1:]:
        if file.schema == schema:
            continue
        try:
            if lone := set(schema.names) ^ set(file.schema.names):
                raise ValueError(f"only one has a column {min(lone)!r}")
            schema = pa.unify_schemas([schema, file.schema])
        except (pa.ArrowException, ValueError) as error:
            raise FaroutError(
                f"{name}: {file.path.relative_to(folder)} differs from the files before it ({first_line(error)}). "
                "Scan the files one by one, or give them the same columns."
            ) from None
    return with_extent_unknown(schema) if len(files) > 1 else schema
