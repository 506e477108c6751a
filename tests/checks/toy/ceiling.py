"""A whole detector in one file, as a contributor would add it to `farout/_checks`."""

from dataclasses import dataclass

import numpy as np

from farout._checks.base import Check, Method
from farout._checks.options import option
from farout._findings.findings import Findings, Judged, Kind
from farout._layouts import saves


@dataclass(frozen=True, kw_only=True)
class UnderCeiling(Check):
    tops: np.ndarray

    def judge(self, batch):
        block = batch.numbers(self.judges)
        column, row = np.nonzero(block > self.tops[:, None])
        value, top = block[column, row], self.tops[column]
        return Judged(Findings.of_cells(row, column, Kind.COLUMN, value, top, top, value / top))

    def explain(self, batch, findings):
        return findings, np.full(len(findings), "through the ceiling", object)


@dataclass(frozen=True)
class Ceiling(Method):
    name = "ceiling"
    head_room: float = option(10.0, float, "how many medians are too many")

    def fit(self, training):
        medians = np.median(training.data.sample(1_000), axis=1)
        return [UnderCeiling(judges=training.schema.checked, tops=self.head_room * medians)]


saves(UnderCeiling, "ceiling", {"tops": np.ndarray})
