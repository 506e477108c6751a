"""A detector and its cut-off: the check that every row method fits."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from farout._arrays import Block, Floats, joined
from farout._batch import Batch
from farout._checks.base import Check, ColumnRule, Outline
from farout._findings.findings import Findings, Judged, Reasons
from farout._stats.data import finite
from farout._stats.ellipsoid import Ellipsoid
from farout._stats.ensemble import Ensemble
from farout._stats.forest import Forest
from farout._stats.neighbours import Neighbours
from farout._wording import exact

Detector: TypeAlias = Ellipsoid | Forest | Neighbours | Ensemble


_NAMED_COLUMNS = 3
_OUTLINE_POINTS = 120


@dataclass(frozen=True, kw_only=True)
class WholeRows(Check):
    detector: Detector
    median: Floats
    # How far below and above its median a cell becomes gross, shape (2, columns). Only for scores that saturate.
    reach: Floats | None = None

    def _grossness(self, block: Block) -> Block:
        """Over 1 in the cells that flag a row whatever the detector says."""
        if self.reach is None:
            return np.where(np.isinf(block), np.inf, 0.0)
        centred = block - self.median[:, None]
        ratio = np.maximum(centred / self.reach[1, :, None], -centred / self.reach[0, :, None])
        return np.where(np.isinf(block), np.inf, np.where(ratio > 1, ratio, 0.0))

    def _may_be_gross(self, block: Block) -> bool:
        if self.reach is None:
            return bool(np.isinf(block).any())
        low, high = np.fmin.reduce(block, axis=1) - self.median, np.fmax.reduce(block, axis=1) - self.median
        return bool(((low <= -self.reach[0]) | (high >= self.reach[1])).any())

    def block_scores(self, block: Block) -> Floats:
        if not self._may_be_gross(block):
            return self.detector.score(block)
        scores, gross = self.detector.score(finite(block)), self._grossness(block).max(axis=0)
        # Above every score that a forest can give, and still rising with the distance.
        return np.where(gross > 1, np.maximum(scores, 1 + np.log(np.maximum(gross, 1))), scores)

    def scores(self, batch: Batch) -> Floats:
        return joined([self.block_scores(block) for block in batch.blocks(self.judges)])

    def judge(self, batch: Batch) -> Judged:
        scores = self.scores(batch)
        rows = np.flatnonzero(scores > min(self.cut_off, np.finfo(np.float64).max))
        return Judged(Findings.of_rows(rows, scores[rows]), scores)

    def explain(self, batch: Batch, findings: Findings) -> tuple[Findings, Reasons]:
        rows, names = batch.numbers(self.judges), self.judges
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

    def validate(self) -> None:
        width = len(self.judges)
        self.detector.check(width)
        if self.median.shape != (width,) or (self.reach is not None and self.reach.shape != (2, width)):
            raise ValueError("the medians do not match the columns")

    def extent(self, column: int) -> list[float]:
        return [] if self.reach is None else (self.median[column] + self.reach[:, column] * [-1, 1]).tolist()

    def outlines(self, columns: tuple[int, int], ranges: Floats) -> list[Outline]:
        pair, has_others = list(columns), len(self.judges) > 2
        if isinstance(shape := self.detector, Ellipsoid):
            variances, axes = np.linalg.eigh(shape.covariance[np.ix_(pair, pair)])
            turn = np.linspace(0, 2 * np.pi, _OUTLINE_POINTS)
            ellipse = self.cut_off * axes * np.sqrt(variances.clip(0)) @ np.array([np.cos(turn), np.sin(turn)])
            scale, centre = shape.scaling.scale[pair, None], shape.scaling.centre[pair, None]
            x, y = (shape.mean[pair, None] + ellipse) * scale + centre
            return [Outline("line", x, y, "cut-off, seen from these two columns" if has_others else "cut-off")]
        from contourpy import contour_generator

        x, y = np.meshgrid(*(np.linspace(low, high, _OUTLINE_POINTS) for low, high in ranges))
        block = np.repeat(self.median[:, None], x.size, axis=1)
        block[pair] = x.ravel(), y.ravel()
        lines = contour_generator(x, y, self.block_scores(block).reshape(x.shape)).lines(self.cut_off)
        label = "cut-off, other columns at their medians" if has_others else "cut-off"
        return [Outline("line", line[:, 0], line[:, 1], label) for line in map(np.asarray, lines)]
