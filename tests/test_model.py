"""A fitted model judges other tables."""

import json

import polars as pl
import pytest
from numpy.testing import assert_array_equal
from tables import flagged, sensors

import farout


def test_missing_and_retyped_columns_and_unseen_groups():
    model = farout.fit(table := sensors(), "iqr", by="site")
    with pytest.raises(farout.FaroutError, match=r"lacks.*'load'"):
        model.scan(table.drop("load"))
    with pytest.raises(farout.FaroutError, match=r"'load' held numbers.*text"):
        model.scan(table.with_columns(load=pl.lit("high")))
    assert "never saw" in model.scan(table.with_columns(site=pl.lit("new"))).notes[-1]
    assert flagged(model.scan(table.select(table.columns[::-1]).with_columns(extra=1.5))) == flagged(model.scan(table))
    assert model.scan(table[:3].with_columns(load=None)).rows == 3


def test_a_data_gate(run, example, tmp_path):
    run("fit", example, "-o", model := tmp_path / "m.json")
    pl.read_csv(example).with_columns(pl.col("price") * 100).write_parquet(cents := tmp_path / "cents.parquet")
    assert [run("scan", path, "--model", model, "--fail-over", 0.05).code for path in (example, cents)] == [0, 1]


@pytest.mark.parametrize("convert", [pl.DataFrame, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow, pl.DataFrame.to_dict])
def test_score_matches_columns_by_name(convert):
    table = sensors().select("wave", "load", "power")
    model, reordered = farout.fit(table, "iqr"), table.select("power", pl.lit("x"), "wave", "load")
    assert_array_equal(model.score(convert(reordered)), model.score(table.to_numpy()))
    assert model.score(reordered.row(7, named=True)) == model.score(table.row(7))
    with pytest.raises(farout.FaroutError, match="No column named 'load'"):
        model.score(convert(reordered.rename({"load": "other"})))


def test_a_skipped_column_may_be_absent_although_it_has_codes():
    model = farout.fit(sensors().with_columns(same=1.0), "iqr", missing=-999)
    assert flagged(model.scan(sensors())) == flagged(farout.scan(sensors(), "iqr", missing=-999))


def test_the_id_is_found_in_another_letter_case():
    model = farout.fit({"key": list("abcdefgh"), "km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr", id="key")
    assert model.scan({"KEY": ["p", "q"], "km": [12, 40]}).findings["id"].to_list() == ["q"]


def test_a_code_added_by_hand_in_another_letter_case(tmp_path):
    table = {"km": [10, 12, 11, 13, 12, 11, 10, 500]}
    farout.fit(table, "iqr").save(path := tmp_path / "m.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"codes": [{"column": "KM", "value": 500}]}))
    assert farout.load(path).scan(table).clean("impute")["km"][-1] in (11, 12)


@pytest.mark.parametrize(("option", "words"), [("sheeet", "Did you mean 'sheet'"), ("k", "Fit a new one")])
def test_an_option_that_a_model_does_not_take(option, words):
    with pytest.raises(farout.FaroutError, match=words):
        farout.fit(sensors(), "iqr").scan(sensors(), **{option: 2})
