"""What auto finds between columns, and which cell it blames."""

import numpy as np
import pytest

import farout


def test_a_broken_pair(rng):
    x = rng.normal(size=1_000)
    values = np.column_stack([x, x + rng.normal(0, 0.05, 1_000), rng.normal(size=1_000)])
    values[3] = 1, -1, 1.8
    (found,) = farout.scan(values).findings.to_dicts()
    assert (found["row"], found["kind"]) == (3, "relation")
    assert found["expected"] == pytest.approx({"column_1": -1, "column_2": 1}[found["column"]], abs=0.1)


@pytest.mark.parametrize("culprit", range(3))
def test_a_third_column_settles_the_blame(rng, culprit):
    values = rng.normal(size=(1_000, 1)) + rng.normal(0, 0.1, (1_000, 3))
    values[3], values[3, culprit] = 1.5, -0.5
    assert farout.scan(values).findings.select("row", "column").rows() == [(3, f"column_{culprit + 1}")]


@pytest.mark.parametrize("seed", range(5))
def test_an_identity_vouches_for_far_values_and_names_the_slip(seed):
    rng = np.random.default_rng(seed)
    revenue = rng.lognormal(10, 1, 1_000).round()
    cost = (revenue * rng.uniform(0.6, 1.05, 1_000)).round()
    table, true_cost = {"revenue": revenue, "cost": cost, "profit": revenue - cost}, cost[4]
    assert not farout.scan(table).flagged_rows
    cost[4] *= 10
    assert farout.scan(table).findings.select("row", "column", "expected").rows() == [
        (4, "cost", pytest.approx(true_cost, rel=1e-3))
    ]


@pytest.mark.parametrize(("levels", "unit"), [(True, 3.7), (False, 1e20)])
def test_relations_do_not_depend_on_the_unit(rng, levels, unit):
    for _ in range(10):
        z = rng.normal(size=1_000)
        values = np.column_stack([np.round(z).clip(-1, 2) if levels else z, 3 * z + rng.normal(0, 0.3, 1_000)])
        values[:5, 1] += 6
        assert np.allclose(farout.scan(0.9 * values).scores, farout.scan(0.9 * unit * values).scores, rtol=1e-4)
