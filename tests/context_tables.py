"""A table in which each column has another kind of context."""

import numpy as np
import polars as pl

# By row, the column that is wrong there. Each wrong value is ordinary in its column.
WRONG = {100: "price", 500: "stock", 900: "energy"}


def shops(rows=1_200, seed=0):
    """A price depends on its product, the stock on the rows before it, and energy on a curve of the temperature."""
    rng = np.random.default_rng(seed)
    product, temperature = rng.integers(20, size=rows), rng.uniform(-5, 35, rows)
    prices = np.random.default_rng(1).uniform(10, 90, 20)
    return pl.DataFrame(
        {
            "product": [f"P{number}" for number in product],
            "price": (prices[product] + rng.uniform(-1, 1, rows)).round(2),
            "stock": (500 + 200 * np.sin(np.arange(rows) / 70) + rng.uniform(-2, 2, rows)).round(1),
            "temperature": temperature.round(1),
            "energy": (50 + (temperature - 15) ** 2 + rng.uniform(-4, 4, rows)).round(1),
        }
    )


def faulty_shops():
    table = shops()
    for row, name in WRONG.items():
        column = table[name]
        table[row, name] = column.quantile(0.15 if column[row] > column.median() else 0.85)
    return table


def flagged_columns(result):
    """As `WRONG`."""
    return {own["row"]: own["column"] for own in result.to_dict()["findings"]}
