"""Tables that several test files use."""

import numpy as np
import polars as pl

from farout._registry import METHODS

ALL = list(METHODS)
ROW_METHODS = [name for name in ALL if METHODS[name].judges_rows]
CELL_METHODS = [name for name in ALL if name not in ROW_METHODS]


def flagged(result):
    return np.flatnonzero(np.asarray(result.mask)).tolist()


def cells(result):
    found = pl.DataFrame(result.to_dict()["findings"], schema=["row", "column", "value"])
    return sorted(zip(found["row"], found["column"], found["value"], strict=True))


def sensors(rows=3_000):
    """Four sites in shuffled time order, with gaps, a code, a spike, a broken relation and gross cells."""
    rng = np.random.default_rng(5)
    site, hour = rng.choice(["a", "b", "c"], rows, p=[0.6, 0.25, 0.15]), rng.permutation(rows)
    site[:2] = "d"
    wave = 20 + 8 * np.sin(hour / 150) + rng.normal(0, 0.2, rows) + 10 * (site == "b")
    load = rng.lognormal(3, 0.4, rows)
    power = 2 * load * rng.normal(1, 0.02, rows)
    wave[np.flatnonzero((site == "a") & (np.abs(np.sin(hour / 150)) < 0.2))[5]] += 6
    load[[40, 50]], power[60], wave[70:80], power[90:95] = [4_000, np.inf], 2.5 * power[60], -999, np.nan
    columns = {"site": site, "hour": hour, "wave": wave.round(2), "load": load.round(2), "power": power.round(2)}
    return pl.DataFrame(columns, nan_to_null=True)
