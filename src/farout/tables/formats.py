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
from farout.tables.output import Target
from farout.tables.scratch import Scratch
from farout.tables.source import as_text

_BY_SUFFIX = {
    **{".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx", ".jsonl": "jsonl"},
    **{
        ".ndjson": "jsonl",
        ".parquet": "parquet",
        ".pq": "parquet",
        ".arrow": "arrow",
        ".feather": "arrow",
        ".ipc": "arrow",
    },
}
_ARROW_SCHEMA = "ARROW:schema"
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767


def is_gzip(target: Target) -> bool:
    return str(target).lower().endswith(".gz")


def format_of(target: Target) -> str | None:
    return _BY_SUFFIX.get(Path(str(target).lower().removesuffix(".gz")).suffix)


def output_format(target: Target, default: str, source_name: str = "") -> str:
    suffix = Path(str(target).lower().removesuffix(".gz")).suffix
    if suffix in (".xls", ".ods", ".json", ".html", ".xml", ".zip", ".bz2", ".xz", ".zst") and not source_name.endswith(
        suffix
    ):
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
        _write_sheet(frames, out)
    elif format == "parquet" and metadata and "pandas" in metadata and find_spec("pyarrow"):
        _write_for_pandas(frames, out, metadata)
    elif format in ("parquet", "arrow"):
        scratch = Scratch()
        whole = spilled(frames, scratch)
        notes = {key: value for key, value in (metadata or {}).items() if key != _ARROW_SCHEMA}
        if format == "parquet":
            whole.sink_parquet(out, compression="snappy", metadata=notes or None)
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


def _write_sheet(frames: Iterable[pl.DataFrame], out: IO[bytes]) -> None:
    import xlsxwriter

    scratch = Scratch()
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "constant_memory": True,
        "tmpdir": scratch.folder,
    }
    book = xlsxwriter.Workbook(path := scratch.path(), options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
    sheet, line = book.add_worksheet(), 0
    # Left to itself, the writer takes "{=...}" for a formula whatever the options say.
    sheet.add_write_handler(str, lambda own, *arguments: own.write_string(*arguments))
    sheet.add_write_handler(
        float, lambda own, row, column, v, *_: None if v - v == 0 else own.write_string(row, column, str(v))
    )
    for frame in frames:
        frame = _flat(frame).with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)).fill_nan(None)
        frame = frame.with_columns(as_text(column) for column in frame if _beyond_a_sheet(column))
        longest = frame.select(pl.selectors.string().str.len_chars().max().fill_null(0)).to_numpy().max(initial=0)
        if line + len(frame) >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS or longest > _SHEET_CELL:
            raise FaroutError(
                "The table has more rows, columns or text in a cell than a sheet holds. Write CSV or Parquet."
            )
        for row in [frame.columns] * (not line) + frame.rows():
            sheet.write_row(line, 0, row)
            line += 1
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    out.write(path.read_bytes())


def _beyond_a_sheet(column: pl.Series) -> bool:
    """A sheet keeps 15 digits, no time zone and no date before 1901."""
    if column.dtype.is_integer() or column.dtype.is_decimal():
        return bool((column.cast(pl.Float64).abs() >= 1e15).any())
    dated = column.dtype in (pl.Date, pl.Datetime)
    return dated and bool(getattr(column.dtype, "time_zone", None) or (column.dt.year() <= 1900).any())
