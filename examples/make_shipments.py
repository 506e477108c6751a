"""Writes shipments.csv: 400 invented parcels with a few planted errors."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 400
rng = np.random.default_rng(7)
weight = rng.lognormal(1.2, 0.6, ROWS).round(2)
distance = rng.gamma(4, 90, ROWS).round()
price = ((4 + 1.9 * weight + 0.012 * distance) * rng.normal(1, 0.03, ROWS)).round(2)
length, temperature = rng.normal(42, 6, ROWS).round(1), rng.normal(19, 2.5, ROWS).round(1)

length[57] *= 10  # a slipped decimal point
price[203] = -price[203]  # a flipped sign
price[311] = round(price[311] * 2.2, 2)  # ordinary on its own, wrong for this parcel
temperature[rng.choice(ROWS, 9, replace=False)] = -999  # the sensor's code for "missing"

columns = {
    "parcel": np.arange(1001, 1001 + ROWS),
    "depot": rng.choice(["north", "south", "west"], ROWS),
    "weight_kg": weight,
    "length_cm": length,
    "distance_km": distance.astype(int),
    "price": price,
    "temp_c": temperature,
}
pl.DataFrame(columns).write_csv(Path(__file__).with_name("shipments.csv"))
