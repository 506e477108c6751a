"""Running totals, such as a meter's. They never go down, and what counts is how far they move."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._stats.running import middle, runs_of


class Meter(NamedTuple):
    # The usual rise in one step of time, where it rises at all, and the most that passes.
    usual: float
    most: float

    @classmethod
    def of(cls, times: Floats, values: Floats, step: float) -> "Meter | None":
        """None for a series that is no running total."""
        changes = np.diff(values)
        rises, falls = np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)
        if rises < tuning.LEAST_RISES or falls > max(tuning.METER_FALLS * rises, 1):
            return None
        rates = np.sort(_rates(times, values, step)[changes > 0])
        # Each fall may have a rise that only makes up for it.
        high = rates[-1 - falls - max(int(tuning.EVENT_SHARE * rises), 2)]
        return cls(middle(rates), float(high * (tuning.METER_JUMP + tuning.SERIES_DOUBT / rises)))

    def in_step(self, values: Floats, is_odd: Bools) -> Bools:
        """Where use is uneven, the odd readings that keep their place between the sound ones. They only show use."""
        found = np.zeros(len(values), bool)
        if self.most > tuning.UNEVEN_METER * self.usual:
            for start, stop in zip(*runs_of(is_odd), strict=True):
                found[start:stop] = (np.diff(values[max(start - 1, 0) : stop + 1]) >= 0).all()
        return found

    def backward(self, values: Floats, implied: Floats, is_odd: Bools) -> Bools:
        """The single readings without which it would not run backwards."""
        rows, found = np.flatnonzero(~is_odd), np.zeros(len(values), bool)
        kept = np.concatenate([[-np.inf], values[rows], [-np.inf]])
        for at in np.flatnonzero(np.diff(values[rows]) < -self.usual).tolist():
            before, high, low, after = kept[at : at + 4]
            suspects = [row for row, fits in ((rows[at], before <= low), (rows[at + 1], high <= after)) if fits]
            if suspects:
                found[max(suspects, key=lambda row: abs(values[row] - implied[row]))] = True
        return found

    def leaps(self, times: Floats, values: Floats, step: float, is_odd: Bools) -> Floats:
        """For the first reading after each jump or fall that lasts, by how much it moved. Otherwise 0."""
        rows, moves = np.flatnonzero(~is_odd), np.zeros(len(values))
        changes = np.diff(values[rows])
        far = (changes < -self.usual) | (_rates(times[rows], values[rows], step) > self.most)
        moves[rows[1:][far]] = changes[far]
        return moves


def _rates(times: Floats, values: Floats, step: float) -> Floats:
    return np.diff(values) / np.maximum(np.diff(times) / step, 1)


def between_sound_readings(expected: Floats, values: Floats, is_odd: Bools) -> Floats:
    """So that a mended meter never runs backwards."""
    sound, odd = np.flatnonzero(~is_odd), np.flatnonzero(is_odd)
    around, following = np.concatenate([[-np.inf], values[sound], [np.inf]]), np.searchsorted(sound, odd)
    low, high = around[following], around[following + 1]
    kept = expected.copy()
    kept[odd] = np.where(low <= high, expected[odd].clip(low, high), low)
    for gap in np.unique(following[1:][following[1:] == following[:-1]]).tolist():
        kept[odd[following == gap]] = np.sort(kept[odd[following == gap]])
    return kept
