"""A number is judged given its group, its neighbours and curves of other columns."""

import numpy as np
import polars as pl
import pytest
import quality
from context_tables import WRONG, faulty_shops, flagged_columns, shops
from tables import flagged

import farout


@pytest.fixture(scope="module")
def result():
    return farout.scan(faulty_shops())


def test_values_that_are_ordinary_in_their_columns_are_found(result):
    assert flagged_columns(result) == WRONG
    assert not farout.scan(faulty_shops(), "iqr").mask[list(WRONG)].any()


def test_each_finding_says_what_it_was_compared_with(result):
    given = dict(result.findings.select("column", "given").rows())
    product = shops()[100, "product"]
    assert given == {"price": f"product = {product}", "stock": "the neighbouring rows", "energy": "temperature"}


def test_the_output_names_the_context(result):
    assert "Judged: price within product; stock against the neighbouring rows; energy against" in str(result)
    assert "Skipped product: text, used only as context" in str(result)


def test_impute_writes_what_the_context_implies(result):
    cleaned = result.clean("impute")
    for row, name in WRONG.items():
        assert cleaned[row, name] == pytest.approx(shops()[row, name], rel=0.06)


def test_streaming_gives_the_same_findings(result, tmp_path, small_batches):
    faulty_shops().write_csv(tmp_path / "t.csv")
    streamed = farout.scan(tmp_path / "t.csv", engine="stream").findings
    assert streamed.select("row", "reason").rows() == result.findings.select("row", "reason").rows()


def test_a_row_beside_a_step_is_no_finding(rng):
    payments = np.where(np.arange(400) % 40 == 20, 3_000, -rng.uniform(1, 80, 400))
    payments[22::40] = -1_200
    assert not farout.scan({"balance": (5_000 + payments.cumsum()).round(2)}).flagged_rows


def test_a_panel_sorted_by_year_finds_each_entity_s_neighbours(rng):
    paths = 100 + rng.normal(0, 1, (60, 8)).cumsum(axis=0) + np.arange(60)[:, None] * rng.normal(0, 1, 8)
    paths[30, 3] += 15
    table = {"year": np.repeat(np.arange(1960, 2020), 8), "country": list("ABCDEFGH") * 60, "index": paths.ravel()}
    assert flagged(farout.scan(table)) == [30 * 8 + 3]


def test_a_total_computed_from_a_wrong_price_does_not_vouch_for_it(rng):
    table = shops().select("product", "price", quantity=rng.integers(1, 6, 1_200))
    table[100, "price"] = faulty_shops()[100, "price"]
    found = farout.scan(table.with_columns(total=pl.col("price") * pl.col("quantity"))).findings.sort("column")
    assert found.select("row", "column").rows() == [(100, "price"), (100, "total")]
    assert found[0, "expected"] == pytest.approx(shops()[100, "price"], abs=2)


@pytest.mark.parametrize("options", [{}, {"by": "sample"}])
def test_triplicates_borrow_their_spread_and_keep_their_centre(rng, options):
    levels = rng.uniform(18, 32, 24)
    values = np.repeat(levels, 3) + rng.normal(0, 0.15, 72)
    values[22] += 4 if levels[7] < 25 else -4
    table = {"sample": [f"S{row // 3}" for row in range(72)], "ct": values.round(2)}
    (found,) = farout.scan(table, **options).to_dict()["findings"]
    assert found["row"] == 22
    assert found["expected"] == pytest.approx(levels[7], abs=0.4)


def test_a_noisy_group_keeps_its_own_spread(rng):
    scale = np.tile([0.1, 3], 200)
    values = np.tile([50, 52], 200) + scale * rng.uniform(-1, 1, 400)
    values[0] += 2
    assert flagged(farout.scan({"scale": ["fine", "coarse"] * 200, "grams": values})) == [0]


def test_the_small_groups_of_a_long_table_are_judged_too(rng):
    product = np.concatenate([rng.integers(5, size=200_000), np.repeat(np.arange(5, 205), 6)])
    rng.shuffle(product)
    price = rng.uniform(10, 90, 205)[product] + rng.uniform(-1, 1, len(product))
    wrong = sorted(np.flatnonzero(product == rare)[0] for rare in range(5, 25))
    price[wrong] += np.where(price[wrong] < 50, 20, -20)
    assert flagged(farout.scan({"product": [f"P{number}" for number in product], "price": price})) == wrong


