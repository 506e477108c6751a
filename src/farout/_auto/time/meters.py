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
    # Its latest reading when it was fitted, and the time of that.
    last: float
    last_time: float

    @classmethod
    def of(cls, times: Floats, values: Floats, step: float) -> "Meter | None":
        """None for a series that is no running total."""
        changes = np.diff(values)
        rises, falls = np.count_nonzero(changes > 0), np.flatnonzero(changes < 0)
        if rises < tuning.LEAST_RISES or len(falls) > max(tuning.METER_FALLS * rises, 1):
            return None
        # An index that declines for a while is no meter, nor is a total that starts anew each day or year.
        starts, stops = runs_of(changes < 0)
        waits = np.diff(times[falls])
        if (stops - starts > 2).any() or (len(waits) > 1 and np.mean(np.abs(waits / middle(waits) - 1) < 0.1) > 0.7):
            return None
        rates = np.sort(_rates(times, values, step)[changes > 0])
        # Each fall may have a rise that only makes up for it.
        high = rates[-1 - len(falls) - max(int(tuning.EVENT_SHARE * rises), 2)]
        last = len(values) - 3 + int(np.argsort(values[-3:], kind="stable")[1])
        most = high * (tuning.METER_JUMP + tuning.SERIES_DOUBT / rises)
        return cls(middle(rates), float(most), float(values[last]), float(times[last]))

    @property
    def is_steady(self) -> bool:
        """Only then is a reading odd for being off the line through its neighbours."""
        return self.most < tuning.UNEVEN_METER * self.usual

    def read(self, times: Floats, values: Floats, step: float) -> tuple[Bools, Floats]:
        """The readings out of order. And for the first after each jump or fall that lasts, how far it moved."""
        # A later table goes on from the last reading that was fitted.
        if is_later := int(times[0] > self.last_time):
            times, values = np.append(self.last_time, times), np.append(self.last, values)
        is_odd, jumps = np.zeros(len(values), bool), np.pad(self._jumps(times, values, step), 1)
        for fall in (np.flatnonzero(np.diff(values) < -self.usual) + 1).tolist():
            if not is_odd[fall - 1 : fall + 1].any():
                is_odd[_out_of_order(values, jumps, fall, is_later)] = True
        # Nobody can tell yet whether a jump in the last row lasts.
        is_odd[-1] |= len(values) > 1 and jumps[-2] and not is_odd[-2]
        is_odd[0] |= len(values) > 2 and jumps[1] and not is_odd[1] and not is_later
        rows, leap = np.flatnonzero(~is_odd), np.zeros(len(values))
        changes = np.diff(values[rows])
        leap[rows[1:]] = np.where((changes < -self.usual) | self._jumps(times[rows], values[rows], step), changes, 0)
        return is_odd[is_later:], leap[is_later:]

    def _jumps(self, times: Floats, values: Floats, step: float) -> Bools:
        """From each row to the next. What keeps growing may rise ever faster, so the rises nearby count too."""
        rates = _rates(times, values, step)
        is_jump = rates > self.most
        for at in np.flatnonzero(is_jump).tolist():
            nearby = np.sort(rates[max(at - tuning.RUN_HALVES[0], 0) : at + tuning.RUN_HALVES[0]])[:-1]
            is_jump[at] = len(nearby) < 2 or rates[at] > tuning.METER_JUMP * nearby[-2]
        return is_jump

    def mended(self, times: Floats, values: Floats, step: float, is_odd: Bools) -> tuple[Floats, Floats, Floats]:
        """With the odd readings in line with the sound ones, and the sound reading before and after each row."""
        known = np.array([times[~is_odd], values[~is_odd]])
        if times[0] > self.last_time or not known.size:
            known = np.insert(known, 0, [self.last_time, self.last], axis=1)
        beyond = (times - times.clip(known[0, 0], known[0, -1])) / step * self.usual
        expected = np.where(is_odd, np.interp(times, *known) + beyond, values)
        before, after = (np.searchsorted(known[0], times, side) + shift for side, shift in (("left", -1), ("right", 0)))  # type: ignore[call-overload]
        before, after = known[1].take(before, mode="clip"), known[1].take(after, mode="clip")
        return expected, np.minimum(before, expected), np.maximum(after, expected)


def _rates(times: Floats, values: Floats, step: float) -> Floats:
    return np.diff(values) / np.maximum(np.diff(times) / step, 1)


def _out_of_order(values: Floats, jumps: Bools, fall: int, first: int) -> slice:
    """The fewest rows without which there would be no fall: high ones before it, or low ones from it on.

    They must be few, or else have a jump at their other end. `jumps` tells of one before each row.
    """
    before, after = values[max(fall - tuning.LONGEST_RUN, 0) : fall][::-1], values[fall : fall + tuning.LONGEST_RUN]
    start = fall - int(np.append(before <= values[fall], True).argmax())
    stop = fall + int(np.append(after >= values[fall - 1], True).argmax())
    high, low = slice(start, fall), slice(fall, stop)
    options = [
        (fall - start, values[start - 1] - values[start] if start else 0, high, jumps[start] if start else False),
        (stop - fall, values[stop - 1] - values[stop] if stop < len(values) else 0, low, jumps[stop]),
    ]
    # Of two as short, the one with the larger step at its other end is the wrong one.
    for length, _, rows, has_jump in sorted(options, key=lambda own: own[:2]):
        if rows.start >= first and (has_jump or length <= tuning.FEW_READINGS):
            return rows
    return slice(0)
