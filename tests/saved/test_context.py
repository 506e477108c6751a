"""A saved model keeps each column's context, and does without what another table does not offer."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from context_tables import WRONG, faulty_shops, flagged_columns, shops
from text_tables import days, orders

import farout


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "shops.json"
    with pytest.warns(UserWarning, match="holds labels or group values"):
        farout.fit(faulty_shops()).save(path)
    return farout.load(path)


def test_it_gives_the_findings_of_a_scan(model):
    assert model.scan(faulty_shops()).findings.equals(farout.scan(faulty_shops()).findings)


def test_a_sound_later_table_passes(model):
    assert not model.scan(shops(seed=7)).flagged_rows


def test_rows_in_another_order_are_not_compared_with_their_neighbours(model, rng):
    order = rng.permutation(1_200)
    result = model.scan(faulty_shops()[order])
    assert {order[row]: name for row, name in flagged_columns(result).items()} == {100: "price", 900: "energy"}
    assert "stock went without the neighbouring rows" in result.notes[0]
    assert "neighbouring" not in " ".join(result.to_dict()["context"])


def test_an_unseen_label_falls_back_to_the_column(model):
    table = shops()
    table[3, "product"], table[4, "product"], table[4, "price"] = "new", "new", 5_000.0
    result = model.scan(table)
    assert flagged_columns(result) == {4: "price"}
    assert result.notes == ["Groups of product that the model does not know fell back to its whole table: new."]


def test_a_table_without_the_label_keeps_its_other_context(model):
    result = model.scan(faulty_shops().drop("product"))
    assert flagged_columns(result) == {row: name for row, name in WRONG.items() if name != "price"}


def test_bare_numbers_are_scored_by_what_they_allow(model):
    scores = model.score(faulty_shops().drop("product").to_numpy())
    assert np.flatnonzero(scores > model.cut_off).tolist() == [900]


def test_other_letter_case_keeps_the_context(model):
    table = faulty_shops().select(pl.all().name.to_uppercase())
    assert flagged_columns(model.scan(table)) == {row: name.upper() for row, name in WRONG.items()}


def test_its_notes_are_those_of_a_scan():
    assert farout.fit(orders()).scan(orders()).notes == farout.scan(orders()).notes == []


def test_a_label_that_it_does_not_use_is_not_saved(tmp_path):
    table = shops()
    table[3, "product"] = "a private remark"
    with pytest.warns(UserWarning, match="holds labels"):
        farout.fit(table).save(tmp_path / "m.json")
    assert "private" not in (tmp_path / "m.json").read_text()


def test_next_year_s_rows_of_a_panel_are_judged_within_their_entity(rng):
    sizes = rng.lognormal(15, 1.5, 20)[:, None] * 1.01 ** np.arange(30) * rng.normal(1, 0.001, (20, 30))
    panel = pl.DataFrame({"country": np.repeat([f"C{number}" for number in range(20)], 30), "people": sizes.ravel()})
    later = panel[29::30]
    later[4, "people"] *= 3
    assert flagged_columns(farout.fit(panel).scan(later)) == {4: "people"}


def test_a_stray_day_of_the_fit_is_ordinary_once_time_has_reached_it():
    model = farout.fit(pl.DataFrame({"day": [*days(100), date(2025, 3, 1)]}))
    assert not model.scan(pl.DataFrame({"day": days(12, date(2025, 2, 25))})).flagged_rows
