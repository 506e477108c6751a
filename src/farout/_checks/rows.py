"""A detector and its cut-off: the fitted form of every method that judges whole rows."""

from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from farout._arrays import Array, Block, Floats, Ints
from farout._checks.base import ColumnRule, Fit
from farout._findings.findings import NO_FINDINGS, Findings, Verdict
from farout._stats.data import finite
from farout._stats.ellipsoid import Ellipsoid
from farout._stats.ensemble import Ensemble
from farout._stats.forest import Forest
from farout._stats.neighbours import Neighbours
from farout._wording import exact

Detector: TypeAlias = Ellipsoid | Forest | Neighbours | Ensemble


_NAMED_COLUMNS = 3


@dataclass
class RowFit(Fit):
    detector: Detector
    cut_off: float
    median: Floats
    # How far below and above its median a cell becomes gross, shape (2, columns). Only for scores that saturate.
    reach: Floats | None = None
    notes: list[str] = field(default_factory=list)

    def _grossness(self, block: Block) -> Block:
        """Over 1 in the cells that flag a row whatever the detector says."""
        if self.reach is None:
            return np.where(np.isinf(block), np.inf, 0.0)
        centred = block - self.median[:, None]
        ratio = np.maximum(centred / self.reach[1, :, None], -centred / self.reach[0, :, None])
        return np.where(np.isinf(block), np.inf, np.where(ratio > 1, ratio, 0.0))

    def may_be_gross(self, block: Block) -> bool:
        if self.reach is None:
            return bool(np.isinf(block).any())
        low, high = np.fmin.reduce(block, axis=1) - self.median, np.fmax.reduce(block, axis=1) - self.median
        return bool(((low <= -self.reach[0]) | (high >= self.reach[1])).any())

    def scores(self, block: Block) -> Floats:
        if not self.may_be_gross(block):
            return self.detector.score(block)
        scores, gross = self.detector.score(finite(block)), self._grossness(block).max(axis=0)
        # Above every score that a forest can give, and still rising with the distance.
        return np.where(gross > 1, np.maximum(scores, 1 + np.log(np.maximum(gross, 1))), scores)

    def verdict(self, scores: Floats) -> Verdict:
        rows = np.flatnonzero(scores > min(self.cut_off, np.finfo(np.float64).max))
        return Verdict(scores, Findings.of_rows(rows, scores[rows]) if rows.size else NO_FINDINGS)

    def judge(self, block: Block) -> Verdict:
        return self.verdict(self.scores(block))

    def explain(self, rows: Block, findings: Findings, names: list[str]) -> tuple[Findings, Array]:
        gross = np.minimum(self._grossness(rows), 1e300)
        blame = np.where(gross.any(axis=0), gross, self.detector.blame(finite(rows)))
        blame[np.isnan(rows)] = -np.inf
        top = np.argsort(-blame, axis=0, kind="stable")[:_NAMED_COLUMNS]
        shares, values = np.take_along_axis(blame, top, axis=0), np.take_along_axis(rows, top, axis=0)
        named = 1 + (shares[1:] > np.maximum(0.3 * shares[0], 0)).sum(axis=0)
        reasons = np.empty(len(findings), object)
        reasons[:] = [
            "odd as a whole, mostly in "
            + ", ".join(f"{names[c]} ({exact(v)})" for c, v in zip(columns[:amount], cells, strict=False))
            for columns, cells, amount in zip(top.T.tolist(), values.T.tolist(), named.tolist(), strict=True)
        ]
        return replace(findings, column=top[0], value=values[0], expected=self.median[top[0]]), reasons

    def rules(self) -> list[ColumnRule]:
        return [ColumnRule(median, rule="judged with the whole row") for median in self.median.tolist()]

    def expected(self, rows: Block, columns: Ints) -> Floats:
        return self.median[columns]

    def check(self, width: int) -> None:
        self.detector.check(width)
        if self.median.shape != (width,) or (self.reach is not None and self.reach.shape != (2, width)):
            raise ValueError("the medians do not match the columns")
