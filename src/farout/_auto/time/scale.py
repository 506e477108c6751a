"""The scale on which a series is about as noisy at every level: as it is, its root or its log."""

from dataclasses import dataclass

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._stats.running import quantile


@dataclass(frozen=True)
class Scale:
    # 1, 0.5, or 0 for a log.
    power: float
    # Below this size a log runs straight through zero, so that an outage has one.
    knee: float

    @classmethod
    def candidates(cls, values: Floats, resolution: float) -> list["Scale"]:
        """The plain scale first. Only a series of one sign has the others."""
        if np.count_nonzero(values < 0) > tuning.SIGN_TRIM * len(values):
            return [cls(1.0, 1.0)]
        knee = max(tuning.LOG_KNEE * quantile(values, 0.2), tuning.KNEE_STEPS * resolution)
        return [cls(1.0, 1.0), cls(0.5, knee), cls(0.0, knee)]

    def log_stretch(self, values: Floats) -> float:
        """The mean log of how much it stretches a small step, which makes residuals on two scales comparable."""
        if not self.power:
            return float(-np.log(1 + (values / self.knee) ** 2).mean() / 2 - np.log(self.knee))
        # The root's slope has no bound at zero.
        return float(
            np.log(self.power * np.maximum(np.abs(values), self.knee / tuning.KNEE_STEPS) ** (self.power - 1)).mean()
        )

    def __call__(self, values: Floats) -> Floats:
        return np.sign(values) * np.abs(values) ** self.power if self.power else np.arcsinh(values / self.knee)

    def restore(self, values: Floats) -> Floats:
        return np.sign(values) * np.abs(values) ** (1 / self.power) if self.power else np.sinh(values) * self.knee
