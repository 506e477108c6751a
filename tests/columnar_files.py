"""Writing, cleaning and reading Parquet and Arrow files."""

import pyarrow as pa
import pyarrow.parquet as pq

import farout

NUMBERS = [5, 6, 7, 8, 9, 10, 6, 7, 100]
CAPPED = [*NUMBERS[:-1], 13]


def read(path):
    if path.suffix == ".parquet":
        return pq.ParquetFile(path).read()
    opener = pa.ipc.open_file if path.read_bytes().startswith(b"ARROW1") else pa.ipc.open_stream
    return opener(path.read_bytes()).read_all()


def write(table, path, rows=None):
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=rows)
    else:
        with (pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file)(path, table.schema) as writer:
            writer.write_table(table, rows)
    return path


def cleaned(source, action, suffix=None, **options):
    out = source.with_name(f"out-{action}{suffix or source.suffix}")
    farout.scan(source, "iqr", **options).clean(action, out, overwrite=True)
    return out
