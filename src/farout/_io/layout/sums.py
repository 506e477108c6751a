"""Whether rows are the sums of other rows, given that all may be rounded."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from farout._arrays import Array, Block, Bools, Ints, block_rows, spans
from farout._io.loading.store import Store

SAMPLE_ROWS = 1_000
_MOST_DECIMALS = 6
# A total of subtotals covers at most this many.
_MOST_SUBTOTALS = 100


class Tolerance(NamedTuple):
    """How far a total may miss its sum, as shares of it. Between the two, the rounding of the rows decides."""

    least: float
    most: float

    def allows(self, total: Array | float, exact: Array | float, rows: Array | int, step: Array | float) -> Bools:
        # Three standard deviations of the summed rounding errors, each uniform within half a step.
        rounding = 3 * step * np.sqrt((rows + 1) / 12)
        size = np.abs(total)
        return (np.abs(total - exact) <= np.clip(rounding, self.least * size, self.most * size)) & (size > 0)


LABELLED = Tolerance(1e-3, 1e-2)
UNLABELLED = Tolerance(1e-5, 2e-3)
# A total typed in before some of its rows were corrected.
OUT_OF_DATE = Tolerance(0.1, 0.1)
LEAST_OUT_OF_DATE_ROWS = 6


def rounding_steps(block: Block) -> Block:
    """The last decimal place that each column shows, such as 0.01. Shape (columns, 1)."""
    steps = np.zeros((len(block), 1))
    for decimals in range(_MOST_DECIMALS, -1, -1):
        steps[np.isclose(block, block.round(decimals), rtol=1e-12, atol=0, equal_nan=True).all(axis=1)] = 0.1**decimals
    return steps


def rows_added_up(store: Store, names: list[str], stop: int, rows: Ints, left_out: Ints, tolerance: Tolerance) -> Array:
    """For each cell of these rows, how many rows just above or below it is the sum of, if any."""
    values, steps = store.take(names, rows), rounding_steps(store.read(names, 0, min(stop, SAMPLE_ROWS)))
    running = _running_sums(store, names, stop, rows, left_out)
    here, end = np.arange(1, len(rows) + 1), len(rows) + 1
    # From one of the last few such rows or from the top; to one of the next few or to the foot; or everything.
    stretches = [(np.maximum(here - step, 0), here) for step in (1, 2, 3, end)]
    stretches += [(here, np.minimum(here + step, end)) for step in (1, 2, 3, end)]
    stretches.append((np.zeros_like(here), np.full_like(here, end)))
    covered = np.zeros(values.shape)
    for first, last in stretches:
        sums = running[:, last] - running[:, first]
        covered = np.maximum(covered, np.where(tolerance.allows(values, sums[:-1], sums[-1], steps), sums[-1], 0))
    return covered


def _running_sums(store: Store, names: list[str], stop: int, rows: Ints, left_out: Ints) -> Block:
    """Each column's sum over the ordinary rows, and last their count: at the top, at these rows and at the foot."""
    so_far = np.zeros((len(names) + 1, 1))
    found = [so_far]
    for start, end in spans(0, stop, block_rows(len(names))):
        block = np.vstack([np.nan_to_num(store.read(names, start, end), posinf=0, neginf=0), np.ones(end - start)])
        block[:, _within(left_out, start, end)] = 0
        running = so_far + block.cumsum(axis=1)
        found.append(running[:, _within(rows, start, end)])
        so_far = running[:, -1:]
    return np.hstack([*found, so_far])


def _within(rows: Ints, start: int, stop: int) -> Ints:
    return rows[np.searchsorted(rows, start) : np.searchsorted(rows, stop)] - start


class Subtotal(NamedTuple):
    place: int
    value: float
    # The sum and the count of all the ordinary values before it, zeros aside.
    running: float
    rows: int


def chain_of_subtotals(values: Iterable[float], step: float) -> list[Subtotal]:
    """The values that are the sum of those since the last such value, and the totals that directly follow them."""
    chain, running, rows = [Subtotal(-1, 0.0, 0.0, 0)], 0.0, 0
    for place, value in enumerate(values):
        if not 0 < abs(value) < np.inf:
            continue
        for start in chain[-_MOST_SUBTOTALS:] if rows == chain[-1].rows else chain[-1:]:
            exact, covered = running - start.running, rows - start.rows
            # Once a chain is established, one subtotal that is out of date must not break it.
            is_established = len(chain) > 2 and start is chain[-1] and covered >= LEAST_OUT_OF_DATE_ROWS
            tolerance = OUT_OF_DATE if is_established else UNLABELLED
            # A quick test before the exact one. Two equal values do not start a chain.
            is_near = abs(value - exact) <= tolerance.most * abs(value)
            if is_near and rows > 1 and tolerance.allows(value, exact, covered, step):
                chain.append(Subtotal(place, value, running, rows))
                break
        else:
            running, rows = running + value, rows + 1
    return chain[1:]
