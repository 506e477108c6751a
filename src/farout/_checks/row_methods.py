"""Methods that judge each row as a whole."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, NamedTuple

import numpy as np

from farout._arrays import Block, Floats
from farout._checks.base import Method, Training
from farout._checks.options import ALPHA_HELP, amount, option, require_between, require_whole
from farout._checks.rows import Detector, WholeRows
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
_LEAST_ROWS = 3
# A cell is gross at this many times the distance at which its column should end.
_GROSS = 1.5
_SAMPLES_HELP = "rows per tree, or reference rows"


class Detected(NamedTuple):
    detector: Detector
    # NaN leaves it to be set from the tail of the scores.
    cut_off: float = np.nan
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class RowMethod(Method):
    judges_rows: ClassVar[bool] = True
    least_rows: ClassVar[int] = 10
    # Whether its scores stop rising however far out a cell is.
    saturates: ClassVar[bool] = False
    contamination: float | None = option(None, float, "flag this share of the rows instead of calibrating")
    alpha: float = option(0.05, float, ALPHA_HELP)
    seed: int = option(0, int, "for the random draws")

    def __post_init__(self) -> None:
        require_between("alpha", self.alpha, 0, 1)
        require_whole("seed", self.seed, 0)
        if self.contamination is not None:
            require_between("contamination", self.contamination, 0, 0.5, reach_high=True)

    @abstractmethod
    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> Detected:
        """`chance` is that of a false alarm in one row."""

    def fit(self, training: Training) -> list[WholeRows]:
        data = training.data
        if data.rows < _LEAST_ROWS:
            raise FaroutError(f"{self.name} needs at least {_LEAST_ROWS} rows, and the table has {data.rows}.")
        sample = training_sample(data, self.seed)
        ordered, chance = sort_columns(sample), self.alpha * training.share / data.rows
        scaling, reach = robust_scaling(ordered), None
        detector, cut_off, notes = self.detect(data, sample, scaling, chance)
        if self.saturates:
            ends = tail_limits(ordered, chance * sample.shape[1] / data.width)
            reach = np.maximum(_GROSS * np.array([scaling.centre - ends.lower, ends.upper - scaling.centre]), 1e-300)
        check = WholeRows(
            judges=training.schema.checked, detector=detector, median=scaling.centre, reach=reach, notes=list(notes)
        )
        if self.contamination is not None:
            cut_off = _score_quantile(check, data, 1 - self.contamination)
        elif np.isnan(cut_off):
            scores = np.sort(scores_of(ArrayData(sample), detector.score))
            cut_off = self.cut_off(detector, scores, chance * len(scores))
        return [replace(check, cut_off=cut_off)]

    def cut_off(self, detector: Any, ordered: Floats, chance: float) -> float:
        """Where the sorted scores of a sample should end."""
        return float(tail_limits(ordered[None], 2 * chance).upper[0])


def scores_of(data: Data, score: Callable[[Block], Floats]) -> Floats:
    return data.fold(lambda block, _: score(block), np.concatenate)


def training_sample(data: Data, seed: int) -> Block:
    return data.sample(int(np.clip(_SAMPLE_CELLS // data.width, 1_024, SAMPLE_ROWS)), seed)


def _score_quantile(check: WholeRows, data: Data, probability: float) -> float:
    scores = data.derive(lambda block: check.block_scores(block)[None], 1)
    # Without a finite score there is no quantile, and only the infinite ones are flagged.
    return float(np.nan_to_num(quantiles(scores, [probability])[0, 0], nan=np.inf))


@dataclass(frozen=True)
class Envelope(RowMethod):
    name: ClassVar[str] = "envelope"

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> Detected:
        if data.rows > sample.shape[1]:
            sample = data.sample(ENVELOPE_ROWS, self.seed)
        width, rows = sample.shape
        if rows < 2 * width + 2:
            shape = ellipsoid.clipped_fit(scaling(fill_gaps(sample, self.seed)), scaling, shrinkage=1.0)
            note = f"{rows:,} rows cannot fix the correlations of {width:,} columns, so the envelope leaves them out."
            return Detected(shape, notes=(note,))
        # Among hundreds of groups, the last digits of each determinant are not worth their time.
        found = ellipsoid.robust_fit(sample, scaling, self.seed, thorough=chance * data.rows > 0.01 * self.alpha)
        notes = []
        if found.degenerate:
            notes.append("Most rows share a value or lie on one plane, so the envelope rests on clipped moments.")
        if found.rank < width:
            notes.append("Some columns are exact combinations of others; a row that breaks this is flagged.")
        if self.contamination is not None:
            return Detected(found.reweighted, notes=tuple(notes))
        return Detected(*ellipsoid.calibrated(found, chance), tuple(notes))


@dataclass(frozen=True)
class IsolationForest(RowMethod):
    name: ClassVar[str] = "forest"
    saturates: ClassVar[bool] = True
    n_estimators: int = option(100, int, "the number of trees")
    # As in scikit-learn: a whole number is a count and a float is a share.
    max_samples: int | float | str = option("auto", amount, _SAMPLES_HELP)
    max_features: int | float = option(1.0, amount, "columns per tree, as a count or a share")
    bootstrap: bool = option(False, bool, "draw rows with replacement")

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

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> Detected:
        return Detected(self.grow(data, sample, scaling))

    def cut_off(self, detector: Any, ordered: Floats, chance: float) -> float:
        return min(super().cut_off(detector, ordered, chance), 1.0)


def _amount(wanted: float, total: int) -> int:
    return int(wanted) if isinstance(wanted, Integral) else max(int(wanted * total), 1)


@dataclass(frozen=True)
class Knn(RowMethod):
    name: ClassVar[str] = "knn"
    keeps_rows: ClassVar[bool] = True
    # By default a tenth of the reference rows, so that a far cluster smaller than that cannot vouch for itself.
    neighbors: int | None = option(None, int, "neighbours to average; by default a tenth of the reference rows")
    max_samples: int = option(256, amount, _SAMPLES_HELP)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("max_samples", self.max_samples, 3, SAMPLE_ROWS)
        if self.neighbors is not None:
            require_whole("neighbors", self.neighbors, 1, self.max_samples - 1)

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> Detected:
        size = min(self.max_samples, sample.shape[1])
        nearest = self.neighbors or max(size // 10, min(size // 2, 5))
        complete, spread = fill_gaps(sample, self.seed), deviation_scaling(sample, scaling)
        return Detected(Neighbours.among(complete, spread, size, nearest, self.seed))

    def cut_off(self, detector: Any, ordered: Floats, chance: float) -> float:
        # Rows at the edge of an even spread have neighbours on one side only, and so twice the usual distance.
        return max(super().cut_off(detector, ordered, chance), 2.1 * float(medians(ordered[None])[0]))


@dataclass(frozen=True)
class EnsembleMethod(RowMethod):
    name: ClassVar[str] = "ensemble"
    keeps_rows: ClassVar[bool] = True

    def detect(self, data: Data, sample: Block, scaling: Scaling, chance: float) -> Detected:
        return Detected(Ensemble.fit(sample, scaling, self.seed))

    def cut_off(self, detector: Any, ordered: Floats, chance: float) -> float:
        end = super().cut_off(detector, detector.as_distances(ordered), chance)
        return float(max(detector.from_distance(end), _even_edge(detector)))


def _even_edge(ensemble: Ensemble) -> float:
    """The edges of an even spread are not among the calm rows, yet no farther from them than those are apart."""
    calm = ensemble.neighbours.reference
    return min(ensemble.from_distance(2.5 * np.abs(calm - calm[::-1]).mean() + ensemble.offsets[0]), 4.0)
