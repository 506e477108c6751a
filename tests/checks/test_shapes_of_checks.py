"""Checks that no method of ours fits yet, but that a new one may: on a date, on one column each, or on some groups."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
import pytest

import farout
from farout._batch import DateColumn
from farout._checks.base import Check, ColumnRule, Method
from farout._checks.limits import Limits
from farout._findings.findings import Findings, Judged, Kind
from farout._registry import METHODS

TABLE = pl.DataFrame(
    {
        "shop": ["north", "south"] * 10,
        "day": [date(2020, 1, 1 + row) for row in range(19)] + [date(2090, 1, 1)],
        "x": np.arange(20.0),
        "y": np.arange(20.0) * 2,
    }
)


@dataclass(frozen=True, kw_only=True)
class NotInTheFuture(Check):
    def judge(self, batch):
        rows = np.flatnonzero(batch.dates[self.given[0]] > 2e9)
        blank = np.full(len(rows), np.nan)
        return Judged(Findings.of_cells(rows, 0 * rows, Kind.COLUMN, blank, blank, blank, np.full(len(rows), 2.0)))

    def explain(self, batch, findings):
        return findings, np.full(len(findings), "in the future", object)


def within(name, reach):
    return Limits(judges=(name,), columns=[ColumnRule(0, -reach, reach, "by hand")], centre=np.zeros(1))


@pytest.fixture
def method(monkeypatch):
    def register(fit):
        body = {"name": "own", "reads_text": True, "fit": lambda _, training: fit(training)}
        monkeypatch.setitem(METHODS, "own", dataclass(frozen=True)(type("Own", (Method,), body)))
        return "own"

    return register


@pytest.fixture
def dated(method):
    return farout.scan(TABLE, method(lambda _: [NotInTheFuture(judges=("day",), given=(DateColumn(("day",)),))]))


@pytest.mark.parametrize("action", ["cap", "impute"])
def test_a_date_gets_no_number(dated, action):
    assert dated.flagged_rows and dated.clean(action).equals(TABLE)


def test_a_blanked_date_keeps_its_type(dated):
    assert dated.clean("blank").equals(TABLE.with_columns(pl.col("day").replace(date(2090, 1, 1), None)))


def test_a_finding_on_a_date_can_be_previewed(dated):
    assert "blank" in str(dated.preview())


def test_each_column_is_scored_by_its_own_check(method):
    scores = farout.scan(TABLE, method(lambda _: [within("x", 10), within("y", 100)])).cell_scores
    assert scores.row(10) == pytest.approx((1.0, 0.2))


def test_a_group_without_checks_scores_zero(method):
    name = method(lambda training: [within("x", 10)] if 0 in training.rows.take(["x"], np.arange(1)).block else [])
    assert farout.scan(TABLE, name, by="shop").scores[:4].tolist() == pytest.approx([0, 0, 0.2, 0])


def test_two_limits_on_one_column_are_not_saved_as_one(method, tmp_path):
    model = farout.fit(TABLE, method(lambda _: [within("x", 100), within("x", 10)]))
    with pytest.raises(TypeError, match="one pair of limits"):
        model.save(tmp_path / "m.json")
