"""The few smallest or middle values across some arrays, place by place. A sorting network does it in whole arrays."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from farout._arrays import Floats


def ranked(arrays: Sequence[Floats], ranks: tuple[int, ...]) -> list[Floats]:
    """As `np.sort(arrays, axis=0)[ranks]` for known values, and several times faster where the arrays are few."""
    wires = list(arrays)
    for low, high, needs_low, needs_high in _steps(len(wires), ranks):
        first, second = wires[low], wires[high]
        if needs_low:
            wires[low] = np.minimum(first, second)
        if needs_high:
            wires[high] = np.maximum(first, second)
    return [wires[rank] for rank in ranks]


@cache
def _steps(amount: int, ranks: tuple[int, ...]) -> list[tuple[int, int, bool, bool]]:
    """Only the comparisons that the wanted ranks depend on."""
    steps, needed = [], set(ranks)
    for low, high in reversed(list(_comparisons(amount))):
        if low in needed or high in needed:
            steps.append((low, high, low in needed, high in needed))
            needed |= {low, high}
    return steps[::-1]


def _comparisons(amount: int) -> Iterator[tuple[int, int]]:
    """Batcher's odd-even merge sort: sorted runs of 1, 2, 4... are merged in pairs."""
    run = 1
    while run < amount:
        distance = run
        while distance:
            for start in range(distance % run, amount - distance, 2 * distance):
                for low in range(start, min(start + distance, amount - distance)):
                    if low // (2 * run) == (low + distance) // (2 * run):
                        yield low, low + distance
            distance //= 2
        run *= 2
