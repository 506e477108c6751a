"""What a check has worked out for each label of a table, kept from one batch to the next."""

from collections.abc import Callable, Hashable

import numpy as np

from farout._arrays import Array
from farout._batch import Labels


class LabelTables:
    """Every batch of a table has the same list of names, so each label needs looking up only once."""

    def __init__(self) -> None:
        self._tables: dict[Hashable, tuple[list[str], Array]] = {}

    def of_rows(self, key: Hashable, labels: Labels, make: Callable[[list[str]], Array]) -> Array:
        """For each row, the entry of its label in the table that `make` gives for the names."""
        known = self._tables.get(key)
        if known is None or known[0] is not labels.names:
            known = self._tables[key] = labels.names, make(labels.names)
        return known[1][labels.codes]


def places_among(known: list[str], names: list[str]) -> Array:
    """Each name's place among the known labels, or NaN."""
    places = {label: place for place, label in enumerate(known)}
    return np.array([places.get(name, np.nan) for name in names], np.float64)
