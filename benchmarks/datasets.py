"""Where the public data is, and the tables that the benchmarks make."""

import os
from pathlib import Path

import pandas as pd
from scipy import stats

SHAPES = {
    "normal": stats.norm(),
    "uniform": stats.uniform(),
    "exponential": stats.expon(),
    "gamma 2": stats.gamma(2),
    "log-normal 1": stats.lognorm(1),
    "t5": stats.t(5),
    "t3": stats.t(3),
    "Laplace": stats.laplace(),
    "Pareto 2.5": stats.pareto(2.5),
    "beta 8/2": stats.beta(8, 2),
    "Poisson 4": stats.poisson(4),
    "geometric 0.3": stats.geom(0.3),
}


def public_data():
    """The folder named by FAROUT_DATA, or None."""
    folder = os.environ.get("FAROUT_DATA")
    return Path(folder) if folder and Path(folder, "truth.json").exists() else None


def correlated(rng, rows, columns, factors=3):
    """Normal columns that share a few factors."""
    values = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, columns))
    values += 0.5 * rng.normal(size=(rows, columns))
    return values


def shipped_tables():
    """Tables that come with scikit-learn and statsmodels."""
    import statsmodels.api as sm
    from sklearn import datasets

    tables = {name: getattr(datasets, f"load_{name}")(as_frame=True).data for name in ("iris", "wine", "breast_cancer")}
    tables["diabetes"] = datasets.load_diabetes(as_frame=True, scaled=False).data
    for name in ("anes96", "cancer", "ccard", "elnino", "engel", "fair", "grunfeld", "macrodata", "modechoice"):
        tables[name] = getattr(sm.datasets, name).load_pandas().data
    for name in ("nile", "randhie", "star98", "statecrime", "sunspots"):
        tables[name] = getattr(sm.datasets, name).load_pandas().data
    return {name: pd.DataFrame(table).select_dtypes("number").astype(float) for name, table in tables.items()}
