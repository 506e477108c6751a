"""Methods that judge each row as a whole."""

from abc import abstractmethod
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from farout._arrays import Block, Floats
from farout._checks.base import Method, Scope, require_between, require_whole
from farout._checks.rows import Detector, RowFit
from farout._errors import FaroutError
from farout._stats import ellipsoid
from farout._stats.data import ArrayData, Data
from farout._stats.ensemble import Ensemble
from farout._stats.forest import Forest
from farout._stats.neighbours import Neighbours, deviation_scaling
from farout._stats.ordered import medians, sort_columns
from farout._stats.quantiles import quantiles
from farout._stats.scaling import Scaling, fill_gaps, robust_scaling
from farout._stats.tails import tail_limits

SAMPLE_ROWS, _SAMPLE_CELLS = 8_192, 400_000
ENVELOPE_ROWS = 100_000
_MOST_KEPT_SCORES = 5_000_000
_LEAST_ROWS = 3
# A cell is gross at this many times the distance at which its column should end.
_GROSS = 1.5


@dataclass(frozen=True)
class RowMethod(Method):
    judges_rows: ClassVar[bool] = True
    saturates: ClassVar[bool] = False
    contamination: float | None = None
    alpha: float = 0.05
    seed: int = 0

    def __post_init__(self) -> None:
        require_between("alpha", self.alpha, 0, 1)
        require_whole("seed", self.seed, 0)
        if self.contamination is not None:
            require_between("contamination", self.contamination, 0, 0.5, reach_high=True)

    def least_rows(self, width: int) -> int:
        return 10

    @abstractmethod
    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> RowFit:
        """`chance` is that of a false alarm in one row. A NaN cut-off is left to be set from the scores' tail."""

    def fit(self, data: Data, scope: Scope) -> list[RowFit]:
        if data.rows < _LEAST_ROWS:
            raise FaroutError(f"{self.name} needs at least {_LEAST_ROWS} rows, and the table has {data.rows}.")
        sample, parts = training_sample(data, self.seed), scope.parts
        ordered, tables = sort_columns(sample), data.apart(scope.groups)
        scaling, chance = robust_scaling(ordered), self.alpha * scope.share / data.rows
        fits = [self.detect(own, sample[part], scaling[part], chance) for own, part in zip(tables, parts, strict=True)]
        if self.saturates:
            ends = tail_limits(ordered, chance * sample.shape[1] / len(scope.names))
            reach = np.maximum(_GROSS * np.array([scaling.centre - ends.lower, ends.upper - scaling.centre]), 1e-300)
            for fit, part in zip(fits, parts, strict=True):
                fit.reach = reach[:, part]
        if self.contamination is not None:
            for fit, own in zip(fits, tables, strict=True):
                fit.cut_off = _score_quantile(fit, own, 1 - self.contamination)
        elif uncut := [(fit, sample[part]) for fit, part in zip(fits, parts, strict=True) if np.isnan(fit.cut_off)]:
            self._cut_at_tails(uncut, data.rows, chance)
        return fits

    def _cut_at_tails(self, fits: list[tuple[RowFit, Block]], rows: int, chance: float) -> None:
        """Set each fit's cut-off where the scores of its sample should end."""
        scores = np.array([_scores_of(fit.detector, sample) for fit, sample in fits])
        cut_offs = self.cut_offs([fit.detector for fit, _ in fits], np.sort(scores), chance * scores.shape[1])
        for (fit, sample), own, cut_off in zip(fits, scores, cut_offs.tolist(), strict=True):
            fit.cut_off = cut_off
            if len(own) == rows and not np.isnan(sample).any() and not fit.may_be_gross(sample):
                fit.training_scores = own

    def cut_offs(self, detectors: list[Any], ordered: Block, chance: float) -> Floats:
        """`ordered` holds the sorted scores of each detector."""
        return tail_limits(ordered, 2 * chance).upper


def _scores_of(detector: Detector, sample: Block) -> Floats:
    return ArrayData(sample).fold(lambda block, _: detector.score(block), np.concatenate)


