"""The names and keys of format version 2. A change to any of them needs a new version and a migration."""

import json
from pathlib import Path

import numpy as np
import pytest
from context_tables import shops
from datasets import clean_series
from tables import sensors
from text_tables import orders

import farout
from farout._layouts import LAYOUTS

CHECK = "judges given cut_off notes"
KEYS = {
    "limits": f"centre {CHECK}",
    "context": f"centre usual uninformative population labels origins names_groups relations {CHECK}",
    "series": f"usual groups columns patterns {CHECK}",
    "pattern": "halves spread reach scale seasons step resolution has_memory span levels least_jump rise "
    "last_level wander rises",
    "scale": "power knee",
    "season": "name period profile is_smooth",
    "spike check": f"usual spikes {CHECK}",
    "rows": f"median detector reach {CHECK}",
    "scaling": "centre scale",
    "ellipsoid": "mean covariance scaling",
    "forest": "splits feature threshold links sizes path scaling tree_rows",
    "neighbours": "reference scaling nearest",
    "ensemble": "offsets neighbours ellipsoid forest standard",
    "features": "shift sign scaling",
    "relations": "target partners coefficients widening span bias spread reach floor partial_reach rounding "
    "bounds slack features terms",
    "spikes": "columns noise reach floor",
    "group level": "lines keys level spread",
    "curve": "lines knots level roughness",
    "nearby rows": "lines feature",
    "misspellings": f"common rows accepted loosest {CHECK}",
    "dependencies": f"labels origins pairs starts full keys usual rows exceptions {CHECK}",
    "far dates": f"first last gap latest spared {CHECK}",
    "date order": f"bounds usual orders {CHECK}",
}
DOCUMENT = """format version method options rows holds_training_rows holds_labels by time id missing_words columns
codes roles origins units skipped notes profile rules tail where small_groups groups checks"""
pytestmark = pytest.mark.filterwarnings("ignore:This model holds")


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("models"), {}
    models = {
        "auto": farout.fit(sensors(), by="site", time="hour"),
        "iqr": farout.fit(sensors(), "iqr", by="site"),
        "ensemble": farout.fit(sensors(), "ensemble"),
        "context": farout.fit(shops()),
        "seasons": farout.fit(clean_series(np.random.default_rng(0), "one season", 100), time="time"),
        "old spikes": farout.load(Path(__file__).parents[1] / "models/v1-spikes/auto.json"),
        "text": farout.fit(orders()),
    }
    for name, model in models.items():
        model.save(folder / name)
        found[name] = json.loads((folder / name).read_bytes())
    return found


def records(saved):
    if isinstance(saved, dict):
        yield saved
        saved = list(saved.values())
    for part in saved if isinstance(saved, list) else []:
        yield from records(part)


def test_every_saved_type_is_pinned():
    assert LAYOUTS.keys() == KEYS.keys()


@pytest.mark.parametrize("name", KEYS)
def test_the_keys_of_each_type(documents, name):
    written = {frozenset(record) for record in records(documents) if record.get("type") == name}
    assert written == {frozenset(["type", *KEYS[name].split()])}


@pytest.mark.parametrize(
    ("place", "keys"),
    [
        (("auto",), DOCUMENT),
        (("auto", "columns", 0), "name shape lower upper expected rule why skipped place"),
        (("auto", "codes", 0), "column value certain top_code"),
        (("iqr", "groups", "a"), "columns checks"),
        (("auto", "checks", 0, "centre"), "dtype shape data"),
        (("auto", "checks", 1, "given", 0), "dates"),
        (("context", "checks", 0, "given", -1), "nearby offset"),
    ],
    ids=["document", "column", "code", "group", "array", "given", "neighbour"],
)
def test_the_keys_around_the_checks(documents, place, keys):
    record = documents
    for step in place:
        record = record[step]
    assert set(record) == set(keys.split())
