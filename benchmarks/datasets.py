"""Where the public data is, and the tables that the benchmarks make."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import signal, stats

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


def _as_text(csv):
    return pl.read_csv(csv, infer_schema=False, null_values=["", "NA"])


def collection(name):
    """The tables in one folder of the public data, with every cell as text."""
    return [_as_text(path) for path in sorted((public_data() / name).glob("*.csv*"))]


def shipped_tables():
    """Those of 100 rows or more that come with four libraries, with every cell as text."""
    import plotly.data
    import statsmodels.api as sm
    from sklearn import datasets
    from vega_datasets import local_data

    tables = [getattr(datasets, f"load_{name}")(as_frame=True).data for name in ("wine", "breast_cancer")]
    tables += [datasets.load_diabetes(as_frame=True, scaled=False).data]
    for name in [
        "anes96",
        "cancer",
        "engel",
        "fair",
        "grunfeld",
        "macrodata",
        "modechoice",
        "nile",
        "randhie",
        "star98",
        "sunspots",
    ]:
        tables.append(getattr(sm.datasets, name).load_pandas().data)
    tables += [
        getattr(plotly.data, name)() for name in ("carshare", "experiment", "gapminder", "stocks", "tips", "wind")
    ]
    tables += map(local_data, local_data.list_datasets())
    return [_as_text(table.to_csv(index=False).encode()) for table in tables if len(table) >= 100]


def _noise(rng, shape, rows):
    law = SHAPES[shape]
    return (law.rvs(rows, random_state=rng) - law.median()) / law.std()


def clean_table(rng, kind, rows):
    """A table with labels and no errors, of one of the CLEAN_TABLES."""
    groups = max(rows // 25, 3)
    uneven = rng.choice(groups, rows, p=(weights := 1 / np.arange(1, groups + 1)) / weights.sum())
    other, level, x = rng.integers(4, size=rows), rng.normal(size=groups)[uneven], rng.normal(size=rows)
    noise, scale = rng.normal(size=rows), rng.lognormal(0, 0.5, groups)[uneven]
    if kind == "triplicates":
        uneven = np.arange(rows) // 3
        level = rng.normal(size=rows)[uneven]
    values = {
        "useless labels": lambda: 50 + noise,
        "group levels": lambda: 50 + 5 * level + noise,
        "triplicates": lambda: 50 + 5 * level + 0.2 * noise,
        "group spreads": lambda: 50 + 5 * level + scale * noise,
        "two effects and a slope": lambda: 50 + 5 * level + 3 * other + 2 * x + noise,
        "prices": lambda: np.exp(3 + level + 0.15 * noise).round(2),
        "counts": lambda: rng.poisson(np.exp(2 + level)),
        "skewed noise": lambda: 50 + 5 * level + _noise(rng, "gamma 2", rows),
        "heavy noise": lambda: 50 + 5 * level + _noise(rng, "t5", rows),
        "curve": lambda: 50 + 3 * x**2 + noise,
        "random walk": lambda: 500 + noise.cumsum(),
    }[kind]()
    labels = {
        "product": [f"P{group}" for group in uneven],
        "region": np.array(["north", "east", "south", "west"])[other],
    }
    return pd.DataFrame(labels | {"x": x, "y": values})


CLEAN_TABLES = [
    "useless labels", "group levels", "triplicates", "group spreads", "two effects and a slope", "prices", "counts",
    "skewed noise", "heavy noise", "curve", "random walk",
]  # fmt: skip


CLEAN_SERIES = [
    "trend",
    "one season",
    "two seasons",
    "autocorrelated",
    "counts",
    "small counts",
    "random walk",
    "growth",
]


def clean_series(rng, kind, rows):
    """One of CLEAN_SERIES, with no events: daily up to 1,000 rows, and hourly beyond."""
    hours = np.arange(rows) * (24 if rows <= 1_000 else 1)
    noise, rise, weekday = rng.normal(size=rows), np.arange(rows) / rows, rng.normal(size=7)[hours // 24 % 7]
    cycle = np.sin(2 * np.pi * hours / (24 * 365.25 if rows <= 1_000 else 24))
    values = {
        "trend": lambda: 100 + 30 * rise + noise,
        "one season": lambda: 100 + 5 * weekday + noise,
        "two seasons": lambda: 100 + 20 * rise + 4 * weekday + 8 * cycle + noise,
        "autocorrelated": lambda: 100 + 3 * weekday + signal.lfilter([1], [1, -0.8], noise),
        "counts": lambda: rng.poisson(20 * np.exp(0.3 * weekday + 0.5 * cycle)),
        "small counts": lambda: rng.poisson(np.exp(0.3 * weekday + 0.8 * cycle - 0.3)),
        "random walk": lambda: 1_000 + noise.cumsum(),
        "growth": lambda: 100 * np.exp(2 * rise + 0.2 * weekday + 0.1 * noise),
    }[kind]()
    return pl.DataFrame({"time": np.datetime64("2020-01-06", "ms") + hours.astype("timedelta64[h]"), "value": values})