def training_sample(data: Data, seed: int) -> Block:
    return data.sample(int(np.clip(_SAMPLE_CELLS // data.width, 1_024, SAMPLE_ROWS)), seed)


def _score_quantile(fit: RowFit, data: Data, probability: float) -> float:
    if data.rows <= _MOST_KEPT_SCORES:
        fit.training_scores = data.fold(lambda block, _: fit.scores(block), np.concatenate)
        scored: Data = ArrayData(fit.training_scores[None])
    else:
        scored = data.derive(lambda block: fit.scores(block)[None], 1)
    # Without a finite score there is no quantile, and only the infinite ones are flagged.
    return float(np.nan_to_num(quantiles(scored, [probability])[0, 0], nan=np.inf))


@dataclass(frozen=True)
class Envelope(RowMethod):
    name: ClassVar[str] = "envelope"

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> RowFit:
        if data.rows > sample.shape[1]:
            sample = data.sample(ENVELOPE_ROWS, self.seed)
        width, rows = sample.shape
        if rows < 2 * width + 2:
            shape = ellipsoid.clipped_fit(scaling(fill_gaps(sample, self.seed)), scaling, shrinkage=1.0)
            note = f"{rows:,} rows cannot fix the correlations of {width:,} columns, so the envelope leaves them out."
            return RowFit(shape, np.nan, scaling.centre, notes=[note])
        # Among hundreds of groups, the last digits of each determinant are not worth their time.
        found = ellipsoid.robust_fit(sample, scaling, self.seed, thorough=chance * data.rows > 0.01 * self.alpha)
        notes = []
        if found.degenerate:
            notes.append("Most rows share a value or lie on one plane, so the envelope rests on clipped moments.")
        if found.rank < width:
            notes.append("Some columns are exact combinations of others; a row that breaks this is flagged.")
        if self.contamination is not None:
            return RowFit(found.reweighted, np.nan, scaling.centre, notes=notes)
        return RowFit(*ellipsoid.calibrated(found, chance), scaling.centre, notes=notes)


@dataclass(frozen=True)
class IsolationForest(RowMethod):
    name: ClassVar[str] = "forest"
    saturates: ClassVar[bool] = True
    n_estimators: int = 100
    # As in scikit-learn: a whole number is a count and a float is a share.
    max_samples: int | float | str = "auto"
    max_features: int | float = 1.0
    bootstrap: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("n_estimators", self.n_estimators, 1, 100_000)
        for name, value in (("max_samples", self.max_samples), ("max_features", self.max_features)):
            if isinstance(value, Integral):
                require_whole(name, value, 1)
            elif (name, value) != ("max_samples", "auto"):
                require_between(f"{name}, as a share,", value, 0, 1, reach_high=True)

    def tree_rows(self, rows: int) -> int:
        return min(_amount(256 if isinstance(self.max_samples, str) else self.max_samples, rows), rows)

    def grow(self, data: Data, sample: Block, scaling: Scaling) -> Forest:
        rows, features = self.tree_rows(data.rows), _amount(self.max_features, data.width)
        if features > data.width:
            raise FaroutError(f"max_features is {features}, but only {data.width} columns are checked.")
        if rows * self.n_estimators > 100_000_000:
            raise FaroutError("max_samples times n_estimators is over the limit of 100 million. Lower one of them.")
        if 4 * rows > sample.shape[1] < data.rows:
            sample = data.sample(8 * rows, self.seed, least=rows)
        return Forest.grow(sample, scaling, self.n_estimators, rows, features, self.bootstrap, self.seed)

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> RowFit:
        return RowFit(self.grow(data, sample, scaling), np.nan, scaling.centre)

    def cut_offs(self, detectors: list[Any], ordered: Block, chance: float) -> Floats:
        return np.minimum(super().cut_offs(detectors, ordered, chance), 1.0)


def _amount(wanted: float, total: int) -> int:
    return int(wanted) if isinstance(wanted, Integral) else max(int(wanted * total), 1)


@dataclass(frozen=True)
class Knn(RowMethod):
    name: ClassVar[str] = "knn"
    keeps_rows: ClassVar[bool] = True
    # By default a tenth of the reference rows, so that a far cluster smaller than that cannot vouch for itself.
    neighbors: int | None = None
    max_samples: int = 256

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("max_samples", self.max_samples, 3, SAMPLE_ROWS)
        if self.neighbors is not None:
            require_whole("neighbors", self.neighbors, 1, self.max_samples - 1)

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> RowFit:
        size = min(self.max_samples, sample.shape[1])
        nearest = self.neighbors or max(size // 10, min(size // 2, 5))
        found = Neighbours.among(
            fill_gaps(sample, self.seed), deviation_scaling(sample, scaling), size, nearest, self.seed
        )
        return RowFit(found, np.nan, scaling.centre)

    def cut_offs(self, detectors: list[Any], ordered: Block, chance: float) -> Floats:
        # Rows at the edge of an even spread have neighbours on one side only, and so twice the usual distance.
        return np.maximum(super().cut_offs(detectors, ordered, chance), 2.1 * medians(ordered))


@dataclass(frozen=True)
class EnsembleMethod(RowMethod):
    name: ClassVar[str] = "ensemble"
    keeps_rows: ClassVar[bool] = True

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> RowFit:
        return RowFit(Ensemble.fit(sample, scaling, self.seed), np.nan, scaling.centre)

    def cut_offs(self, detectors: list[Any], ordered: Block, chance: float) -> Floats:
        distances = np.array([own.as_distances(scores) for own, scores in zip(detectors, ordered, strict=True)])
        ends = super().cut_offs(detectors, distances, chance)
        found = [max(own.from_distance(end), _even_edge(own)) for own, end in zip(detectors, ends, strict=True)]
        return np.array(found)


def _even_edge(ensemble: Ensemble) -> float:
    """The edges of an even spread are not among the calm rows, yet no farther from them than those are apart."""
    calm = ensemble.neighbours.reference
    return min(ensemble.from_distance(2.5 * np.abs(calm - calm[::-1]).mean() + ensemble.offsets[0]), 4.0)
