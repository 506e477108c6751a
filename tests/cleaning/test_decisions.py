"""Each finding can have an action of its own, and every format applies the one plan that they give."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import farout
from farout._cleaning.cleaning import Cleaning
from farout._cleaning.planning import Action, Decisions

# The quartiles are 10 and 14 and the median is 12, so the upper limit is 20.
X = [10, 12, 14] * 12
X[2], X[5], X[8], X[11], X[14] = 100, 200, 300, 400, 500
TABLE = pd.DataFrame({"name": [f"n{row}" for row in range(len(X))], "x": X})
ACTIONS = {2: Action.DROP, 5: Action.CAP, 8: Action.BLANK, 11: Action.IMPUTE}
FILES = {
    "csv": (pd.DataFrame.to_csv, pd.read_csv),
    "xlsx": (pd.DataFrame.to_excel, partial(pd.read_excel, engine="openpyxl")),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
}


def cleaning(table, default=Action.FLAG):
    """Row 14 is left to the default."""
    scan = farout.scan(table, "iqr")._scan
    column = scan.schema.places["x"]
    return Cleaning(scan, Decisions(default, {(row, column): action for row, action in ACTIONS.items()}))


def assert_applied(cleaned):
    expected = TABLE.assign(x=TABLE["x"].replace({200: 20, 300: np.nan, 400: 12}), farout_flag=TABLE["x"] == 500)
    expected = expected.drop(index=2).reset_index(drop=True)
    found = cleaned[list(expected)].astype({"x": float}).reset_index(drop=True)
    assert_frame_equal(found, expected)


def test_the_plan_holds_each_action():
    own = cleaning(TABLE)
    plan = own.planner.plan(own.scan.engine.take(own.scan.checklist.reads, np.arange(len(X))))
    assert plan.dropped.tolist() == [2]
    np.testing.assert_equal(plan.edits, {"x": ([5, 8, 11], [20, np.nan, 12])})
    np.testing.assert_equal(plan.marked, {"x": [14]})


@pytest.mark.parametrize("ending", FILES)
def test_a_file_applies_a_plan_without_flags(tmp_path, ending):
    write, read = FILES[ending]
    write(TABLE, source := tmp_path / f"in.{ending}", index=False)
    cleaning(source, Action.CAP).run(output := tmp_path / f"out.{ending}", None, False)
    expected = TABLE.assign(x=TABLE["x"].replace({200: 20, 300: np.nan, 400: 12, 500: 20})).drop(index=2)
    assert_frame_equal(read(output).astype({"x": float}), expected.reset_index(drop=True))


@pytest.mark.parametrize(
    "ending",
    ["csv", "xlsx", "parquet"],
)
def test_a_file_applies_the_plan(tmp_path, ending):
    write, read = FILES[ending]
    write(TABLE, source := tmp_path / f"in.{ending}", index=False)
    cleaning(source).run(output := tmp_path / f"out.{ending}", None, False)
    assert_applied(read(output))


def test_a_pandas_frame_applies_the_plan():
    assert_applied(cleaning(TABLE).run(None, None, False))


def test_the_log_names_each_action():
    (log,) = cleaning(TABLE).log()
    assert log.select("row", "action", "old", "new").rows() == [
        (2, "drop", 100, None),
        (5, "cap", 200, 20),
        (8, "blank", 300, None),
        (11, "impute", 400, 12),
        (14, "flag", 500, 500),
    ]
