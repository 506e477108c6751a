"""Each finding can have an action of its own, and every format applies the one plan that they give."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import farout

# The quartiles are 10 and 14 and the median is 12, so the upper limit is 20.
X = [10, 12, 14] * 12
X[2], X[5], X[8], X[11], X[14] = 100, 200, 300, 400, 500
TABLE = pd.DataFrame({"name": [f"n{row}" for row in range(len(X))], "x": X})
ACTIONS = {2: "drop", 5: "cap", 8: "blank", 11: "impute"}
FILES = {
    "csv": (pd.DataFrame.to_csv, pd.read_csv),
    "xlsx": (pd.DataFrame.to_excel, partial(pd.read_excel, engine="openpyxl")),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
}


def reviewed(result, words, field="decision"):
    """As a dict of lists, given what to fill in by row."""
    findings = [found for found in result.to_dict()["findings"] if found["row"] in words]
    return {"key": [found["key"] for found in findings], field: [words[found["row"]] for found in findings]}


def cleaned(table, default="flag", output=None):
    """Row 14 is left to the default."""
    result = farout.scan(table, "iqr")
    return result.clean(default, output, decisions=reviewed(result, ACTIONS))


def assert_applied(cleaned):
    expected = TABLE.assign(x=TABLE["x"].replace({200: 20, 300: np.nan, 400: 12}), farout_flag=TABLE["x"] == 500)
    expected = expected.drop(index=2).reset_index(drop=True)
    found = cleaned[list(expected)].astype({"x": float}).reset_index(drop=True)
    assert_frame_equal(found, expected)


@pytest.mark.parametrize("ending", FILES)
def test_a_file_applies_a_plan_without_flags(tmp_path, ending):
    write, read = FILES[ending]
    write(TABLE, source := tmp_path / f"in.{ending}", index=False)
    cleaned(source, "cap", output := tmp_path / f"out.{ending}")
    expected = TABLE.assign(x=TABLE["x"].replace({200: 20, 300: np.nan, 400: 12, 500: 20})).drop(index=2)
    assert_frame_equal(read(output).astype({"x": float}), expected.reset_index(drop=True))


@pytest.mark.parametrize(
    "ending",
    ["csv", "xlsx", "parquet"],
)
def test_a_file_applies_the_plan(tmp_path, ending):
    write, read = FILES[ending]
    write(TABLE, source := tmp_path / f"in.{ending}", index=False)
    cleaned(source, "flag", output := tmp_path / f"out.{ending}")
    assert_applied(read(output))


def test_a_pandas_frame_applies_the_plan():
    assert_applied(cleaned(TABLE))


def test_the_log_names_each_action():
    result = farout.scan(TABLE, "iqr")
    log = pl.from_pandas(result.changes("flag", decisions=reviewed(result, ACTIONS)))
    assert log.select("row", "action", "old", "new").rows() == [
        (2, "drop", 100, None),
        (5, "cap", 200, 20),
        (8, "blank", 300, None),
        (11, "impute", 400, 12),
        (14, "flag", 500, 500),
    ]


ORDERS = Path(__file__).parents[2] / "examples/orders.csv"


def changed_cells(before, after):
    old, new = (pl.read_csv(path, infer_schema=False) for path in (before, after))
    return {(row, name): new[row, name] for name in old.columns for row in old[name].ne_missing(new[name]).arg_true()}


@pytest.fixture
def review(run, tmp_path):
    """The orders' findings: the price is repaired, the date typed, Gemrany imputed and Spain kept."""
    assert run("scan", ORDERS, "--findings", tmp_path / "found.csv").code == 0
    table = pl.read_csv(tmp_path / "found.csv", infer_schema=False).sort("row")
    words = {"41": "Repair ", "97": "impute", "188": "KEEP"}
    return table.with_columns(
        decision=pl.col("row").replace_strict(words, default=None),
        new_value=pl.col("row").replace_strict({"250": "12 May 2026"}, default=None),
    )


def german(table, path):
    table.with_columns(pl.col("score", "value", "expected").str.replace(".", ",", literal=True)).write_csv(
        path.with_suffix(".csv"), separator=";", include_bom=True, line_terminator="\r\n"
    )


