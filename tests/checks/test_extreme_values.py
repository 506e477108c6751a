"""Values at the ends of what a float can hold, and columns that span many orders of size."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from tables import ALL, flagged

import farout
from farout._cleaning.planning import ACTIONS


@pytest.fixture
def huge(rng):
    return np.append(rng.normal(1e308, 3e306, 59), 1.79e308)


@pytest.mark.parametrize("method", ALL)
def test_huge_values_are_judged_as_in_a_smaller_unit(huge, method):
    result, smaller = farout.scan(huge, method), farout.scan(huge / 2.0**100, method)
    assert 59 in flagged(result)
    assert flagged(result) == flagged(smaller)
    assert_allclose(result.scores, smaller.scores, rtol=1e-3)


@pytest.mark.parametrize("method", ALL)
def test_every_command_takes_huge_values(run, tmp_path, huge, method):
    pl.DataFrame({"a": huge}).write_csv(table := tmp_path / "huge.csv")
    commands = [
        ["scan", "--json"],
        ["clean"],
        ["explain", "--row", 59],
        ["report", "-o", tmp_path / "report.html"],
        ["plot", "--column", "a", "-o", tmp_path / "plot.svg"],
        ["fit", "-o", tmp_path / "model.json"],
        *(["clean", "--action", action, "-o", tmp_path / f"{action}.csv"] for action in ACTIONS),
    ]
    for command, *options in commands:
        done = run(command, table, "--method", method, *options)
        assert done.code == 0 or "These findings are whole rows" in done.err
    assert run("scan", table, "--model", tmp_path / "model.json").code == 0


@pytest.mark.parametrize(
    "values",
    [np.linspace(1.5e308, 1.797e308, 60), np.linspace(-1, 1, 60) * 1.7e308, np.arange(60) % 3 * 5e-324],
    ids=["largest", "both signs", "smallest"],
)
def test_values_at_the_ends_of_the_floats_are_drawn(values):
    assert "<svg" in farout.scan(values, "iqr").report()


@pytest.mark.parametrize("seed", range(5))
def test_equal_columns_of_a_very_skewed_table_still_predict_another(seed):
    rng = np.random.default_rng(seed)
    size = rng.lognormal(0, 6, 300)
    table = {"a": size, "b": size, "c": size, "d": size * rng.normal(1, 0.01, 300)}
    assert farout.scan(table).rows == 300
