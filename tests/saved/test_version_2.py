"""The names and keys of format version 2. A change to any of them needs a new version and a migration."""

import json

import pytest
from tables import sensors

import farout
from farout._layouts import LAYOUTS

CHECK = "judges given cut_off notes"
KEYS = {
    "limits": f"centre {CHECK}",
    "context": f"centre usual uninformative relations {CHECK}",
    "series": f"usual spikes {CHECK}",
    "rows": f"median detector reach {CHECK}",
    "scaling": "centre scale",
    "ellipsoid": "mean covariance scaling",
    "forest": "splits feature threshold links sizes path scaling tree_rows",
    "neighbours": "reference scaling nearest",
    "ensemble": "offsets neighbours ellipsoid forest standard",
    "features": "shift sign scaling",
    "relations": "target partners coefficients widening span bias spread reach floor partial_reach features",
    "spikes": "columns noise reach floor",
}
DOCUMENT = """format version method options rows holds_training_rows by time id missing_words columns codes roles
origins units skipped notes small_groups groups checks"""
pytestmark = pytest.mark.filterwarnings("ignore:This model holds rows")


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("models"), {}
    for method, options in {"auto": {"by": "site", "time": "hour"}, "iqr": {}, "ensemble": {}}.items():
        farout.fit(sensors(), method, **options).save(folder / method)
        found[method] = json.loads((folder / method).read_bytes())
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
        ((), DOCUMENT),
        (("columns", 0), "name shape lower upper expected rule why skipped place"),
        (("codes", 0), "column value certain top_code"),
        (("groups", "a"), "columns checks"),
        (("checks", 0, "centre"), "dtype shape data"),
        (("groups", "a", "checks", 1, "given", 0), "dates"),
    ],
    ids=["document", "column", "code", "group", "array", "given"],
)
def test_the_keys_around_the_checks(documents, place, keys):
    record = documents["auto"]
    for step in place:
        record = record[step]
    assert set(record) == set(keys.split())
