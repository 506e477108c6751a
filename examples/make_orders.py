"""Writes orders.csv: 300 invented orders with errors that show only in context."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 300
PRICES = {"mug": 8.5, "lamp": 39.0, "chair": 85.0, "rug": 129.0, "desk": 240.0}
COUNTRIES = {"Lyon": "France", "Paris": "France", "Berlin": "Germany", "Hamburg": "Germany", "Madrid": "Spain"}
rng = np.random.default_rng(3)
product, city = rng.choice(list(PRICES), ROWS), rng.choice(list(COUNTRIES), ROWS)
ordered = np.datetime64("2026-03-01") + np.sort(rng.integers(0, 90, ROWS))
product[41], city[[97, 188]] = "rug", ["Berlin", "Lyon"]

orders = pl.DataFrame(
    {
        "order_no": np.arange(5001, 5001 + ROWS),
        "ordered": ordered.astype(str),
        "city": city,
        "country": [COUNTRIES[name] for name in city],
        "product": product,
        "price": ([PRICES[name] for name in product] * rng.uniform(0.95, 1.05, ROWS)).round(2),
    }
)
orders[41, "price"] = 12.9  # a slipped decimal point, yet an ordinary price for the shop
orders[97, "country"] = "Gemrany"  # a typo
orders[188, "country"] = "Spain"  # a real country, but not this city's
orders[250, "ordered"] = "2062" + orders[250, "ordered"][4:]  # a mistyped year
orders.write_csv(Path(__file__).with_name("orders.csv"))
