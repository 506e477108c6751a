"""Spotting rows of totals wherever they stand, and statistics under a table."""

from collections.abc import Iterator

import numpy as np

from farout._arrays import Array, Block, Bools, Ints, block_rows, spans
from farout._io.layout import sums
from farout._io.layout.labels import FOOT_ROWS, Candidates, Label
from farout._io.layout.sums import SAMPLE_ROWS, Tolerance
from farout._io.loading.store import Store

_MOST_COLUMNS = 20
# Rows of one kind are totals when this share of them adds up in one column.
_MOST = 0.6
# Past this share of the rows, "Total" is a category like any other.
_MOST_TOTALS = 0.45
# The less else speaks for a total, the more it must cover to rule out chance.
_LEAST_ROWS, _LEAST_UNLABELLED_CELLS = 3, 9


def find_totals(store: Store, rows: int, names: list[str], candidates: Candidates) -> Ints:
    """Which of the first `rows` rows are totals or statistics."""
    if not names or rows < 4:
        return np.empty(0, np.int64)
    search = _Search(store, rows, names[:_MOST_COLUMNS], candidates)
    search.statistics_at_foot()
    search.labelled()
    search.invoice_foot()
    search.unlabelled(candidates.called(Label.EMPTY))
    search.chained()
    search.unlabelled(np.array([search.last]))
    search.unlabelled(np.array([0]))
    found = search.with_statistics(search.totals)
    # What follows the first total of the foot belongs with it, even if it has no numbers.
    found = np.union1d(found, np.arange(found[found >= search.last].min(initial=rows), rows))
    return found if len(found) < rows else np.empty(0, np.int64)


