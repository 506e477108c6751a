"""Files larger than memory, and Spark. Needs about 15 GB of free disk."""

import os
import sys

import numpy as np
import polars as pl
from datasets import correlated
from timing import FAROUT, best, process, seconds

import farout

SPARK_LIMIT = 90


def stream(folder):
    path, out = folder / "big.csv", folder / "out.csv"
    for millions in (5.3, 53):
        with path.open("wb") as file:
            for part in range(round(millions * 10)):
                # One set of loadings throughout, with fresh rows.
                values = (
                    np.random.default_rng(part).normal(size=(100_000, 10))
                    @ np.linalg.cholesky(np.cov(correlated(np.random.default_rng(0), 100, 10).T)).T
                )
                pl.DataFrame((50 + 5 * values).round(6)).write_csv(file, include_header=not part)
        # Otherwise writing the input back to disk would be charged to the first job.
        os.sync()
        clean = ["clean", path, "--action", "drop", "-o", out]
        for words in (["scan", path], clean, ["scan", path, "--method", "iqr"], [*clean, "--method", "iqr"]):
            before = os.times()
            spent, peak = process(*FAROUT, *words, "--engine", "stream")
            user, kernel = np.subtract(os.times(), before)[2:4]
            out.unlink(missing_ok=True)
            job = f"{words[0]} with {'iqr' if 'iqr' in words else 'auto'}"
            cost = f"{spent:.1f} s ({user:.1f} s of own CPU, {kernel:.1f} s in the kernel), {peak / 1e6:.0f} MB"
            print(f"{path.stat().st_size / 1e9:.1f} GB, {job}: {cost}", flush=True)
    path.unlink()


def spark(_):
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as sql

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.memory": "16g",
        "spark.driver.maxResultSize": "8g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    session = (
        SparkSession.builder.master("local[*]")
        .config(map=settings | {"spark.driver.bindAddress": "127.0.0.1"})
        .getOrCreate()
    )

    def by_sql(frame):
        # One column at a time: all ten at once is slower still, as the heap fills.
        quartiles = [frame.agg(sql.percentile(name, [0.25, 0.75])).first()[0] for name in frame.columns]
        tests = [
            f"{n} < {a - 1.5 * (b - a)!r}D or {n} > {b + 1.5 * (b - a)!r}D"
            for n, (a, b) in zip(frame.columns, quartiles, strict=True)
        ]
        return frame.where(" or ".join(tests)).count()

    # The small round warms both sides up.
    for rows in (100_000, 10_000_000):
        frame = session.range(rows).select(*(sql.randn(n).alias(f"c{n}") for n in range(10))).cache()
        frame.count()
        for name, count in (("farout", lambda frame: farout.scan(frame, "iqr").flagged_rows), ("Spark SQL", by_sql)):
            counts = []
            spent = best(lambda: counts.append(count(frame)), 0, SPARK_LIMIT)  # noqa: B023
            print(f"{rows:,} x 10, {name}: {seconds(spent)}, rows flagged: {counts[:1]}", flush=True)
    session.stop()