SAVINGS = {
    "csv": lambda table, path: table.reverse().write_csv(path),
    "short.csv": lambda table, path: table.select("key", "decision", "new_value").write_csv(path),
    "german.csv": german,
    "xlsx": lambda table, path: table.write_excel(path),
    "parquet": lambda table, path: table.write_parquet(path),
}


@pytest.mark.parametrize("ending", SAVINGS)
def test_the_command_does_exactly_what_was_decided(run, tmp_path, review, ending):
    SAVINGS[ending](review, path := tmp_path / f"review.{ending}")
    done = run("clean", ORDERS, "--decisions", path, "-o", out := tmp_path / "out.csv", "--log", tmp_path / "log.csv")
    assert "Carried out 3 decisions" in done.out
    changed = changed_cells(ORDERS, out)
    assert float(changed.pop((41, "price"))) == 129
    assert changed == {(97, "country"): "Germany", (250, "ordered"): "2026-05-12"}
    assert pl.read_csv(tmp_path / "log.csv")["action"].to_list() == ["repair", "impute", "set"]


def test_what_was_kept_stays_quiet_in_a_file_saved_otherwise(run, tmp_path, review):
    review.write_csv(tmp_path / "review.csv")
    table = pl.read_csv(ORDERS, try_parse_dates=True).reverse()
    table = table.select(table.columns[::-1]).rename(str.upper)
    table.write_csv(tmp_path / "later.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    done = run("scan", tmp_path / "later.csv", "--decisions", tmp_path / "review.csv")
    assert "3 rows stand out" in done.out and "Spain" not in done.out
    assert "1 finding is left out, as review.csv says keep." in done.out


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 2)), min_size=8, max_size=8), st.randoms())
def test_keys_survive_any_order_and_any_library(others, random):
    table, order = pl.DataFrame({"other": others, "x": [1, 2, 3, 2, 1, 2, 70, 90]}), list(range(8))
    random.shuffle(order)
    keys = [set(farout.scan(own, "mad", columns="x").findings["key"]) for own in (table, table[order].to_pandas())]
    assert keys[0] == keys[1] and len(keys[0]) == 2


def test_the_way_keys_are_made_never_changes():
    assert farout.scan(TABLE, "iqr").findings["key"][0] == "kef003e2650-4f58-317808"


@pytest.mark.parametrize("ids", [None, "name"])
def test_a_decision_whose_cell_has_changed_is_reported_and_not_applied(ids):
    decisions = reviewed(farout.scan(TABLE, "iqr", id=ids), {2: "blank", 5: "blank"})
    changed = TABLE.assign(x=TABLE["x"].replace(100, 101))
    with pytest.warns(UserWarning, match="cell has changed"):
        cleaned = farout.scan(changed, "iqr", id=ids).clean(decisions=decisions)
    assert np.flatnonzero(cleaned["x"].isna()).tolist() == [5]


def test_with_an_id_other_cells_may_change():
    decisions = reviewed(farout.scan(TABLE.assign(note="a"), "iqr", id="name"), {2: "keep"})
    assert farout.scan(TABLE.assign(note="b"), "iqr", id="name", decisions=decisions).flagged_rows == 4


def test_decisions_apply_without_the_options_of_their_scan():
    decisions = reviewed(farout.scan(TABLE, "iqr", id="name"), {2: 10.5}, "new_value")
    result = farout.scan(TABLE.astype({"x": float}), "sigma", k=9)
    assert not result.flagged_rows
    assert result.clean(decisions=decisions)["x"][2] == 10.5
    with pytest.raises(farout.FaroutError, match="does not flag that cell"):
        result.clean(decisions={"key": decisions["key"], "decision": ["impute"]})


def test_rows_that_are_alike_can_be_decided_apart():
    result = farout.scan({"x": [*X[15:], 900, 900]}, "iqr")
    decisions = result.findings.sort("row").with_columns(decision=pl.Series(["keep", "blank"]))
    assert result.clean(decisions=decisions)["x"][-2:] == [900, None]
    with pytest.warns(UserWarning, match="has a double"):
        assert farout.scan({"x": [*X[18:], 900, 900]}, "iqr").clean(decisions=decisions)["x"][-2:] == [900, 900]


