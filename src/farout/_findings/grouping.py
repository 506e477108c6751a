"""Findings that share a cause, which the screen shows as one."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Array, Ints


class Alike(NamedTuple):
    """The worst few groups of findings."""

    # The record of each group's worst finding.
    records: pl.DataFrame
    # For each group, the ascending lines of its findings, or their rows where there are no lines.
    places: list[Ints]
    # How many findings were sorted into groups. If there are more, a group may be larger than it shows.
    seen: int
    # How many there were to choose from.
    among: int


def by_cause(records: pl.DataFrame, causes: Array | None) -> list[Ints]:
    """The places of the records that share a column and a cause, or else a value and a reason."""
    groups = defaultdict(list)
    for place, (kind, column, *cell) in enumerate(records.select("kind", "column", "value", "text", "reason").rows()):
        cause = None if causes is None else causes[place]
        # A whole row has no cell that another could share.
        groups[place if kind == "row" else (column, cause or tuple(cell))].append(place)
    return [np.array(places) for places in groups.values()]
