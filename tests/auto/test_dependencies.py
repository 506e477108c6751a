"""A label that breaks a dependency which the other rows keep."""

import numpy as np
import polars as pl
import pytest
from text_tables import orders, scanned, with_cells

import farout


@pytest.fixture
def places():
    return orders().select("city", "country")


def test_the_dependent_label_is_blamed_and_the_context_is_named(places):
    report = farout.scan(with_cells(places, 7, city="Lyon", country="Spain")).to_dict()
    (record,) = report["findings"]
    assert [record[key] for key in ("row", "kind", "column", "text")] == [7, "label", "country", "Spain"]
    assert (record["expected_text"], record["given"]) == ("France", "city = Lyon")
    assert report["context"] == ["country given city"]


def test_a_missing_label_breaks_nothing(places):
    assert scanned(with_cells(with_cells(places, 7, country=None), 8, country="n/a")) == {}


def test_a_tendency_is_no_dependency(places):
    spoiled = places.with_columns(
        country=pl.when(pl.int_range(600) % 20 == 0).then(pl.lit("Italy")).otherwise("country")
    )
    assert scanned(spoiled) == {}


def test_a_key_with_two_frequent_labels_keeps_both():
    twin = pl.DataFrame({"city": ["Paris"] * 20, "country": ["Spain"] * 20})
    table = pl.concat([with_cells(orders(5_000).select("city", "country"), 7, city="Lyon", country="Spain"), twin])
    assert scanned(table) == {7: ("country", "Spain", "France")}


def test_a_dependency_may_hold_for_only_some_keys(rng):
    work = np.array(["retired", "employed"] * 200)
    table = pl.DataFrame(
        {"work": work, "sector": np.where(work == "retired", "none", rng.choice(["retail", "health"], 400))}
    )
    assert scanned(with_cells(table, 0, sector="retail")) == {0: ("sector", "retail", "none")}


def test_a_nearly_constant_label_depends_on_nothing(places):
    assert scanned(places.with_columns(status=pl.Series(["returned"] + ["delivered"] * 599))) == {}


@pytest.fixture
def customers(rng):
    number = rng.integers(0, 100, 1_000)
    regions, tiers = np.array(["north", "south", "east", "west"]), np.array(["gold", "silver", "bronze"])
    return pl.DataFrame({"customer": 7_000 + 13 * number, "region": regions[number % 4], "tier": tiers[number % 3]})


def test_a_whole_number_can_fix_a_label(customers):
    assert scanned(with_cells(customers, 3, customer=7_000, region="west", tier="gold")) == {
        3: ("region", "west", "north")
    }


def test_a_wrong_number_gives_one_finding_and_nothing_to_impute(customers):
    table = with_cells(customers, 3, customer=7_000, region="west", tier="silver")
    (record,) = farout.scan(table).to_dict()["findings"]
    assert (record["row"], record["expected_text"]) == (3, None) and "a wrong customer?" in record["reason"]


def test_a_key_that_breaks_two_dependencies_is_blamed(customers):
    table = with_cells(customers, 3, customer=7_000, region="west", tier="silver")
    assert scanned(table.with_columns(customer=pl.format("c{}", "customer"))) == {3: ("customer", "c7000", None)}


@pytest.mark.parametrize(("name", "wrong", "right"), [("country", "Spain", "France"), ("code", "ES", "FR")])
def test_in_a_panel_the_key_that_is_a_row_short_settles_the_blame(name, wrong, right):
    panel = pl.DataFrame({"country": ["France", "Spain", "Italy", "Chile"] * 30, "code": ["FR", "ES", "IT", "CL"] * 30})
    assert scanned(with_cells(panel, 0, **{name: wrong})) == {0: (name, wrong, right)}


def test_a_long_table_is_counted_beyond_its_sample():
    table = with_cells(orders(40_000).select("city", "country"), 399, city="Lyon", country="Spain")
    assert scanned(table) == {399: ("country", "Spain", "France")}


@pytest.mark.parametrize("rows", [15, 60, 400, 5_000])
def test_random_labels_raise_no_alarm(rows):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        table = {}
        for levels in (2, 2, 3, 5, 12, 40, 300):
            codes = rng.choice(levels, rows, p=rng.dirichlet(np.full(levels, 0.5)))
            table[f"column {len(table)}"] = [f"level {code}" for code in codes]
        assert scanned(table) == {}


@pytest.mark.parametrize(("action", "written"), [("blank", None), ("impute", 10_115), ("cap", 10_115)])
def test_a_wrong_postcode_is_treated_and_not_the_labels_beside_it(action, written):
    zips = {"Paris": 75_001, "Lyon": 69_001, "Berlin": 10_115, "Hamburg": 20_095, "Madrid": 28_001, "Seville": 41_001}
    table = orders().with_columns(zip=pl.col("city").replace_strict(zips))
    table = with_cells(table, 9, city="Lyon", country="France", zip=10_115)
    result = farout.scan(table)
    assert result.findings.select("row", "column", "value").rows() == [(9, "zip", 10_115)]
    assert result.clean(action).equals(with_cells(table, 9, zip=written))
    assert "10115" in result.report()
