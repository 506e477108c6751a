"""A guess must not destroy data, and every figure is true of the file that would be written."""

import re
import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest

import farout


@pytest.fixture
def ages(rng):
    return rng.normal(45, 8, 600).round()


@pytest.mark.parametrize(
    ("code", "certain", "top"),
    [
        (-999, True, False),
        (9999, True, False),
        (-200, False, False),
        (-100, False, False),
        (-1, False, False),
        (0, False, False),
        (99, False, True),
    ],
)
def test_a_code_is_named_once_and_changed_only_if_certain(ages, code, certain, top):
    ages[:12] = code
    result = farout.scan(ages)
    assert result.codes == [{"column": "column_1", "value": code, "count": 12, "certain": certain, "top_code": top}]
    assert not result.flagged_rows
    for action in ("blank", "impute"):
        assert (result.clean(action) != ages).sum() == (12 if certain else 0)
    assert (result.clean("drop") == ages).all()
    assert np.isnan(farout.scan(ages, missing=code).clean("blank")).sum() == 12


@pytest.mark.parametrize(("scale", "code", "certain"), [((1, 6), 9, False), ((1, 6), 99, True), ((0, 361), 999, True)])
def test_nines_are_certain_only_far_beyond_the_scale(rng, scale, code, certain):
    values = np.append(rng.integers(*scale, 600), [code] * 12)
    assert [(own["value"], own["certain"]) for own in farout.scan(values).codes] == [(code, certain)]


def test_a_round_amount_is_certain_only_if_several_columns_share_it(rng):
    table = {name: np.append(rng.normal(900, 90, 300), [-500] * 6) for name in "abc"}
    assert [code["certain"] for code in farout.scan(table, columns="a").codes] == [False]
    assert [code["certain"] for code in farout.scan(table).codes] == [True] * 3


@pytest.mark.parametrize("with_model", [False, True])
def test_the_option_that_the_output_gives_confirms_a_possible_code(run, ages, tmp_path, with_model):
    ages[:12] = 0
    pl.DataFrame({"key": "k", "-age in years": ages}).write_csv(source := tmp_path / "in.csv")
    run("fit", source, "-o", tmp_path / "m.json")
    words = ["clean", source, "--action", "blank", *(["--model", tmp_path / "m.json"] if with_model else [])]
    option = re.search("confirm it: (.*)", run(*words, "-o", tmp_path / "kept.csv").out)[1]
    assert (tmp_path / "kept.csv").read_bytes() == source.read_bytes()
    run(*words, *shlex.split(option), "-o", tmp_path / "blanked.csv")
    assert pd.read_csv(tmp_path / "blanked.csv").iloc[:, 1].isna().sum() == 12


def test_for_a_frame_the_option_is_a_keyword(ages):
    ages[:12] = -1
    assert "missing={'age': [-1]}" in repr(farout.scan({"age": ages}))


@pytest.mark.parametrize("option", ["97,98,99", "x=97,98,99"])
def test_missing_takes_a_list(run, tmp_path, option):
    pl.DataFrame({"x": [*range(40), 97, 98, 99]}).write_csv(source := tmp_path / "in.csv")
    report = run("scan", source, "--missing", option, "--json").json()
    assert [code["value"] for code in report["codes"]] == [97, 98, 99]


def test_a_list_is_not_guessed_from_a_decimal_comma(run, tmp_path):
    (source := tmp_path / "in.csv").write_text("k;x\n" + "a;1,5\nb;9\nc;-99,9\n" * 5)
    assert "Write -99.9" in run("scan", source, "--missing=-99,9").err


@pytest.fixture
def coded(rng, tmp_path):
    """A certain code, a possible one and a gross value."""
    table = pd.DataFrame({"temp": rng.normal(19, 3, 400).round(1), "bmi": rng.normal(27, 3, 400).round(1)})
    table.loc[:8, "temp"], table.loc[20:30, "bmi"], table.loc[50, ["temp", "bmi"]] = -999, 0, 400
    table.to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


@pytest.mark.parametrize("action", ["none", "drop", "cap", "blank", "impute", "flag"])
def test_the_preview_is_true_of_the_written_file(coded, action):
    result, written = farout.scan(coded), coded
    assert len(result.codes) == 2
    if action != "none":
        result.clean(action, written := coded.with_name("out.csv"))
    for row in result.preview().filter(action=action).to_dicts():
        column = pd.read_csv(written)[row["column"]]
        expected = [len(column), column.mean(), column.std(), column.sum()]
        assert [row["rows"], row["mean"], row["sd"], row["total"]] == pytest.approx(expected)


def test_the_terminal_the_report_and_a_comparison_show_the_files_own_mean(run, coded):
    result = farout.scan(coded)
    result.clean("drop", coded.with_name("out.csv"))
    before, after = (pd.read_csv(path)["temp"].mean() for path in (coded, coded.with_name("out.csv")))
    for text in (run("clean", coded).out, result.report(action="drop")):
        assert f"{before:.4g}" in text and f"{after:.4g}" in text
    report = farout.compare(coded, "auto,iqr").to_dict()
    shown = [report["before"][0]["mean"], report["methods"][0]["after_drop"][0]["mean"]]
    assert shown == pytest.approx([before, after])


@pytest.mark.parametrize("spelled", [int, str])
def test_a_long_whole_number_is_named_exactly(spelled):
    table = pl.DataFrame({"n": [10**18 + row % 50 for row in range(300)]})
    cleaned = farout.scan(table, "iqr", missing=spelled(10**18 + 7)).clean("blank")
    assert cleaned["n"].is_null().arg_true().to_list() == list(range(7, 300, 50))
