"""Writing Polars frames, a run of rows at a time, in the format that a file name asks for."""

import gzip
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from farout._errors import FaroutError
from farout._io.columnar import COLUMNAR_FORMATS
from farout._io.output.defusing import defused
from farout._io.output.staging import Target
from farout._io.scratch import Scratch
from farout._io.source import DELIMITED_FORMATS, as_text, has_far_dates

_SUFFIXES = {
    "csv": [".csv"],
    "tsv": [".tsv", ".tab"],
    "xlsx": [".xlsx", ".xlsm"],
    "jsonl": [".jsonl", ".ndjson"],
    "parquet": [".parquet", ".pq"],
    "arrow": [".arrow", ".feather", ".ipc"],
}
_UNWRITTEN = (".xls", ".ods", ".json", ".html", ".xml", ".zip", ".bz2", ".xz", ".zst")
_PLAIN_TEXT = ("", ".txt", ".log")


def is_gzip(target: Target) -> bool:
    return str(target).lower().endswith(".gz")


def suffix_of(target: Target) -> str:
    return Path(str(target).lower().removesuffix(".gz")).suffix


def format_of(target: Target) -> str | None:
    suffix = suffix_of(target)
    return next((format for format, own in _SUFFIXES.items() if suffix in own), None)


def output_format(target: Target, default: str | None, source_name: str = "") -> str:
    """An ending that names no format gets the `default`, and is refused without one."""
    suffix, format = suffix_of(target), format_of(target) or default
    if format is None or (suffix in _UNWRITTEN and not source_name.endswith(suffix)):
        raise FaroutError(f"farout does not write {suffix} tables. Use .csv, .tsv, .xlsx, .parquet, .arrow or .jsonl.")
    return format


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
        from farout._io.workbook.new_sheet import write_sheet

        write_sheet((_spelled(frame, _csv_holds) for frame in frames), out)
    elif format in COLUMNAR_FORMATS:
        scratch = Scratch()
        whole = spilled((_spelled(frame, _arrow_holds) for frame in frames), scratch)
        if format == "parquet":
            whole.sink_parquet(out, metadata=metadata or None)
        else:
            whole.sink_ipc(out)
    elif format == "jsonl":
        for frame in frames:
            out.write(_spelled(frame, _json_holds).write_ndjson().encode())
    else:
        separator = "\t" if format == "tsv" else ","
        for place, frame in enumerate(frames):
            out.write(_spelled(frame, _csv_holds).write_csv(separator=separator, include_header=place == 0).encode())


def write_records(frames: Iterator[pl.DataFrame], draft: Path, target: Target) -> None:
    """Write findings or changes to `draft`, in the format that `target` asks for."""
    format = output_format(target, "csv" if suffix_of(target) in _PLAIN_TEXT else None)
    with opened(draft, is_gzip(target)) as out:
        write_frames(map(defused, frames) if format in DELIMITED_FORMATS else frames, out, format)


def _spelled(frame: pl.DataFrame, holds: Callable[[pl.Series], bool]) -> pl.DataFrame:
    """The frame, with text in place of each column that a format's writer would refuse or round."""
    return frame.with_columns(as_text(column) for column in frame if not holds(column))


def _arrow_holds(column: pl.Series) -> bool:
    return column.dtype != pl.Object


def _csv_holds(column: pl.Series) -> bool:
    dtype = column.dtype
    if dtype.is_nested() or isinstance(dtype, pl.Binary | pl.Duration | pl.Object | pl.BaseExtension):
        return False
    return not has_far_dates(column)


def _json_holds(column: pl.Series) -> bool:
    if isinstance(column.dtype, pl.List | pl.Array):
        return _json_holds(column.explode())
    if isinstance(column.dtype, pl.Struct):
        return all(map(_json_holds, column.struct.unnest()))
    if isinstance(column.dtype, pl.Map):
        return column.dtype.key == pl.String and _json_holds(column.map.entries())
    if column.dtype.is_float():
        # JSON has no infinity, and null would lose it.
        return not column.is_infinite().any()
    # Polars would write a time of day without its fraction of a second.
    return column.dtype != pl.Time and _csv_holds(column)
