"""Writing Polars frames, a run of rows at a time, in the format that a file name asks for."""

import base64
import gzip
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import IO, cast

import polars as pl

from farout.errors import FaroutError
from farout.tables.output import Target, defused
from farout.tables.scratch import Scratch
from farout.tables.sheet_writer import write_sheet
from farout.tables.source import as_text

_SUFFIXES = {
    "csv": [".csv"],
    "tsv": [".tsv", ".tab"],
    "xlsx": [".xlsx", ".xlsm"],
    "jsonl": [".jsonl", ".ndjson"],
    "parquet": [".parquet", ".pq"],
    "arrow": [".arrow", ".feather", ".ipc"],
}
_UNWRITTEN = (".xls", ".ods", ".json", ".html", ".xml", ".zip", ".bz2", ".xz", ".zst")
_ARROW_SCHEMA = "ARROW:schema"


def is_gzip(target: Target) -> bool:
    return str(target).lower().endswith(".gz")


def _suffix(target: Target) -> str:
    return Path(str(target).lower().removesuffix(".gz")).suffix


def format_of(target: Target) -> str | None:
    suffix = _suffix(target)
    return next((format for format, own in _SUFFIXES.items() if suffix in own), None)


def output_format(target: Target, default: str, source_name: str = "") -> str:
    if (suffix := _suffix(target)) in _UNWRITTEN and not source_name.endswith(suffix):
        raise FaroutError(f"farout does not write {suffix} tables. Use .csv, .tsv, .xlsx, .parquet, .arrow or .jsonl.")
    return format_of(target) or default


@contextmanager
def opened(path: Path, compressed: bool) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if not compressed:
            yield file
            return
        with gzip.GzipFile("", "wb", 4, file, mtime=0) as packer:
            yield cast(IO[bytes], packer)


def spilled(frames: Iterable[pl.DataFrame], scratch: Scratch) -> pl.LazyFrame:
    paths = []
    for frame in frames:
        paths.append(scratch.path())
        frame.write_ipc(paths[-1])
    return pl.scan_ipc(paths, glob=False)


def write_frames(
    frames: Iterable[pl.DataFrame], out: IO[bytes], format: str, metadata: dict[str, str] | None = None
) -> None:
    """There is at least one frame, and all have the same schema."""
    if format == "xlsx":
        write_sheet(map(_flat, frames), out)
    elif format == "parquet" and metadata and "pandas" in metadata and find_spec("pyarrow"):
        _write_for_pandas(frames, out, metadata)
    elif format in ("parquet", "arrow"):
        scratch = Scratch()
        whole = spilled(frames, scratch)
        notes = {key: value for key, value in (metadata or {}).items() if key != _ARROW_SCHEMA}
        if format == "parquet":
            whole.sink_parquet(out, metadata=notes or None)
        else:
            whole.sink_ipc(out)
    else:
        for place, frame in enumerate(frames):
            if format == "jsonl":
                # JSON has no infinity, and null would lose it.
                spelled = [
                    as_text(c) for c in frame if c.dtype == pl.Binary or (c.dtype.is_float() and c.is_infinite().any())
                ]
                out.write(frame.with_columns(spelled).write_ndjson().encode())
            else:
                text = _flat(frame).write_csv(separator="\t" if format == "tsv" else ",", include_header=not place)
                out.write(text.encode())


def write_records(frames: Iterator[pl.DataFrame], draft: Path, target: Target) -> None:
    """Write findings or changes to `draft`, in the format that `target` asks for."""
    format = output_format(target, "csv")
    with opened(draft, is_gzip(target)) as out:
        write_frames(map(defused, frames) if format in ("csv", "tsv") else frames, out, format)


def _write_for_pandas(frames: Iterable[pl.DataFrame], out: IO[bytes], metadata: dict[str, str]) -> None:
    """pandas finds its index and its ordered categories in the Arrow schema, which only PyArrow lets us set."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def arrow(frame: pl.DataFrame) -> pa.Table:
        return frame.to_arrow(compat_level=pl.CompatLevel.oldest())

    stored, rest = metadata.get(_ARROW_SCHEMA), iter(frames)
    known = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))) if stored else []
    fields, first = {field.name: field.with_nullable(True) for field in known}, next(rest)
    schema = pa.schema([fields.get(own.name, own) for own in arrow(first[:0]).schema], {"pandas": metadata["pandas"]})
    # Trying a dictionary on values that hardly repeat takes as long as writing them.
    varied = first[:2_000].select(pl.selectors.float().n_unique() > min(len(first), 2_000) // 2)
    repeating = list(set(first.columns) - {column.name for column in varied if column.item()})
    with pq.ParquetWriter(out, schema, use_dictionary=repeating) as writer:
        for frame in chain([first], rest):
            writer.write_table(arrow(frame).cast(schema))


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        as_text(c) for c in frame if c.dtype.is_nested() or c.dtype in (pl.Binary, pl.Duration, pl.Object)
    )
