"""The columns that flag adds."""

import polars as pl

import farout


def test_flag_gives_no_score_to_a_row_with_nothing_to_check():
    table = pl.DataFrame({"x": [5, 6, 7, None, 8, 6], "y": [1.5, None, 2.5, None, 2.0, 1.0]})
    assert farout.scan(table, "iqr").clean("flag")["farout_score"].is_null().arg_true().to_list() == [3]
