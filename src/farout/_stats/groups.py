"""Statistics of every group at once. Groups are numbered from 0, and may be of any size."""

from typing import NamedTuple

import numpy as np

from farout._arrays import Floats, Ints, stable_order


class Grouped(NamedTuple):
    """The values that are not missing, sorted within their groups."""

    values: Floats
    # The rows in the order of group and value; where each group starts in that order; and its size.
    order: Ints
    starts: Ints
    sizes: Ints

    @classmethod
    def of(cls, values: Floats, groups: Ints, amount: int) -> "Grouped":
        order = np.argsort(values)[: np.count_nonzero(values == values)]
        own = groups[order]
        sizes = np.bincount(own, minlength=amount)
        return cls(values, order[stable_order(own)], np.cumsum(sizes) - sizes, sizes)

    def rows_at(self, ranks: Ints) -> Ints:
        """For each group, the row with this rank in it. An empty group gives an arbitrary row."""
        return self.order.take(self.starts + ranks, mode="clip") if len(self.order) else np.zeros_like(ranks)

    def at(self, ranks: Ints) -> Floats:
        return np.where(self.sizes > 0, self.values[self.rows_at(ranks)], np.nan)

    def medians(self) -> Floats:
        return self.at((self.sizes - 1) // 2) / 2 + self.at(self.sizes // 2) / 2


def group_means(values: Floats, groups: Ints, amount: int) -> Floats:
    """Of values that are all known. An empty group gives 0."""
    return np.bincount(groups, values, amount) / np.maximum(np.bincount(groups, minlength=amount), 1)