def test_a_whole_row_is_kept_or_dropped():
    result = farout.scan(TABLE.assign(y=range(len(X))), "knn", contamination=0.05)
    assert len(result.clean(decisions=reviewed(result, {14: "drop", 11: "keep"}))) == len(X) - 1
    with pytest.raises(farout.FaroutError, match="whole row"):
        result.clean(decisions=reviewed(result, {14: "blank"}))


@pytest.mark.parametrize(
    ("word", "new_value", "message"),
    [
        ("kep", None, "Did you mean 'keep'"),
        (None, "cheap", "holds numbers"),
        ("drop", "12", "both the decision drop and a new value"),
    ],
)
def test_a_bad_decision_is_an_error_with_its_line(run, tmp_path, review, word, new_value, message):
    review = review.sort(pl.col("column") == "price")
    review[3, "decision"], review[3, "new_value"] = word, new_value
    review.write_csv(tmp_path / "review.csv")
    done = run("clean", ORDERS, "--decisions", tmp_path / "review.csv", "-o", tmp_path / "out.csv")
    assert done.code == 2 and "review.csv, line 5" in done.err and message in done.err
    assert not (tmp_path / "out.csv").exists()


def test_a_value_that_its_type_cannot_hold_is_refused():
    result = farout.scan(pl.from_pandas(TABLE), "iqr")
    with pytest.raises(farout.FaroutError, match=r"cannot hold 10\.5"):
        result.clean(decisions=reviewed(result, {2: 10.5}, "new_value"))


def test_a_file_without_findings_decides_nothing(tmp_path):
    farout.scan(TABLE, "sigma", k=9).save_findings(tmp_path / "none.csv")
    assert_frame_equal(farout.scan(TABLE, "iqr").clean(decisions=tmp_path / "none.csv"), TABLE)


def test_a_keep_that_matches_nothing_is_reported_before_an_action_treats_its_cell():
    decisions = reviewed(farout.scan(TABLE, "iqr"), {2: "keep"})
    with pytest.warns(UserWarning, match="No finding here matches the keep"):
        farout.scan(TABLE.assign(name="a"), "iqr").clean("blank", decisions=decisions)


def test_a_value_that_could_be_thousands_is_refused_where_the_marks_differ(tmp_path):
    pl.from_pandas(TABLE).with_columns(pl.col("x") + 0.5).write_csv(
        tmp_path / "in.csv", separator=";", decimal_comma=True
    )
    result = farout.scan(tmp_path / "in.csv", "iqr")
    pl.DataFrame(reviewed(result, {2: "5,123"}, "new_value")).write_csv(tmp_path / "review.csv")
    with pytest.raises(farout.FaroutError, match="decimals or thousands"):
        result.clean(decisions=tmp_path / "review.csv")


@pytest.mark.parametrize("typed", ["2024-03-25", "25.03.2024", "03/25/2024"])
def test_a_new_date_is_spelled_like_its_column(typed):
    result = farout.scan({"day": [*(f"03/{day:02}/2024" for day in range(1, 25)), "03/25/2204"]})
    assert result.clean(decisions=reviewed(result, {24: typed}, "new_value"))["day"][-1] == "03/25/2024"


def test_a_decision_in_a_dropped_row_is_not_logged():
    result = farout.scan(TABLE.assign(y=X), "iqr")
    key = result.findings.query("row == 2 and column == 'x'")["key"]
    assert set(result.changes("drop", decisions={"key": key, "new_value": [12]})["action"]) == {"drop"}


def test_a_decision_never_reaches_a_sound_cell_with_the_same_id():
    model, table = farout.fit(TABLE, "iqr", id="name"), pd.DataFrame({"name": ["a", "a"], "x": [100, 12]})
    decisions = reviewed(model.scan(table), {0: "drop"})
    with pytest.warns(UserWarning, match="Not applied"):
        assert len(farout.scan(table, "sigma", id="name").clean(decisions=decisions)) == 2


def test_a_column_without_a_name_has_keys():
    result = farout.scan(pl.DataFrame({"": X, "y": range(len(X))}), "iqr")
    assert result.clean(decisions=reviewed(result, {2: "blank"})).null_count().row(0) == (1, 0)