@pytest.mark.parametrize("kind", ["useless labels", "group levels", "triplicates", "prices", "curve", "random walk"])
def test_clean_tables_seldom_get_a_finding(kind):
    # At a true rate of 5%, more than 8 of 60 happens under 3 times in 1,000.
    assert quality.false_labelled_tables(kind, 300, 60) <= 8 / 60


def test_little_power_is_said_of_a_long_tail(rng):
    text = str(farout.scan({"sales": rng.lognormal(5, 1.5, 300), "height": rng.normal(170, 8, 300)}))
    assert "Nothing stands out.\nThe check had little power in sales: even ten times" in text


def test_little_power_is_said_of_a_short_table():
    assert "With only 6 rows the check had little power" in str(farout.scan({"x": [5.1, 7.2, 6.3, 6.9, 5.5, 8.4]}))


def test_little_power_is_not_said_where_context_gives_power(rng):
    sales = np.repeat(rng.lognormal(5, 1.5, 30), 10) * rng.uniform(0.9, 1.1, 300)
    text = str(farout.scan({"shop": [f"S{row // 10}" for row in range(300)], "sales": sales}))
    assert "Nothing stands out" in text
    assert "little power" not in text


def order_lines(rng, rows=2_000):
    product, prices = rng.integers(6, size=rows), np.array([1.5, 4.2, 12.9, 34, 149, 1_099])
    columns = {"product": [f"P{number}" for number in product], "price": prices[product]}
    table = pl.DataFrame(
        columns | {"qty": rng.geometric(0.45, rows), "discount": rng.choice([0, 0, 0, 0.05, 0.1], rows)}
    )
    return table.with_columns(total=(pl.col("qty") * pl.col("price") * (1 - pl.col("discount"))).round(2))


@pytest.mark.parametrize("seed", range(4))
def test_a_wrong_total_is_found_and_no_total_is_learned_by_heart(seed):
    table = order_lines(np.random.default_rng(seed))
    table[7, "total"] *= 3
    assert flagged(farout.scan(table)) == [7]


def test_repeated_rows_make_no_groups_of_an_amount(rng):
    assert not farout.scan(
        np.repeat(rng.normal(50, 5, (200, 2)).round(2), 3, axis=0)[rng.permutation(600)]
    ).flagged_rows


def test_rows_without_a_label_are_no_group():
    table = shops().select("product", "price")
    cheapest, dearest = table["price"].arg_sort()[:12].to_list(), table["price"].arg_max()
    table[[*cheapest, dearest], "product"] = None
    assert not farout.scan(table).flagged_rows


def test_far_neighbours_do_not_count_against_a_row():
    table = shops()
    for row in (300, 301, 303):
        table[row, "stock"] *= 100
    assert flagged(farout.scan(table)) == [300, 301, 303]


def test_both_of_a_pair_are_in_doubt_if_both_are_ordinary(rng):
    values = np.repeat(rng.uniform(10, 90, 60), 2) + rng.normal(0, 0.1, 120)
    values[[20, 21]] = 50, 80
    assert flagged(farout.scan({"sample": [f"S{row // 2}" for row in range(120)], "ct": values})) == [20, 21]


def test_a_number_is_not_blamed_for_a_label_that_is_found_wrong(rng):
    city = rng.integers(6, size=600)
    table = pl.DataFrame({"city": [f"C{own}" for own in city], "zone": [f"Z{own // 2}" for own in city]})
    table = table.with_columns(fare=10 + 20 * (city // 2) + rng.uniform(-1, 1, 600))
    table[5, "zone"] = f"Z{(city[5] // 2 + 1) % 3}"
    assert flagged_columns(farout.scan(table)) == {5: "zone"}
    assert len(farout.scan(table).findings) == 1


def test_a_gross_value_is_capped_to_its_group_s_band(rng):
    costs = np.repeat([100.0, 1_000.0], 100) * rng.uniform(0.9, 1.1, 200)
    costs[0] = 50_000
    cleaned = farout.scan({"ward": ["a"] * 100 + ["b"] * 100, "cost": costs}, by="ward").clean("cap")
    assert 110 < cleaned["cost"][0] < 200
