"""What is wrong with a table as a whole fails the gate, and a sound later batch does not."""

import json

import numpy as np
import polars as pl
import pytest

import farout


def batch(rng, rows=300, first=0):
    weight = rng.lognormal(1, 0.5, rows).round(2)
    return pl.DataFrame(
        {
            "order_no": 10_000 + first + np.arange(rows),
            "depot": rng.choice(["north", "south", "west"], rows),
            "weight": weight,
            "temp": np.where(rng.random(rows) < 0.02, -999, rng.normal(5, 6, rows).round(1)),
            "boxes": rng.poisson(3, rows),
            "note": pl.Series(np.where(rng.random(rows) < 0.7, np.nan, rng.normal(50, 5, rows)), nan_to_null=True),
            "express": rng.integers(0, 2, rows),
            "version": 4,
        }
    )


def mostly(value, name):
    return lambda table: table.with_columns(pl.when(pl.int_range(300) % 5 > 1).then(value).otherwise(name).alias(name))


FAULTS = [
    ("empty", "weight", mostly(None, "weight")),
    ("unreadable", "weight", mostly(pl.lit("error"), "weight")),
    ("coded", "temp", mostly(-999.0, "temp")),
    ("coded", "weight", mostly(9_999.0, "weight")),
    ("constant", "boxes", lambda table: table.with_columns(boxes=3)),
    ("new_values", "version", lambda table: table.with_columns(version=pl.int_range(300) % 2 + 4)),
    ("new_values", "express", lambda table: table.with_columns(pl.col("express") + pl.int_range(300) % 2)),
    ("scale", "weight", lambda table: table.with_columns(pl.col("weight") * 2.2046)),
    ("scale", "temp", lambda table: table.with_columns(pl.col("temp").replace(-999, None) / 10)),
    ("unseen_groups", "depot", mostly(pl.lit("east"), "depot")),
    ("empty", "express", lambda table: table.with_columns(express=None)),
    ("unreadable", "version", lambda table: table.with_columns(version=pl.lit("err"))),
    ("repeated_rows", None, lambda table: pl.concat([table, table])),
]


@pytest.fixture(params=["auto", "mad"])
def model(request, run, rng, tmp_path):
    batch(rng, 2_000).write_csv(tmp_path / "train.csv")
    options = ["--method", request.param, "--by", "depot", "--missing", "temp=-999"]
    done = run("fit", tmp_path / "train.csv", *options, "-o", tmp_path / "model.json")
    assert "Left out as identifiers: order_no." in done.out
    assert "express" in done.out.splitlines()[1]
    return tmp_path / "model.json"


@pytest.mark.parametrize(("kind", "column", "spoil"), FAULTS)
def test_each_kind_of_problem_fails_the_gate(run, rng, tmp_path, model, kind, column, spoil):
    spoil(batch(rng, first=5_000)).write_csv(tmp_path / "later.csv")
    done = run("scan", tmp_path / "later.csv", "--model", model, "--fail-over", "100%", "--json")
    (problem,) = json.loads(done.out)["problems"]
    assert (done.code, problem["kind"], problem["column"]) == (1, kind, column)
    assert problem["message"] in done.err


@pytest.mark.parametrize("rows", [1, 5, 30, 1_000])
def test_sound_batches_have_no_problems(rng, model, rows):
    loaded = farout.load(model)
    assert sum(bool(loaded.scan(batch(rng, rows, 5_000)).problems) for _ in range(25)) <= 1


def test_with_since_the_recent_rows_are_held_against_the_earlier_ones(rng):
    days = np.datetime64("2024-01-01") + np.arange(100)
    table = pl.DataFrame({"day": days, "sales": [*rng.normal(100, 5, 99), None]})
    assert [problem["kind"] for problem in farout.scan(table, since="2024-04-09").problems] == ["empty"]
    assert not farout.scan(table, since="2024-04-01").problems


def test_a_share_of_1_is_refused_as_ambiguous(run, tmp_path):
    done = run("scan", tmp_path / "any.csv", "--fail-over", "1", "--json")
    assert done.code == 2 and "Write 1% or 100%" in json.loads(done.out)["error"]


def test_a_batch_from_one_group_has_that_group_s_scale(rng):
    shop = rng.integers(0, 5, 2_000)
    table = pl.DataFrame(
        {"shop": shop, "sales": 10.0**shop * rng.uniform(1, 2, 2_000), "returns": rng.poisson(0.02, 2_000)}
    )
    model = farout.fit(table.with_columns(pl.col("returns").clip(0, 1)), by="shop")
    later = table.filter(shop=4)
    later[0, "returns"] = 2
    assert not model.scan(later).problems


def test_a_column_of_one_label_is_watched(rng):
    table = batch(rng).with_columns(currency=pl.lit("USD"))
    (problem,) = farout.fit(table).scan(table.with_columns(currency=pl.lit("EUR"))).problems
    assert problem["message"] == "currency was always USD, and now mostly holds EUR."