class _Search:
    def __init__(self, store: Store, rows: int, names: list[str], candidates: Candidates) -> None:
        self.store, self.names, self.candidates, self.rows = store, names, candidates, rows
        self.totals: Ints = np.empty(0, np.int64)
        self.statistics = candidates.called(Label.STATISTIC)
        self.doubtful = candidates.called(Label.MAYBE_STATISTIC)
        tail = np.arange(max(rows - FOOT_ROWS, 0), rows)
        numberless = tail[np.isnan(store.take(names, tail)).all(axis=0)]
        # The last row with numbers that is not called a statistic.
        others = np.setdiff1d(tail, np.concatenate([self.statistics, self.doubtful, numberless]))
        self.last = int(others.max(initial=tail[0]))

    def with_statistics(self, rows: Ints) -> Ints:
        """Adds the statistics next to these rows. A "Max" counts only under another statistic."""
        for _ in range(FOOT_ROWS if len(rows) else 0):
            beside = np.intersect1d(self.statistics, np.concatenate([rows - 1, rows + 1]))
            under_statistic = np.intersect1d(rows, np.union1d(self.statistics, self.doubtful)) + 1
            rows = np.unique(np.concatenate([rows, beside, np.intersect1d(self.doubtful, under_statistic)]))
        return rows

    def statistics_at_foot(self) -> None:
        if self.last < _LEAST_ROWS:
            # It is a table of statistics.
            return
        plain, doubtful = self.statistics[self.statistics > self.last], self.doubtful[self.doubtful > self.last]
        # Where it also occurs higher up, "Average" is a category.
        if len(plain) and len(plain) == len(self.statistics):
            # One "Max" above the mean may be a person, but hardly "Min" and "Max".
            self.totals = np.union1d(plain, doubtful) if (doubtful < plain[0]).sum() > 1 else plain
        elif len(doubtful) and len(doubtful) == len(self.doubtful):
            is_count = (self.store.take(self.names, doubtful) == self.last + 1).all(axis=0)
            self.totals = doubtful[is_count]

    def labelled(self) -> None:
        rows = self.candidates.called(Label.WITH_TOTAL, Label.TOTAL)
        if not 0 < len(rows) <= _MOST_TOTALS * self.rows:
            return
        bare = np.isin(rows, self.candidates.called(Label.TOTAL))
        covered, large = self._rows_added_up(rows, sums.LABELLED), self._are_large(rows)
        if len(rows) > 1 and not covered.all():
            roughly = self._rows_added_up(rows, sums.OUT_OF_DATE)
            covered = np.maximum(covered, np.where(large & (roughly >= sums.LEAST_OUT_OF_DATE_ROWS), roughly, 0))
        is_total = np.zeros(len(rows), bool)
        for kind in (own for own in (bare, ~bare) if own.any()):
            columns = _mostly(covered[:, kind] > 0) & (covered[:, kind].sum(axis=1) >= _LEAST_ROWS)
            if columns.any():
                is_total |= kind & (bare | (covered[columns] > 0).any(axis=0) | large[columns].any(axis=0))
        # Anywhere else, a large row called "Total" that does not add up is more likely the oil firm.
        if bare.sum() == 1:
            is_total |= bare & large.any(axis=0) & np.isin(rows, [0, self.last])
        self.totals = np.union1d(self.totals, rows[is_total])

    def invoice_foot(self) -> None:
        """A subtotal, then tax or shipping, then the total of these."""
        rows = self.candidates.called(Label.TOTAL)[-2:]
        if len(rows) < 2 or rows[1] != self.last or rows[1] - rows[0] > FOOT_ROWS:
            return
        block = np.nan_to_num(self.store.read(self.names, int(rows[0]), self.last + 1))
        steps = sums.rounding_steps(block)[:, 0]
        adds_up = sums.LABELLED.allows(block[:, -1], block[:, :-1].sum(axis=1), block.shape[1], steps)
        if (adds_up & self._are_large(rows)[:, 0]).any():
            self.totals = np.union1d(self.totals, np.arange(rows[0], self.last + 1))

    def unlabelled(self, rows: Ints) -> None:
        rows = np.setdiff1d(rows, self.totals)
        if not len(rows):
            return
        # Only rows that stand above the others are worth a pass over the table.
        usual = self._usual(rows, 0.75 if len(rows) > 1 else 1.0)
        if not _mostly(np.abs(self.store.take(self.names, rows[:SAMPLE_ROWS])) > usual).any():
            return
        covered = self._rows_added_up(rows, sums.UNLABELLED)
        adds_up = 2 * (covered > 1).sum(axis=0) > (~np.isnan(self.store.take(self.names, rows))).sum(axis=0)
        if _mostly(adds_up) and covered[:, adds_up].sum() >= _LEAST_UNLABELLED_CELLS:
            self.totals = np.union1d(self.totals, rows[adds_up])

    def chained(self) -> None:
        """Subtotals under any label, which stand under their rows or, seen from the foot, above them."""
        size = min(self.last + 1, SAMPLE_ROWS)
        top, foot = (self.store.read(self.names, start, start + size) for start in (0, self.last + 1 - size))
        for upwards, sample in ((False, top), (True, foot[:, ::-1])):
            sample = np.nan_to_num(sample, posinf=0, neginf=0)
            # Most columns have no first link, which is quick to see.
            links = np.isclose(sample.cumsum(axis=1)[:, 1:-1], sample[:, 2:], rtol=sums.UNLABELLED.most, atol=0)
            for column in np.flatnonzero((links & (sample[:, 2:] != 0)).any(axis=1)):
                step = float(sums.rounding_steps(sample[[column]])[0, 0])
                if _is_no_chance(sums.chain_of_subtotals(sample[column].tolist(), step), size):
                    chain = sums.chain_of_subtotals(self._values(self.names[column], upwards), step)
                    places = np.array([own.place for own in chain])
                    self.totals = np.union1d(self.totals, self.last - places if upwards else places)
                    return

    def _values(self, name: str, upwards: bool) -> Iterator[float]:
        direction = -1 if upwards else 1
        for start, stop in list(spans(0, self.last + 1, block_rows(1)))[::direction]:
            yield from self.store.read([name], start, stop)[0, ::direction].tolist()

    def _are_large(self, rows: Ints) -> Bools:
        return np.abs(self.store.take(self.names, rows)) > 2 * self._usual(rows, 0.95)

    def _usual(self, rows: Ints, share: float) -> Block:
        """For each column, the size that this share of the other rows stays under."""
        # A run of rows, because rows spread over a table on disk would cost a pass over it.
        start = max(min(int(rows[0]) - SAMPLE_ROWS // 2, self.rows - SAMPLE_ROWS), 0)
        others = np.setdiff1d(np.arange(start, min(start + SAMPLE_ROWS, self.rows)), np.union1d(rows, self.totals))
        if not len(others):
            return np.full((len(self.names), 1), np.inf)
        sizes = np.sort(np.nan_to_num(np.abs(self.store.take(self.names, others))), axis=1)
        return sizes[:, [int(share * (len(others) - 1))]]

    def _rows_added_up(self, rows: Ints, tolerance: Tolerance) -> Array:
        left_out = self.with_statistics(np.union1d(rows, self.totals))
        return sums.rows_added_up(self.store, self.names, self.rows, rows, left_out, tolerance)


def _is_no_chance(chain: list[sums.Subtotal], rows: int) -> bool:
    """Whether subtotals, each of several rows, run through the table."""
    if len(chain) < 2 or chain[-1].place < _MOST * rows or chain[-1].rows < _LEAST_UNLABELLED_CELLS:
        return False
    covered = np.diff([own.rows for own in chain], prepend=0)
    # Doses of 5, 10, 15 and 30 add up too, but to the same each time.
    vary = len({own.value for own in chain}) > min(len(chain) / 2, 10)
    return vary and bool(_mostly(covered[covered > 0] >= _LEAST_ROWS))


def _mostly(cells: Bools) -> Bools:
    return cells.mean(axis=-1) >= _MOST
