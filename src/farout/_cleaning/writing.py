"""Carrying a treatment out on a whole table: the new table or file, and the log of its changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Block, Ints, block_rows, spans
from farout._cleaning.planning import Treatment
from farout._engines.base import Engine
from farout._io import writing
from farout._io.formats import write_records
from farout._io.loading.loader import OWN_COLUMNS
from farout._io.output.staging import Target, staged
from farout._io.source import Changes
from farout._io.table import Table


@dataclass(frozen=True)
class Cleaning:
    table: Table
    engine: Engine
    treatment: Treatment

    def _rows(self, start: int, stop: int, with_cells: bool = True) -> tuple[Block, Ints]:
        rows, judge = np.arange(start, stop), self.treatment.judge
        return self.engine.take(judge.keys if with_cells or judge.findings is None else [], rows), rows

    def _plan(self, start: int, stop: int) -> Changes:
        if start == stop and self.treatment.action != "flag":
            return Changes()
        changes = self.treatment.changes(*self._rows(start, stop, self.treatment.reads_cells))
        return self.table.changes_from_zero(changes)

    def log(self) -> Iterator[pl.DataFrame]:
        table, judge = self.table, self.treatment.judge
        for start, stop in spans(0, table.rows, 16 * block_rows(len(judge.keys))):
            block, rows = self._rows(start, stop)
            frame = table.from_zero(self.treatment.log(block, judge.find(block, rows), start), "old", "new")
            yield table.with_ids(frame.insert_column(1, table.lines(frame["row"].to_numpy())))

    def run(
        self, output: Target | None, log: Target | None, inputs: list[Target | None], *, overwrite: bool, idle: bool
    ) -> Any:
        """The new table, or None after writing it to `output`. If `idle`, it is known that nothing changes."""
        targets, cleaned = [target for target in (output, log) if target is not None], None
        with staged(targets, inputs, overwrite) as drafts:
            if output is None:
                cleaned = writing.edited(self.table, self._plan)
            else:
                added = OWN_COLUMNS if self.treatment.action == "flag" else []
                writing.write(self.table, drafts[0], output, None if idle else self._plan, added)
            if log is not None:
                write_records(self.log(), drafts[-1], log)
        return cleaned
