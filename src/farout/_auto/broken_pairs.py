"""Which cell of a row is wrong, when the row breaks rules that each tie two columns together."""

from collections import Counter
from collections.abc import Mapping, Sequence


def most_involved(pairs: Sequence[tuple[int, int]], suspicion: Mapping[int, float]) -> int:
    """The column in most of the broken pairs. Of several, the most suspect, and then the first."""
    broken = Counter(column for pair in {frozenset(pair) for pair in pairs} for column in pair)
    return max(sorted(broken), key=lambda column: (broken[column], suspicion.get(column, 0.0)))
