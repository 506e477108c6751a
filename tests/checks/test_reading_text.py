"""A method that reads text gets labels as codes and dates as seconds, however the table is scanned."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import farout
from farout._batch import DateColumn, LabelColumn
from farout._checks.base import Check, Method
from farout._findings.findings import Findings, Judged, Kind
from farout._layouts import LAYOUTS, Layout
from farout._registry import METHODS

COLOUR, DAY = LabelColumn(("colour",)), DateColumn(("day",))
ROWS, START = 1_500, datetime(2020, 1, 1, tzinfo=UTC)
# The rare colours sort first and last, and come late, so that each piece of a file numbers its labels differently.
RARE = {700: "amber", 1_301: "white"}


@dataclass(frozen=True, kw_only=True)
class SeenOften(Check):
    """Flags the rows whose label is not a common one, and gives the label and the date as its reason."""

    common: list

    def judge(self, batch):
        codes, names = batch.labels[self.given[0]]
        rows = np.flatnonzero(~np.isin(names, self.common)[codes])
        value = batch.numbers(self.judges)[0, rows]
        return Judged(Findings.of_cells(rows, 0 * rows, Kind.RELATION, value, value, value, np.full(len(rows), 2.0)))

    def explain(self, batch, findings):
        (codes, names), seconds = batch.labels[self.given[0]], batch.dates[self.given[1]]
        days = [datetime.fromtimestamp(own, UTC).date() for own in seconds]
        return findings, np.array([f"{names[code]} on {day}" for code, day in zip(codes, days, strict=True)], object)


@dataclass(frozen=True)
class RareLabels(Method):
    name = "rare-labels"
    reads_text = True

    def fit(self, training):
        assert training.schema.text == (COLOUR, DAY)
        codes, names = training.rows.take([COLOUR], np.arange(training.rows.rows)).labels[COLOUR]
        common = [names[code] for code in np.flatnonzero(np.bincount(codes) > 10)]
        return [SeenOften(judges=training.schema.checked, given=training.schema.text, common=common)]


@pytest.fixture(autouse=True)
def registered(monkeypatch, small_batches):
    monkeypatch.setitem(METHODS, RareLabels.name, RareLabels)
    monkeypatch.setitem(LAYOUTS, "seen-often", Layout(SeenOften, {"common": list}, {}))


def day(row):
    return (START + timedelta(days=row)).date()


@pytest.fixture(params=["csv", "parquet"])
def path(request, tmp_path, rng):
    """The north is red and the south is blue, but for one blue row in the north."""
    colours = [RARE.get(row, "blue" if row % 2 or row == 1_000 else "red") for row in range(ROWS)]
    shops, days = ["north", "south"] * (ROWS // 2), list(map(day, range(ROWS)))
    table = pl.DataFrame({"shop": shops, "colour": colours, "day": days, "x": rng.normal(50, 5, ROWS).round(2)})
    getattr(table, f"write_{request.param}")(path := tmp_path / f"in.{request.param}")
    return path


def reasons(result):
    return {own["row"]: own["reason"] for own in result.to_dict()["findings"]}


def planted(colours):
    return {row: f"{colour} on {day(row)}" for row, colour in colours.items()}


engines = pytest.mark.parametrize("engine", ["memory", "stream"])


@engines
def test_batches_hold_labels_and_dates(path, engine):
    assert reasons(farout.scan(path, "rare-labels", ignore="shop", engine=engine)) == planted(RARE)


@engines
def test_each_group_is_fitted_on_its_own_labels(path, engine):
    assert reasons(farout.scan(path, "rare-labels", by="shop", engine=engine)) == planted(RARE | {1_000: "blue"})


@engines
@pytest.mark.parametrize(("options", "more"), [({"ignore": "shop"}, {}), ({"by": "shop"}, {1_000: "blue"})])
def test_a_saved_model_asks_for_its_labels_and_dates(path, tmp_path, engine, options, more):
    farout.fit(path, "rare-labels", **options).save(tmp_path / "m.json")
    assert reasons(farout.load(tmp_path / "m.json").scan(path, engine=engine)) == planted(RARE | more)


def test_a_model_meets_labels_that_it_never_saw(path):
    table = pl.DataFrame({"x": [1.5, 2.5], "day": [day(0), day(1)], "colour": ["red", "green"]})
    assert reasons(farout.fit(path, "rare-labels", ignore="shop").scan(table)) == planted({1: "green"})
