"""Arrow files (Feather) and Arrow streams."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa

from farout._io.columnar import piece_rows
from farout._io.columnar.stored import Reader, StoredFile
from farout._io.scratch import Scratch

_FILE_SIGNATURE = b"ARROW1\0\0"
_CODEC_SIGNATURES = {b"\x04\x22\x4d\x18": "lz4", b"\x28\xb5\x2f\xfd": "zstd"}


class IpcFile(StoredFile):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.schema = self._open().schema
        self.cells_in_row = len(self.schema)
        # Rows can be counted only by reading a column.
        file = self._open(pa.ipc.IpcReadOptions(included_fields=[0]))
        try:
            self.group_rows = [file.get_batch(group).num_rows for group in range(file.num_record_batches)]
        except pa.ArrowInvalid as error:
            # With older pandas loaded, PyArrow rebuilds a sound file's categories of intervals in the wrong shape.
            value_types = (getattr(field.type, "value_type", field.type) for field in self.schema)
            if any(isinstance(type, pa.ExtensionType) for type in value_types):
                raise pa.ArrowNotImplementedError(str(error)) from None
            raise

    def _open(self, options: pa.ipc.IpcReadOptions | None = None) -> pa.RecordBatchFileReader:
        return pa.ipc.open_file(pa.memory_map(str(self.path)), options=options)

    def reader(self, groups: range) -> Reader:
        file = self._open()
        table = pa.Table.from_batches([file.get_batch(group) for group in groups], self.schema)
        return lambda name: _checked(table if name is None else table.select(self.schema.get_all_field_indices(name)))

    def batches(self, group: int, rows: int) -> Iterator[pa.RecordBatch]:
        yield from self.reader(range(group, group + 1))(None).to_batches(rows)


def _checked(table: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
    """The reader trusts a file's offsets, and following a damaged one would crash the process."""
    table.validate()
    for column in table.columns:
        # These have no offsets, and a full check would refuse odd values, such as a date that is not at midnight.
        if not (pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type)):
            column.validate(full=True)
    return table


def temporary_file(table: pa.Table, scratch: Scratch) -> IpcFile:
    path = scratch.path()
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write_table(table.unify_dictionaries())
    return IpcFile(path)


def is_stream(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_FILE_SIGNATURE)) != _FILE_SIGNATURE


def stream_as_files(path: Path, scratch: Scratch) -> list[IpcFile]:
    """A stream can be read only from its start, so it is copied to files of about one piece each."""
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_stream(file)
        files, held, held_rows = [], [], 0
        for batch in reader:
            held.append(_checked(batch))
            held_rows += len(batch)
            if held_rows >= piece_rows(batch.num_columns):
                files.append(temporary_file(pa.Table.from_batches(held), scratch))
                held, held_rows = [], 0
        return [*files, temporary_file(pa.Table.from_batches(held, reader.schema), scratch)]


def _compression_of(path: Path) -> str | None:
    """PyArrow does not tell, but a compressed buffer starts with its length and then its codec's signature."""
    with pa.memory_map(str(path)) as file:
        file.seek(0 if is_stream(path) else len(_FILE_SIGNATURE))
        try:
            bodies = (message.body for message in pa.ipc.MessageReader.open_stream(file))
            first = next((body for body in bodies if body is not None and body.size >= 12), None)
        except (pa.ArrowException, OSError):
            # Some writers do not frame a file's first message as a stream's.
            return None
        return None if first is None else _CODEC_SIGNATURES.get(first[8:12].to_pybytes())


def write_ipc(first: pa.Table, rest: Iterable[pa.Table], out: IO[bytes], like: Path | None) -> None:
    stream, compression = (is_stream(like), _compression_of(like)) if like else (False, None)
    tables: Iterable[pa.Table] = chain([first], rest)
    if not stream and any(_has_categories(field.type) for field in first.schema):
        tables = _with_shared_categories(tables)
    new_writer = pa.ipc.new_stream if stream else pa.ipc.new_file
    with new_writer(out, first.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        for table in tables:
            writer.write_table(table)


def _has_categories(type: pa.DataType) -> bool:
    children = (type.field(place).type for place in range(type.num_fields))
    return pa.types.is_dictionary(type) or any(map(_has_categories, children))


def _with_shared_categories(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """A file has one list of categories for each column, which is known only after the last table."""
    scratch, paths = Scratch(), []
    # No rows, and every category so far.
    categories: list[pa.Table] = []
    for table in tables:
        categories = [pa.concat_tables([*categories, table]).unify_dictionaries().slice(0, 0)]
        paths.append(scratch.path())
        with pa.ipc.new_stream(str(paths[-1]), table.schema) as writer:
            writer.write_table(table)
    for path in paths:
        table = pa.ipc.open_stream(pa.memory_map(str(path))).read_all()
        yield pa.concat_tables([*categories, table]).unify_dictionaries()
