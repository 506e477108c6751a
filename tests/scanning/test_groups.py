"""Each row is judged within its group."""

import numpy as np
import pandas as pd
import pytest
from datasets import correlated
from numpy.testing import assert_allclose, assert_array_equal

import farout


@pytest.fixture
def grouped(rng):
    keys = rng.permutation(np.repeat(np.arange(24), np.repeat([12, 45, 120], 8)))
    values = correlated(rng, len(keys), 3, factors=1) + 10 * keys[:, None]
    values[rng.random(values.shape) < 0.01] *= 10
    values[rng.random(values.shape) < 0.03] = np.nan
    return pd.DataFrame(values, columns=list("abc")).assign(key=keys)


@pytest.mark.parametrize("method", ["sigma", "iqr", "by-shape", "mad", "adjbox", "esd"])
def test_a_group_gets_the_limits_that_it_would_get_alone(grouped, method):
    for group in farout.scan(grouped, method, by="key").to_dict()["groups"]:
        alone = farout.fit(grouped[grouped["key"] == int(group["group"])], method, ignore="key").columns
        assert group["columns"] == [pytest.approx(column) for column in alone]


def test_grouped_z_scores_match_pandas(grouped):
    groups = grouped.groupby("key")
    theirs = (grouped[list("abc")] - groups.transform("mean")) / groups.transform("std")
    result = farout.scan(grouped, "zscore", by="key")
    assert_allclose(result.cell_scores, theirs, atol=1e-9)
    assert_array_equal(result.mask, (theirs.abs() > 3).any(axis=1))


@pytest.mark.parametrize("method", ["auto", "esd"])
def test_a_column_with_too_few_values_in_a_group_takes_the_whole_tables_limits(rng, method):
    table = pd.DataFrame({"a": rng.normal(size=400), "b": rng.normal(size=400), "key": np.arange(400) // 20})
    table.loc[:19, "b"] = [0.1, 500.0] + [np.nan] * 18
    grouped, whole = farout.scan(table, method, by="key"), farout.scan(table, method, ignore="key")
    assert grouped.findings["row"][0] == 1
    assert grouped.findings.loc[0, ["score", "reason"]].tolist() == whole.findings.loc[0, ["score", "reason"]].tolist()


def test_a_group_of_infinite_rows_is_flagged_whatever_the_contamination(rng):
    table = pd.DataFrame({"a": rng.normal(size=60), "b": rng.normal(size=60), "key": np.arange(60) // 30})
    table.loc[30:, "a"] = np.inf
    assert farout.scan(table, "envelope", by="key", contamination=0.05).mask[30:].all()
