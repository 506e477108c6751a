"""A column's name is evidence of its role, and codes beside a short scale are named."""

import numpy as np
import pytest
from tables import flagged

import farout


def role_of(name, values):
    (column,) = farout.scan({name: values}).columns
    return column["role"]


@pytest.mark.parametrize("name", ["zip", "ZipCode", "customer_id", "InvoiceNo", "phone", "county fips", "product key"])
def test_identifiers_are_told_by_name(rng, name):
    assert role_of(name, rng.choice([2_139, 10_001, 10_002, 60_601, 94_060, 99_950], 200)) == "id"


@pytest.mark.parametrize("name", ["paid", "humid", "number of visits", "total", "price", "grid"])
def test_plain_words_name_no_identifier(rng, name):
    assert role_of(name, rng.integers(100, 900, 200)) == "measurement"


def test_a_name_does_not_overrule_fractions(rng):
    assert role_of("code", rng.normal(50, 2, 200)) == "measurement"


def test_weights_near_2000_are_no_years(rng):
    weights = np.append(rng.normal(2_000, 20, 200).round(), 1_800)
    assert flagged(farout.scan({"weight": weights})) == [200]
    assert role_of("built", weights) == "year"


@pytest.mark.parametrize(("top", "codes"), [(5, [8, 9]), (10, [97, 98, 99]), (6, [888]), (5, [-9, -8, -7])])
@pytest.mark.parametrize("share", [0.03, 0.25])
def test_survey_codes_are_named_whatever_their_share(rng, top, codes, share):
    answers = np.where(rng.random(1_000) < share, rng.choice(codes, 1_000), rng.integers(1, top + 1, 1_000))
    result = farout.scan({"q1": answers})
    assert sorted(code["value"] for code in result.codes) == codes
    assert not result.flagged_rows


@pytest.mark.parametrize("name", ["account_limit", "mobile_users", "phone_minutes", "tract_population"])
def test_a_word_that_only_qualifies_an_amount_names_no_identifier(rng, name):
    assert role_of(name, rng.integers(4_000, 6_000, 200)) == "measurement"


def test_a_column_that_the_user_asks_for_is_checked_whatever_its_name(rng):
    table = {"votes_no": np.append(rng.integers(4_000, 6_000, 200), 5_000_000)}
    assert flagged(farout.scan(table, columns="votes_no")) == [200]
