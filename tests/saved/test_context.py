"""A saved model keeps each column's context, and does without what another table does not offer."""

import numpy as np
import polars as pl
import pytest
from context_tables import WRONG, faulty_shops, flagged_columns, shops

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
