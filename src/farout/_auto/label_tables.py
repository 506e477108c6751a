"""What a check has worked out for each label of a table, kept from one batch to the next."""

from collections.abc import Callable, Hashable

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
