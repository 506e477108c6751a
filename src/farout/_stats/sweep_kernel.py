"""The inner loops of a sweep over a long column.

The column is read from memory once, in chunks that stay in the first-level cache while each simple loop goes over them.
No loop over a whole chunk branches on a value, because the processor could not predict which way.
"""

import numpy as np

from farout._arrays import Array
from farout._stats.jit import inlined, kernel, summing

_CHUNK = 512
# This many one-byte marks can be tested at once, as a 64-bit word.
_WORD = 8


@summing
def _sums(chunk: Array, centre: float) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(len(chunk)):
        apart = chunk[i] - centre if abs(chunk[i]) < np.inf else 0.0
        total += apart
        squares += apart * apart
    return total, squares


@inlined
def _count_finite(chunk: Array) -> int:
    finite = 0
    for i in range(len(chunk)):
        finite += abs(chunk[i]) < np.inf
    return finite


@inlined
def _count_equal(chunk: Array, edge: float) -> int:
    equal = 0
    if abs(edge) < np.inf:
        for i in range(len(chunk)):
            equal += chunk[i] == edge
    return equal


@inlined
def _mark_inside(chunk: Array, low: float, high: float, marks: Array) -> int:
    """Mark the values strictly inside a bracket, and count the finite ones at or below it."""
    to_low = 0
    for i in range(len(chunk)):
        value = chunk[i]
        to_low += (value <= low) & (abs(value) < np.inf)
        marks[i] = (value > low) & (value < high)
    return to_low


@inlined
def _list_marked(marks: Array, words: Array, marked_words: Array, places: Array) -> int:
    """Fill `places` with those of the marks, and return how many there are. Marks are rare, so most words are 0.

    Each candidate is written to the end of its list, and the list grows to keep it only if it is marked.
    Unsigned indices spare Numba a test for negative ones.
    """
    word_count = 0
    for word in range(len(words)):
        marked_words[np.uint64(word_count)] = word
        word_count += words[word] != 0
    amount = 0
    for i in range(word_count):
        for offset in range(_WORD):
            place = marked_words[i] * _WORD + offset
            places[np.uint64(amount)] = place
            amount += marks[np.uint64(place)] != 0
    return amount


@kernel
def sweep_column(
    values: Array, centre: float, edges: Array, tied: Array, counts: Array, collected: Array
) -> tuple[int, float, float]:
    """Fill the arrays of `long_columns.Swept`, and return the count and sums of the finite values.

    `collected` has a row for each bracket. Counts go on past a full row.
    """
    marks = np.empty(_CHUNK, np.uint8)
    words = marks.view(np.uint64)
    marked_words, places = np.empty(len(words), np.uint32), np.empty(_CHUNK, np.uint32)
    room = collected.shape[1]
    finite = 0
    total = squares = 0.0
    for start in range(0, len(values), _CHUNK):
        chunk = values[start : start + _CHUNK]
        marks[len(chunk) :] = 0
        finite += _count_finite(chunk)
        if not np.isnan(centre):
            chunk_total, chunk_squares = _sums(chunk, centre)
            total, squares = total + chunk_total, squares + chunk_squares
        for bracket in range(len(edges)):
            low, high = edges[bracket, 0], edges[bracket, 1]
            to_low = _mark_inside(chunk, low, high, marks)
            inside = _list_marked(marks, words, marked_words, places)
            held = counts[bracket, 2] - counts[bracket, 1]
            for i in range(min(inside, room - held)):
                collected[bracket, held + i] = chunk[places[i]]
            at_low = _count_equal(chunk, low) if tied[bracket] else 0
            at_high = _count_equal(chunk, high) if tied[bracket] and high > low else 0
            counts[bracket, 0] += to_low - at_low
            counts[bracket, 1] += to_low
            counts[bracket, 2] += to_low + inside
            counts[bracket, 3] += to_low + inside + at_high
    return finite, total, squares
