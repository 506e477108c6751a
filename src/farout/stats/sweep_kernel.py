"""The inner loop of a sweep over a long column. It tests 64 values at a time, so that only hits cost a branch."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from farout.arrays import Array
from farout.stats.jit import kernel, summing_kernel

_WORD = 64
# The room that an output needs past its last hit.
SLACK = 4


def _comparison(operator: str, of_size: bool = False) -> Any:
    """A function of (values, start, limit) whose bit i says how values[start + i] compares. NaN gives 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, start, limit = arguments
        vector = ir.VectorType(ir.DoubleType(), _WORD)
        first = builder.gep(context.make_array(signature.args[0])(context, builder, values).data, [start])
        word = builder.load(builder.bitcast(first, vector.as_pointer()), align=1)
        if of_size:
            integers = ir.VectorType(ir.IntType(64), _WORD)
            word = builder.and_(builder.bitcast(word, integers), ir.Constant(integers, [2**63 - 1] * _WORD))
            word = builder.bitcast(word, vector)
        limits = builder.insert_element(ir.Constant(vector, None), limit, ir.IntType(32)(0))
        limits = builder.shuffle_vector(limits, limits, ir.Constant(ir.VectorType(ir.IntType(32), _WORD), None))
        return builder.bitcast(builder.fcmp_ordered(operator, word, limits), ir.IntType(_WORD))

    return intrinsic(lambda _, values, start, limit: (types.uint64(values, types.intp, types.float64), generate))


_below, _at_most, _above, _smaller = _comparison("<"), _comparison("<="), _comparison(">"), _comparison("<", True)
_count: Any = intrinsic(lambda _, bits: (types.int64(bits), lambda _, builder, __, given: builder.ctpop(given[0])))
_first: Any = trailing_zeros


@summing_kernel
def _sums(values: Array, start: int, amount: int, centre: float) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(amount):
        value = values[np.uint64(start + i)]
        apart = value - centre if abs(value) < np.inf else 0.0
        total += apart
        squares += apart * apart
    return total, squares


@kernel
def _collect(word: Array, hits: Any, found: int, values: Array, rows: Array | None, first_row: int) -> None:
    """Several at a time, hit or not: a branch on each would be mispredicted, and later hits overwrite the excess."""
    while found + SLACK <= len(values):
        for i in range(SLACK):
            place = _first(hits) & np.uint64(_WORD - 1)
            values[np.uint64(found + i)] = word[place]
            if rows is not None:
                rows[np.uint64(found + i)] = np.uint64(first_row) + place
            hits &= hits - np.uint64(1)
        if not hits:
            break
        found += SLACK


@kernel
def sweep_column(
    values: Array,
    first_row: int,
    centre: float,
    edges: Array,
    tied: Array,
    watched: Array,
    counts: Array,
    collected: Array,
    rows: Array,
) -> tuple[int, float, float, int]:
    """Fill the arrays of `long_columns.Swept`. `collected` has a row for each bracket, then one for the noted values.

    There must be at least 64 values.
    Returns the count and sums of the finite values and the count of the noted ones, which goes on past a full array.
    """
    finite = noted = 0
    total = squares = 0.0
    for start in range(0, len(values), _WORD):
        # The last word overlaps the one before it.
        at = min(start, len(values) - _WORD)
        fresh = ~np.uint64(0) << np.uint64(start - at)
        usable = _smaller(values, at, np.inf) & fresh
        finite += _count(usable)
        if centre == centre:
            more = _sums(values, start, _WORD, centre) if at == start else _sums(values, start, _count(fresh), centre)
            total, squares = total + more[0], squares + more[1]
        for k in range(len(edges)):
            to_low = _at_most(values, at, edges[k, 0]) & usable
            hits = _below(values, at, edges[k, 1]) & usable & ~to_low
            found = counts[k, 2] - counts[k, 1]
            counts[k, 0] += _count(_below(values, at, edges[k, 0]) & usable if tied[k] else to_low)
            counts[k, 1] += _count(to_low)
            counts[k, 2] += _count(to_low | hits)
            counts[k, 3] += _count(_at_most(values, at, edges[k, 1]) & usable if tied[k] else to_low | hits)
            _collect(values[at:], hits, found, collected[k], None, 0)
        if len(watched):
            hits = (_below(values, at, watched[0]) | _above(values, at, watched[1])) & fresh
            _collect(values[at:], hits, noted, collected[len(edges)], rows, first_row + at)
            noted += _count(hits)
    return finite, total, squares, noted
