"""The scale on which a series is about as noisy at every level: as it is, its root or its log."""

from dataclasses import dataclass

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._stats.running import middle, running_median


@dataclass(frozen=True)
class Scale:
    # 1, 0.5, or 0 for a log.
    power: float
    # Below this size a log runs straight through zero, so that an outage has one.
    knee: float

    @classmethod
    def of(cls, values: Floats) -> "Scale":
        """By how the steps between rows grow from the lowest third of the levels to the highest."""
        level, steps = running_median(values, 2), np.abs(np.diff(values))
        level, third = (level[1:] + level[:-1]) / 2, len(steps) // 3
        order = np.argpartition(level, [third, len(steps) - third])
        thirds = order[:third], order[-third:]
        low, high = (middle(level[own]) for own in thirds)
        if np.count_nonzero(values < 0) > tuning.SIGN_TRIM * len(values) or high <= tuning.LEAST_LEVEL_RATIO * low:
            return cls(1.0, 1.0)
        quiet, loud = (np.mean(np.minimum(steps[own], np.quantile(steps[own], 0.9))) for own in thirds)
        growth = np.log(loud / quiet) / np.log(high / low) if low > 0 else 0.5
        power = 0.0 if growth > tuning.LOG_GROWTH else 0.5 if growth > tuning.ROOT_GROWTH else 1.0
        return cls(power, tuning.LOG_KNEE * low if low > 0 else 1.0)

    def __call__(self, values: Floats) -> Floats:
        return np.sign(values) * np.abs(values) ** self.power if self.power else np.arcsinh(values / self.knee)

    def restore(self, values: Floats) -> Floats:
        return np.sign(values) * np.abs(values) ** (1 / self.power) if self.power else np.sinh(values) * self.knee
