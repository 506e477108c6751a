"""What each action does to findings on labels and dates."""

import pandas as pd
import polars as pl
import pytest
from text_tables import FAULTS, faulty_orders, with_cells

import farout

TABLE = faulty_orders()


def with_faults_as(new):
    table = TABLE
    for row, (name, _, expected) in FAULTS.items():
        table = with_cells(table, row, **{name: new(table[row, name], expected)})
    return table


IMPUTED = with_faults_as(lambda old, expected: expected or old)


@pytest.fixture
def path(tmp_path):
    TABLE.write_csv(path := tmp_path / "in.csv")
    return path


def test_impute_writes_the_expected_label_and_leaves_dates():
    assert farout.scan(TABLE).clean("impute").equals(IMPUTED)


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_impute_changes_nothing_else_in_a_file(path, tmp_path, small_batches, engine):
    farout.scan(path, engine=engine).clean("impute", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == IMPUTED.write_csv()


def test_impute_keeps_a_category():
    cleaned = farout.scan(TABLE.to_pandas().astype({"country": "category"})).clean("impute")
    assert isinstance(cleaned["country"].dtype, pd.CategoricalDtype)
    assert cleaned["country"].tolist() == IMPUTED["country"].to_list()


def test_blank_empties_labels_and_dates():
    assert farout.scan(TABLE).clean("blank").equals(with_faults_as(lambda *_: None))


def test_drop_removes_their_rows():
    assert farout.scan(TABLE).clean("drop").equals(TABLE.filter(~pl.int_range(len(TABLE)).is_in(list(FAULTS))))


def test_cap_treats_only_the_numbers():
    result = farout.scan(with_cells(TABLE, 50, price=900.0))
    assert result.clean("cap").drop("price").equals(TABLE.drop("price"))
    assert result.changes("cap").select("row", "column").rows() == [(50, "price")]


@pytest.mark.parametrize(("action", "done", "left"), [("cap", "Capped 0 cells", 5), ("impute", "Imputed 3 cells", 2)])
def test_the_command_says_what_it_left(run, path, tmp_path, action, done, left):
    output = run("clean", path, "--action", action, "-o", tmp_path / "out.csv")
    assert output.code == 0 and done in output.out and f"{action} leaves {left} cells" in output.out


def test_the_log_has_the_old_and_the_new_text():
    log = farout.scan(TABLE).changes("impute").select("row", "column", "old_text", "new_text", "old", "new")
    assert log.rows() == [(row, *fault, None, None) for row, fault in FAULTS.items() if fault[2]]


def test_the_log_has_a_date_as_it_was_written():
    log = farout.scan(TABLE.with_columns(pl.col("ordered").dt.strftime("%d %b %Y"))).changes("blank")
    assert log.filter(row=330).select("old_text", "new_text").row(0) == ("01 Mar 1924", None)


def test_flag_scores_a_row_that_has_only_text_to_check():
    flagged = farout.scan({"country": ["Gemrany", None, *["Germany"] * 20]}).clean("flag")
    assert flagged["farout_flag"][:3] == [True, False, False] and flagged["farout_score"][1:3] == [None, 0]


def test_a_consensus_imputes_labels_too():
    assert farout.compare(TABLE, "auto,iqr").consensus(1).clean("impute").equals(IMPUTED)
