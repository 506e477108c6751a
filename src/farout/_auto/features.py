"""The two scales on which a column may be related to others.

Feature c is column c, and feature width + c is its log where it has one. Both are centred and scaled.
"""

from dataclasses import dataclass, replace

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints
from farout._stats.data import present
from farout._stats.ordered import at_ranks
from farout._stats.scaling import Scaling, robust_scaling


@dataclass(frozen=True)
class Features:
    # What is added before taking each column's log; NaN for a column that has none.
    shift: Floats
    # -1 for a column of negative values.
    sign: Floats
    scaling: Scaling

    @classmethod
    def of(cls, ordered: Block) -> "Features":
        count = present(ordered)
        low, high = at_ranks(ordered, (count - 1)[:, None] * np.array([0.0, 1.0])).T
        sign = np.where(high <= 0, -1.0, 1.0)
        smallest = np.where(ordered * sign[:, None] > 0, np.abs(ordered), np.inf).min(axis=1)
        one_sign = ((low >= 0) | (high <= 0)) & (smallest < np.inf)
        shift = np.where(one_sign, np.where((low == 0) | (high == 0), smallest, 0), np.nan)
        unscaled = cls(shift, sign, Scaling(np.empty(0), np.empty(0)))
        both = np.arange(2 * len(ordered))
        return replace(unscaled, scaling=robust_scaling(unscaled._logged(ordered[both % len(ordered)], both)))

    @property
    def width(self) -> int:
        return len(self.shift)

    def __call__(self, block: Block, wanted: Ints) -> Block:
        return self.convert(block[wanted % self.width], wanted)

    def convert(self, values: Block, features: Ints) -> Block:
        """Each line of values to its feature's scale, in place."""
        return self.scaling[features](self._logged(values, features), out=values)

    def _logged(self, values: Block, features: Ints) -> Block:
        logged = self.is_log(features)
        columns = features[logged] % self.width
        sign, shift = self.sign[columns, None], self.shift[columns, None]
        # A value of the wrong sign gets the lowest log there is.
        values[logged] = sign * np.log(np.maximum(sign * values[logged] + shift, 1e-300))
        return values

    def is_log(self, features: Ints) -> Bools:
        return (features >= self.width) & ~np.isnan(self.shift[features % self.width])

    def slopes(self, values: Block, features: Ints) -> Block:
        """How much each line's feature changes, at these values of it, for one unit of its column."""
        slopes, logged = np.ones_like(values), self.is_log(features)
        scale, centre = self.scaling.scale[features, None], self.scaling.centre[features, None]
        logs = values[logged] * scale[logged] + centre[logged]
        slopes[logged] = np.exp(-self.sign[features[logged] % self.width, None] * logs)
        return slopes / scale

    def restore(self, values: Floats, features: Ints) -> Floats:
        """Back to the data's own units. `features` broadcasts against `values`."""
        plain = values * self.scaling.scale[features] + self.scaling.centre[features]
        columns = features % self.width
        sign = self.sign[columns]
        return np.where(self.is_log(features), sign * (np.exp(sign * plain) - self.shift[columns]), plain)
