"""A model is saved, edited and loaded, or refused with the cause."""

import json

import polars as pl
import pytest
from numpy.testing import assert_array_equal
from tables import ALL, sensors

import farout

pytestmark = pytest.mark.filterwarnings("ignore:This model holds rows")


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("options", [{}, {"by": "site", "time": "hour"}])
def test_a_loaded_model_gives_the_same_result(tmp_path, method, options):
    model = farout.fit(table := sensors(), method, **options)
    model.save(tmp_path / "m.json")
    before, after = model.scan(table), farout.load(tmp_path / "m.json").scan(table)
    assert_array_equal(before.scores, after.scores)
    assert before.to_dict() == after.to_dict()


@pytest.fixture
def edited(tmp_path, example):
    def load(edit, method="auto"):
        farout.fit(example, method).save(path := tmp_path / "m.json")
        edit(document := json.loads(path.read_text()))
        path.write_text(json.dumps(document))
        return farout.load(path)

    return load


def test_people_can_edit_limits_and_codes(edited, example):
    def edit(document):
        document["columns"][1] |= {"lower": None, "upper": 55}
        document["codes"].append({"column": "length_cm", "value": lengths.max()})

    lengths = pl.read_csv(example)["length_cm"]
    found = edited(edit).scan(example).findings.filter(column="length_cm")
    assert sorted(found["row"]) == ((lengths > 55) & (lengths < lengths.max())).arg_true().to_list()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(version=3), "newer farout"),
        (lambda d: d.pop("format"), "not a farout model"),
        (lambda d: d.pop("checks"), "lacks 'checks'"),
        (lambda d: d["columns"].pop(), "damaged"),
        (lambda d: d["columns"][0].update(lower="low"), "'low' is not a number"),
        (lambda d: d["columns"][0].update(upper=9), "take no limits"),
        (lambda d: d["checks"][0]["detector"].update(type="os.system"), "damaged"),
        (lambda d: d["checks"][0]["detector"].update(feature=d["checks"][0]["detector"]["links"]), "damaged"),
        (
            lambda d: (a := d["checks"][0]["detector"]["path"]).update(data=a["data"][:40] + "AAAA" + a["data"][44:]),
            "damaged",
        ),
    ],
)
def test_damaged_and_newer_files(edited, edit, message):
    with pytest.raises(farout.FaroutError, match=message):
        edited(edit, "forest")


def test_saving_says_when_rows_are_kept(run, example, tmp_path):
    with pytest.warns(UserWarning, match="holds rows"):
        farout.fit(example, "knn").save(tmp_path / "a.json")
    assert "holds rows" in run("fit", example, "--method", "ensemble", "-o", tmp_path / "b.json").out
    assert "holds rows" not in run("fit", example, "-o", tmp_path / "c.json").out


def test_python_replaces_an_older_model_but_no_other_file(run, example, tmp_path):
    farout.fit(example).save(path := tmp_path / "m.json")
    farout.fit(example, "iqr").save(path)
    assert farout.load(path).method == "iqr"
    assert "--overwrite" in run("fit", example, "-o", path).err
    path.write_text("{}")
    with pytest.raises(farout.FaroutError, match="already exists"):
        farout.fit(example).save(path)


def test_a_model_keeps_each_columns_unit(tmp_path):
    def file(name, cells):
        (tmp_path / name).write_text("id,price\n" + "".join(f"a{n},{cell}\n" for n, cell in enumerate(cells)))
        return tmp_path / name

    farout.fit(file("dollars.csv", [f"${40 + n % 9}" for n in range(40)])).save(tmp_path / "m.json")
    result = farout.load(tmp_path / "m.json").scan(file("yen.csv", ["¥6500", "¥6600", "$900"]))
    assert result.findings["row"].to_list() == [2] and "2 cells in another unit" in result.notes[0]
