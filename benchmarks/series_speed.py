"""The speed of `auto` on series, beside statsmodels' robust STL."""

import math

import numpy as np
import polars as pl
from datasets import public_data
from targets import show
from timing import best, seconds

import farout


def stl_outliers(values, period):
    """With each smoother evaluated at every tenth of its window, as STL's authors advise for speed."""
    from statsmodels.tsa.seasonal import STL

    trend = 1.5 * period / (1 - 1.5 / 7)
    jumps = {"trend_jump": math.ceil(trend / 10), "low_pass_jump": math.ceil(period / 10)}
    remainder = STL(values, period, robust=True, **jumps).fit().resid
    q1, q3 = np.quantile(remainder, [0.25, 0.75])
    return (remainder < q1 - 3 * (q3 - q1)) | (remainder > q3 + 3 * (q3 - q1))


def shops(rng, amount):
    """A year of daily sales in shops of unlike size, with 1% of the rows lacking."""
    day, shop = np.divmod(np.arange(365 * amount), amount)
    sales = rng.poisson(rng.lognormal(5, 1, amount)[shop] * np.where(day % 7 > 4, 0.6, 1) * (1 + day / 1_000))
    table = pl.DataFrame({"day": np.datetime64("2025-01-06") + day, "shop": shop, "sales": sales})
    return table.with_columns(pl.format("shop {}", "shop").alias("shop")).filter(rng.random(len(table)) > 0.01)


def run(_):
    print("| job | farout | peer | its time | ratio | wanted |\n|---|---|---|---|---|---|")
    if public_data():
        tables = [pl.read_parquet(path).drop("label") for path in sorted(public_data().glob("series/wsd-*.parquet"))]
        filled = [table["value"].fill_nan(None).fill_null(strategy="mean").to_numpy() for table in tables]
        ours = best(lambda: [farout.scan(table).mask for table in tables], budget=4)
        theirs = best(lambda: [stl_outliers(values, 1_440) for values in filled])
        show(f"`auto`, the {len(tables)} wsd series", ours, "robust STL", theirs, 20)
    few, many = (shops(np.random.default_rng(amount), amount) for amount in (1_000, 10_000))
    ours = best(lambda: farout.scan(few).mask, budget=6)
    theirs = best(lambda: [stl_outliers(own["sales"].to_numpy() * 1.0, 7) for own in few.partition_by("shop")])
    show("`auto`, 1,000 series of 365 days", ours, "robust STL", theirs, 2)
    assert "in each shop" in farout.scan(many).to_dict()["context"][0]
    longer = best(lambda: farout.scan(many).mask, budget=30)
    print(f"\n10,000 such series take {seconds(longer)}, or {longer / ours:.1f} times as long (under 10 wanted).")
