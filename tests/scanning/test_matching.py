"""A model with labels and dates, on other tables."""

import json
import warnings

import polars as pl
import pytest
from text_tables import FAULTS, faulty_orders, found, orders, with_cells

import farout

TABLE = faulty_orders()


@pytest.fixture
def path(tmp_path):
    with pytest.warns(UserWarning, match="holds labels"):
        farout.fit(TABLE).save(path := tmp_path / "m.json")
    return path


@pytest.fixture
def model(path):
    return farout.load(path)


def test_a_loaded_model_gives_the_findings_of_the_scan(model):
    assert model.scan(TABLE).findings.equals(farout.scan(TABLE).findings)


def test_a_row_is_judged_the_same_on_its_own(model):
    assert {row: found(model.scan(TABLE[row])).get(0) for row in (4, *FAULTS)} == {4: None} | FAULTS


def test_the_file_says_whether_it_holds_labels(path, tmp_path):
    with warnings.catch_warnings(action="error"):
        farout.fit(TABLE.select("ordered", "price")).save(tmp_path / "bare.json")
    assert [json.loads(own.read_text())["holds_labels"] for own in (path, tmp_path / "bare.json")] == [True, False]


def test_the_command_says_that_a_model_holds_group_values(run, tmp_path):
    TABLE.write_csv(tmp_path / "in.csv")
    assert (
        "group values"
        in run("fit", tmp_path / "in.csv", "--method", "iqr", "--by", "city", "-o", tmp_path / "m.json").out
    )


def test_an_unseen_label_is_a_finding_only_as_a_misspelling_or_beside_a_known_key(model):
    table = with_cells(with_cells(orders(3), 0, city="Rome", country="Italy"), 1, city="Lyon", country="Belgium")
    assert found(model.scan(with_cells(table, 2, city="Madrdi", country="Spain"))) == {
        1: ("country", "Belgium", "France"),
        2: ("city", "Madrdi", "Madrid"),
    }


def test_columns_are_matched_whatever_their_case(model):
    assert found(model.scan(TABLE.rename(str.upper))) == {
        row: (name.upper(), *rest) for row, (name, *rest) in FAULTS.items()
    }


def test_a_table_may_lack_labels_and_dates(model):
    result = model.scan(TABLE.drop("city", "shipped"))
    assert found(result).keys() == {5, 330} and result.to_dict()["context"] == []
    assert any("city and shipped, which this table lacks" in note for note in result.notes)


@pytest.mark.parametrize("junk", [pl.lit("soon"), pl.lit(7.5), pl.lit([1, 2]), pl.duration(days=3)], ids=str)
def test_junk_in_place_of_dates_gets_a_note(model, junk):
    result = model.scan(TABLE.with_columns(shipped=junk))
    assert found(result).keys() == FAULTS.keys() - {540}
    assert any("in shipped could not be read" in note for note in result.notes)


def test_a_column_with_too_many_labels_gets_a_note(model, monkeypatch):
    monkeypatch.setattr("farout._io.bounds.MOST_GROUPS", 50)
    result = model.scan(TABLE.with_columns(city=pl.format("city {}", pl.int_range(len(TABLE)))))
    assert found(result).keys() == {5, 330, 540} and any("without city" in note for note in result.notes)


@pytest.mark.parametrize("change", [lambda own: own.drop("key"), lambda own: own.with_columns(key=pl.lit("x"))])
def test_a_table_may_lack_an_identifier_that_fixes_a_label(change):
    table = orders().select("price", key=pl.int_range(600) % 2, side=pl.Series(["left", "right"] * 300))
    model, table = farout.fit(table), with_cells(table, 0, side="right")
    assert found(model.scan(table)) == {0: ("side", "right", "left")}
    result = model.scan(change(table))
    assert not result.flagged_rows and any("without key" in note for note in result.notes)


def test_a_table_must_still_have_the_numbers(model):
    with pytest.raises(farout.FaroutError, match="needs a column"):
        model.scan(TABLE.drop("price"))


def test_plain_numbers_can_still_be_scored(model):
    assert [column["name"] for column in model.columns] == ["price"]
    assert (model.score([[50], [900]]) > model.cut_off).tolist() == [False, True]


@pytest.mark.parametrize(
    ("kind", "key", "value"),
    [("misspellings", "common", [[1]]), ("dependencies", "labels", [[], []]), ("far dates", "gap", -1)],
)
def test_a_damaged_check_is_refused(path, kind, key, value):
    document = json.loads(path.read_text())
    next(check for check in document["checks"] if check["type"] == kind)[key] = value
    path.write_text(json.dumps(document))
    with pytest.raises(farout.FaroutError, match="is damaged"):
        farout.load(path)
