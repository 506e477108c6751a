"""A model that farout 0.1 saved keeps all that it stored. The files were written by that release, and never change."""

import base64
import json
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from tables import flagged

import farout

MODELS = Path(__file__).parents[1] / "models"
VERSION_1, SPIKES = MODELS / "v1", MODELS / "v1-spikes"
FILES = [path for path in sorted(MODELS.glob("v1*/*.json")) if path.stem not in ("scores", "findings")]
KEPT = ["method", "options", "rows", "holds_training_rows", "by", "time", "id", "missing_words", "columns"]
KEPT += ["skipped", "notes", "small_groups"]
pytestmark = pytest.mark.filterwarnings("ignore:This model holds rows")


@pytest.fixture(params=FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def original(request):
    return request.param


@pytest.fixture
def saved_again(original, tmp_path):
    farout.load(original).save(tmp_path / "m.json")
    return tmp_path / "m.json"


@pytest.fixture
def documents(original, saved_again):
    return [json.loads(path.read_bytes()) for path in (original, saved_again)]


def arrays(saved):
    """The shape and bytes of every array, wherever it is."""
    if isinstance(saved, dict) and "dtype" in saved:
        return {(saved["dtype"], tuple(saved["shape"]), zlib.decompress(base64.b64decode(saved["data"])))}
    parts = saved.values() if isinstance(saved, dict) else saved if isinstance(saved, list) else []
    return set().union(*map(arrays, parts))


def test_limits_options_and_notes_are_kept(documents):
    old, new = documents
    assert (old["version"], new["version"]) == (1, 2)
    assert {key: new[key] for key in KEPT} == {key: old[key] for key in KEPT}


def test_codes_are_kept(documents):
    old, new = (sorted((code["column"], code["value"], code["top_code"]) for code in own["codes"]) for own in documents)
    assert new == old


def test_each_group_keeps_its_limits(documents):
    old, new = ({name: group["columns"] for name, group in own["groups"].items()} for own in documents)
    assert new == old


def test_each_fit_keeps_its_arrays_cut_off_and_notes(documents):
    old, new = documents
    for before, after in [(old, new), *((group, new["groups"][name]) for name, group in old["groups"].items())]:
        fitted, checks = before["fitted"], after["checks"]
        assert arrays(checks) >= arrays(fitted)
        assert {check["cut_off"] for check in checks} == {fitted["cut_off"]}
        assert [note for check in checks for note in check["notes"]] == fitted["notes"]


def test_a_model_saved_again_gives_the_same_findings(original, saved_again):
    before, after = (farout.load(path).scan(original.with_name("table.csv")) for path in (original, saved_again))
    assert before.flagged_rows
    assert after.to_dict() == before.to_dict()


def test_spikes_are_found_as_they_were():
    found = farout.load(SPIKES / "auto.json").scan(SPIKES / "table.csv").to_dict()["findings"]
    hours = pl.read_csv(SPIKES / "table.csv", columns=["hour"])["hour"]
    # The table was made with a spike at each of these hours.
    assert sorted(hours[own["row"]] for own in found if own["kind"] == "sequence") == [63, 188]
    for now, then in zip(found, json.loads((SPIKES / "findings.json").read_bytes()), strict=True):
        assert {key: now[key] for key in then} == pytest.approx(then)


@pytest.mark.parametrize("method", json.loads((VERSION_1 / "scores.json").read_text()))
def test_version_1_files_still_open(method):
    """The files and their scores were written when the format was set, and are never regenerated."""
    saved = json.loads((VERSION_1 / "scores.json").read_text())[method]
    result = farout.load(VERSION_1 / f"{method}.json").scan(VERSION_1 / "table.csv")
    assert flagged(result) == saved["flagged"]
    assert_allclose(result.scores[:100], np.array(saved["scores"], float), rtol=1e-6)


def test_version_1_models_keep_small_guesses_from_destroying_data(tmp_path):
    folder = VERSION_1
    document, table = json.loads((folder / "auto.json").read_text()), pl.read_csv(folder / "table.csv")
    name = document["columns"][0]["name"]
    guessed = [{"column": name, "value": value, "top_code": False} for value in (0, -999)]
    document["codes"] = [*guessed, {"column": name, "value": 9}]
    (tmp_path / "m.json").write_text(json.dumps(document))
    result = farout.load(tmp_path / "m.json").scan(table[:3].with_columns(pl.Series(name, [0, -999, 9])))
    assert {code["value"]: code["certain"] for code in result.codes} == {0: False, -999: True, 9: True}
