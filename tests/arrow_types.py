"""A column of every Arrow type."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pyarrow as pa


def every_type(numbers):
    """By name, an array with a cell for each of these numbers, which are from 0 to 100 or None."""

    def column(cell, type):
        return pa.array([None if n is None else cell(n) for n in numbers], type)

    filled = [n or 0 for n in numbers]
    places = pa.array(range(len(numbers)), pa.int32())
    words, whole = column(lambda n: f"word {n} of the column", pa.string()), column(int, pa.int64())
    views = column(lambda n: f"word {n} of the column", pa.string_view())
    sides = pa.array([n % 2 for n in filled], pa.int8())
    levels = pa.array(["lo", "mid", "hi", "unused"])
    codes = column(lambda n: 2 - n % 3, pa.int8())
    columns = {
        "null": pa.nulls(len(numbers)),
        "bool": column(lambda n: n > 50, pa.bool_()),
        "float16": pa.array(np.array(filled, np.float16) / 4),
        "float32": column(lambda n: n / 3, pa.float32()),
        "float64": column(lambda n: n / 3, pa.float64()),
        "uint64": column(lambda n: 2**64 - 1 - n, pa.uint64()),
        "int8": column(int, pa.int8()),
        "decimal128": column(lambda n: Decimal(n) / 4, pa.decimal128(20, 2)),
        "decimal256": column(lambda n: Decimal(10**50 + n), pa.decimal256(60, 2)),
        "date32": column(lambda n: dt.date(9999, 1, 1) + dt.timedelta(n), pa.date32()),
        "date64": column(lambda n: dt.date(2000, 1, 1) + dt.timedelta(n), pa.date64()),
        "far date": column(lambda n: 2**31 - 1 - n, pa.date32()),
        "time32": column(int, pa.time32("ms")),
        "time64": column(int, pa.time64("ns")),
        "seconds": column(int, pa.timestamp("s")),
        "nanoseconds": column(lambda n: 10**18 + n, pa.timestamp("ns", "Europe/Paris")),
        "offset": column(lambda n: 10**15 + n, pa.timestamp("us", "+05:30")),
        "unknown zone": column(int, pa.timestamp("ms", "Mars/Olympus")),
        "far timestamp": column(lambda n: 2**63 - 1 - n, pa.timestamp("us")),
        "duration": column(int, pa.duration("ns")),
        "long duration": column(lambda n: 2**62 + n, pa.duration("s")),
        "interval": column(lambda n: (n, 1, 2), pa.month_day_nano_interval()),
        "string": words,
        "large_string": words.cast(pa.large_string()),
        "string_view": views,
        "binary": column(lambda n: bytes([255, n]), pa.binary()),
        "large_binary": column(lambda n: bytes([255, n]), pa.large_binary()),
        "binary_view": column(lambda n: bytes([255, n]), pa.binary_view()),
        "fixed_binary": column(lambda n: bytes([255, n]), pa.binary(2)),
        "list": column(lambda n: [n, None], pa.list_(pa.int32())),
        "large_list": column(lambda n: [n], pa.large_list(pa.int32())),
        "fixed_list": pa.array([[n, 1] for n in filled], pa.list_(pa.int32(), 2)),
        "list_view": column(lambda n: [n], pa.list_view(pa.int32())),
        "large_list_view": column(lambda n: [n], pa.large_list_view(pa.int32())),
        "list of views": column(lambda n: [str(n)], pa.list_(pa.string_view())),
        "list of bytes": column(lambda n: [bytes([255, n])], pa.list_(pa.binary())),
        "list of offsets": column(lambda n: [n], pa.list_(pa.timestamp("us", "+05:30"))),
        "list of far dates": column(lambda n: [2**31 - 1 - n], pa.list_(pa.date32())),
        "struct": pa.StructArray.from_arrays([whole, words], ["n", "word"]),
        "struct of views": pa.StructArray.from_arrays([views], ["word"]),
        "map": column(lambda n: [("key", n)], pa.map_(pa.string(), pa.int32())),
        "map by number": column(lambda n: [(n, "word")], pa.map_(pa.int32(), pa.string())),
        "ordered": pa.DictionaryArray.from_arrays(codes, levels, ordered=True),
        "dictionary of numbers": pa.DictionaryArray.from_arrays(codes, pa.array([30, 10, 20, 40])),
        "run_end": pa.RunEndEncodedArray.from_arrays(pa.array(range(1, len(numbers) + 1), pa.int32()), words),
        "sparse_union": pa.UnionArray.from_sparse(sides, [whole, words]),
        "dense_union": pa.UnionArray.from_dense(sides, places, [whole, words]),
        "uuid": pa.ExtensionArray.from_storage(pa.uuid(), column(lambda n: bytes([n] * 16), pa.binary(16))),
        "bool8": pa.ExtensionArray.from_storage(pa.bool8(), column(lambda n: n % 2, pa.int8())),
        "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([[[n, 1], [2, 3]] for n in filled])),
    }
    for name in ("decimal32", "decimal64"):
        if hasattr(pa, name):
            columns[name] = column(lambda n: Decimal(n) / 4, getattr(pa, name)(8, 2))
    return columns
