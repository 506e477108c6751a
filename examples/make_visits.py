"""Writes visits.csv: 180 days of an invented shop's visits, with a quiet Wednesday and an outage."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 180
FROM_MONDAY = np.array([1000, 1040, 1030, 1010, 950, 600, 450])
rng, days = np.random.default_rng(1), np.arange(ROWS)
visits = (FROM_MONDAY[days % 7] * (1 + days / 600) * rng.normal(1, 0.03, ROWS)).astype(int)

visits[58] = visits[62]  # a Wednesday like the Sunday after it
visits[120:124] = 0  # the counter was off

table = pl.DataFrame({"day": np.datetime64("2026-01-05") + days, "visits": visits})
table.write_csv(Path(__file__).with_name("visits.csv"))
