"""Far values that are many and alike are left alone, and those that are not are still found."""

import numpy as np
import pytest
from tables import flagged

import farout


def test_a_far_group_is_vouched_for_and_judged_within_itself(rng):
    payee = np.array(["cafe"] * 400, object)
    amount = -rng.uniform(3, 9, 400)
    payee[::33], amount[::33] = "rent", -1_150
    amount[50] = -640
    result = farout.scan({"payee": payee.tolist(), "amount": amount.round(2)})
    assert flagged(result) == [50]
    assert result.notes == ["amount is far from the rest wherever payee = rent. Left alone."]


@pytest.mark.parametrize("share", [0.015, 0.02, 0.03, 0.05])
def test_a_second_tier_is_a_population_at_any_like_share(rng, share):
    price = np.where(rng.random(3_000) < share, rng.normal(400, 8, 3_000), rng.uniform(20, 30, 3_000))
    result = farout.scan({"price": price})
    assert not result.flagged_rows
    assert sum("population" in note for note in result.notes) == 1


def test_a_batch_in_another_unit_is_no_population(rng):
    grams = rng.uniform(48, 52, 2_000)
    grams[::50] *= 1_000
    assert flagged(farout.scan({"mass": grams})) == list(range(0, 2_000, 50))


@pytest.mark.parametrize("month", ["2010-12", "2011-01"])
def test_returns_are_a_population_in_like_months(data, month):
    result = farout.scan(data / f"real/retail_{month}.csv.gz")
    assert result.share < 0.005
    assert any(note.startswith("Quantity has a population of its own at -") for note in result.notes)
    assert not result.findings["reason"].str.contains("pounds|inches").any()


@pytest.mark.parametrize("values", [[2, 3, 2, 4, 800], [2, 4, 6, 8, 10, 400]])
def test_a_gross_value_among_a_few_is_found(values):
    assert flagged(farout.scan(values)) == [len(values) - 1]


@pytest.mark.parametrize("seed", range(5))
def test_values_strewn_over_a_fifth_of_a_column_are_found(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(50, 2, 300)
    values[rng.choice(300, 60, replace=False)] = rng.uniform(-200, 300, 60)
    mask = farout.scan(values).mask
    assert mask[np.abs(values - 50) > 25].all()
    assert not mask[np.abs(values - 50) < 5].any()
