"""What users run today. Each takes a pandas frame without gaps, unless its name says otherwise, and uses all cores."""

import numpy as np


def run(peer, frame, gaps, by):
    """With what users add, since no peer takes gaps or groups."""
    frame = frame.fillna(frame.median()) if gaps else frame
    return [peer(own) for _, own in frame.drop(columns=by).groupby(frame[by])] if by else peer(frame)


def pandas_iqr(frame):
    q1, q3 = frame.quantile([0.25, 0.75]).to_numpy()
    return ((frame < q1 - 1.5 * (q3 - q1)) | (frame > q3 + 1.5 * (q3 - q1))).any(axis=1)


def pandas_zscore(frame):
    return (((frame - frame.mean()) / frame.std()).abs() > 3).any(axis=1)


def polars_iqr(frame):
    import polars as pl

    q1, q3 = (frame.quantile(q, "linear").to_numpy()[0] for q in (0.25, 0.75))
    fences = zip(frame.columns, q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1), strict=True)
    return frame.select(pl.any_horizontal(~pl.col(name).is_between(low, high) for name, low, high in fences))


def polars_zscore(frame):
    import polars as pl

    return frame.lazy().select(pl.any_horizontal(((pl.all() - pl.all().mean()) / pl.all().std()).abs() > 3)).collect()


def sklearn_envelope(frame):
    from sklearn.covariance import EllipticEnvelope

    return EllipticEnvelope(random_state=0).fit_predict(frame)


def sklearn_forest(frame):
    from joblib import parallel_config
    from sklearn.ensemble import IsolationForest

    with parallel_config("threading", n_jobs=-1 if len(frame) > 10_000 else 1):
        return IsolationForest(random_state=0).fit_predict(frame)


def coniferest_forest(frame):
    from coniferest.isoforest import IsolationForest

    values = np.ascontiguousarray(frame)
    return IsolationForest(n_trees=100, n_jobs=-1, random_seed=0).fit(values).score_samples(values)


def pyod_engine(frame):
    from pyod.utils.ad_engine import ADEngine

    return ADEngine().investigate(np.asarray(frame))


def seaborn_panels(frame, path=None):
    """The three panels of the report, for each column."""
    import io

    import seaborn as sns
    from matplotlib.figure import Figure
    from scipy import stats

    frame = frame.select_dtypes("number")
    figure = Figure(figsize=(12, 3 * frame.shape[1]))
    for name, (left, middle, right) in zip(frame, figure.subplots(frame.shape[1], 3, squeeze=False), strict=True):
        sns.histplot(frame[name], kde=True, ax=left)
        sns.boxplot(x=frame[name], ax=middle)
        stats.probplot(frame[name], plot=right)
    figure.savefig(path or io.BytesIO(), format="png")


BASELINES = {"iqr": (pandas_iqr, polars_iqr), "zscore": (pandas_zscore, polars_zscore)}
