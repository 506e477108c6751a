"""A fitted check never changes."""

from dataclasses import FrozenInstanceError, fields

import polars as pl
import pytest
from tables import ALL, sensors

import farout

pytestmark = [pytest.mark.parametrize("method", ALL), pytest.mark.filterwarnings("ignore:This model holds")]


def test_a_check_cannot_be_assigned_to(method):
    checks = farout.fit(sensors(600), method, time="hour")._checklist.checks
    assert checks
    for check in checks:
        for field in fields(check):
            with pytest.raises(FrozenInstanceError):
                setattr(check, field.name, None)


def test_scanning_does_not_change_a_model(method, tmp_path):
    model = farout.fit(table := sensors(600), method, by="site", time="hour")
    model.save(tmp_path / "before.json")
    first = model.scan(table).to_dict()
    other = table.with_columns(pl.col("site").replace("b", "new"), pl.col("wave") * 3).rename({"load": "LOAD"})
    model.scan(other, missing=table["power"][0]).clean("flag")
    model.save(tmp_path / "after.json")
    assert (tmp_path / "after.json").read_bytes() == (tmp_path / "before.json").read_bytes()
    assert model.scan(table).to_dict() == first
