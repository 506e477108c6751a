"""What the user states about a table."""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from tables import flagged

import farout

RULES = """
[columns.Age]
min = 0
max = 120
missing = [998]

[columns.sex]
allowed = [1, 2]

[columns.ward]
allowed = ["north", "south"]

[columns.admitted]
min = 2024-01-01

[[checks]]
sql = "discharged >= admitted"
"""
STATED = {(3, "age"), (4, "age"), (5, "sex"), (6, "ward"), (7, "admitted"), (8, "discharged")}


@pytest.fixture
def patients(rng):
    admitted = np.datetime64("2024-01-01") + rng.integers(0, 300, 400)
    table = pl.DataFrame(
        {
            "age": rng.uniform(30, 50, 400).round(),
            "sex": rng.integers(1, 3, 400),
            "ward": rng.choice(["north", "south"], 400),
            "admitted": admitted,
            "discharged": admitted + rng.integers(0, 9, 400),
            "pulse": rng.uniform(60, 90, 400).round(),
        }
    )
    table[[1, 2, 3, 4], "age"] = [104.0, 998.0, -1.0, 130.0]
    table[5, "sex"], table[6, "ward"] = 3, "west"
    table[7, "admitted"], table[8, "discharged"] = (
        np.datetime64("2023-12-30").item(),
        admitted[8].item().replace(year=2023),
    )
    return table


def cells(result, kind=None):
    return {(own["row"], own["column"]) for own in result.to_dict()["findings"] if kind in (None, own["kind"])}


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("options", [{}, {"method": "iqr", "by": "ward"}, {"method": "forest"}, {"columns": "pulse"}])
def test_rules_hold_with_every_method(patients, tmp_path, engine, options):
    patients.write_csv(tmp_path / "in.csv")
    (tmp_path / "rules.toml").write_text(RULES)
    result = farout.scan(tmp_path / "in.csv", rules=tmp_path / "rules.toml", engine=engine, **options)
    assert cells(result, "rule") == STATED
    assert (1, "age") not in cells(result, "column")
    assert "above your maximum of 120" in str(result) and "breaks your rule discharged >= admitted" in str(result)
    assert result.scores[3:9].min() > result.scores[~result.mask].max()
    assert result.clean("flag")["farout_flag"].sum() == result.flagged_rows
    assert "not allowed" in result.report()


def test_treatments_keep_to_the_rules(patients):
    result = farout.scan(patients, rules=tomllib.loads(RULES))
    assert result.clean("cap")["age"][1:5].to_list() == [104, 998, 0, 120]
    imputed = result.clean("impute")
    assert imputed["age"][2:5].to_list() == pytest.approx([40] * 3, abs=2)
    assert imputed.drop("age").equals(patients.drop("age"))
    assert [(own["lower"], own["upper"]) for own in result.columns if own["name"] == "age"] == [(0, 120)]


def test_rules_are_saved_in_a_model_and_can_be_added_to_one(patients, tmp_path):
    rules = tomllib.loads(RULES)
    farout.fit(patients, "iqr", rules=rules).save(tmp_path / "with.json")
    farout.fit(patients[9:], "iqr").save(tmp_path / "without.json")
    assert cells(farout.load(tmp_path / "with.json").scan(patients)) == STATED
    assert cells(farout.load(tmp_path / "without.json").scan(patients, rules=rules)) == STATED


@pytest.mark.parametrize("by", [None, "sex"])
@pytest.mark.parametrize("method", ["auto", "mad", "knn"])
def test_a_column_may_have_its_own_method(patients, tmp_path, method, by):
    rules = {"columns": {"pulse": {"method": "sigma", "k": 1.6}, "age": {"method": "none"}}}
    result = farout.scan(patients[9:], method, by=by, rules=rules)
    alone = farout.scan(patients[9:], "sigma", k=1.6, by=by, columns="pulse")
    assert cells(result, "column") == cells(alone) != set()
    farout.fit(patients[9:], method, by=by, rules=rules).save(tmp_path / "m.json")
    assert cells(farout.load(tmp_path / "m.json").scan(patients[9:])) == cells(result)


def test_a_valid_value_is_no_code_and_no_finding(rng):
    gusts = np.append(rng.normal(40, 3, 300).round(1), [0] * 9 + [200])
    result = farout.scan({"gust": gusts}, rules={"columns": {"gust": {"valid": [0]}}})
    assert (flagged(result), result.codes) == ([309], [])


def test_a_role_overrules_a_guess(rng):
    table = {"area": [*rng.integers(10_000, 11_000, 99), 90_210], "zip": [*rng.integers(10_000, 11_000, 99), 90_210]}
    assert cells(farout.scan(table)) == {(99, "area")}
    rules = {"columns": {"area": {"role": "id"}, "zip": {"role": "measurement"}}}
    assert cells(farout.scan(table, rules=rules)) == {(99, "zip")}


def test_a_bound_outranks_a_series(rng):
    level = 50 + np.arange(200) + rng.uniform(-1, 1, 200)
    result = farout.scan({"t": range(200), "x": level}, time="t", rules={"columns": {"x": {"max": 245.5}}})
    assert flagged(result) == np.flatnonzero(level > 245.5).tolist()


@pytest.mark.parametrize("method", ["auto", "iqr"])
def test_one_tail(rng, method):
    values = [*rng.uniform(90, 110, 100), 5, 500]
    assert [flagged(farout.scan(values, method, tail=tail)) for tail in ("lower", "upper")] == [[100], [101]]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"columns": {"agee": {"min": 0}}}, "Did you mean 'age'"),
        ({"columns": {"age": {"minn": 0}}}, "Did you mean 'min'"),
        ({"colums": {}}, "Did you mean 'columns'"),
        ({"columns": {"age": {"method": "forest"}}}, "No method for one column"),
        ({"columns": {"age": {"min": 5, "max": 1}}}, "min is above max"),
        ({"columns": {"ward": {"min": 5}}}, "takes no min or max"),
        ({"checks": [{"sql": "agee > 0"}]}, "Did you mean 'age'"),
        ({"checks": [{"sql": "age >"}]}, "not valid SQL"),
        ({"checks": [{"sql": "age + 1"}]}, "true or false"),
        ({"checks": [{"sql": "age < AVG(age)"}]}, "several rows"),
        ({"checks": [{"sql": "age IN (SELECT a FROM read_csv('other.csv'))"}]}, "without a query"),
    ],
)
def test_a_fault_in_the_rules_is_named(patients, rules, message):
    with pytest.raises(farout.FaroutError, match=message):
        farout.scan(patients, rules=rules)


def test_sql_compares_labels_and_dates(patients):
    rules = {"checks": [{"sql": "ward <> 'west' AND admitted >= '2024-01-01'"}]}
    assert cells(farout.scan(patients, "iqr", rules=rules), "rule") == {(6, "ward"), (7, "ward")}


@pytest.mark.parametrize("name", ["orders", "shipments"])
def test_a_draft_changes_nothing_until_it_is_edited(run, tmp_path, name):
    table, path = Path(__file__).parents[1] / f"examples/{name}.csv", tmp_path / "rules.toml"
    assert run("rules", table, "-o", path).code == 0
    assert cells(farout.scan(table, rules=path)) == cells(farout.scan(table))
    stated = [
        line.removeprefix("# ") if line.startswith(("# min =", "# max =", "# allowed =")) else line
        for line in path.read_text().splitlines()
    ]
    assert cells(farout.scan(table, rules=tomllib.loads("\n".join(stated))), "rule") <= cells(farout.scan(table))


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("options", [{}, {"method": "iqr", "by": "sex"}, {"method": "envelope", "ignore": "sex"}])
def test_where_is_a_scan_of_those_rows_alone(patients, engine, options):
    patients = patients.with_columns(
        pulse=pl.when(pl.col("ward") == "south").then(pl.col("pulse") * 9).otherwise("pulse")
    )
    patients[10, "ward"], patients[11, "ward"], patients[[10, 11], "pulse"] = "north", "south", [300.0, 9_000.0]
    rows = np.flatnonzero(patients["ward"] == "north")
    result = farout.scan(patients, where="ward = 'north'", engine=engine, **options)
    assert flagged(result) == rows[farout.scan(patients[rows], **options).mask].tolist()
    assert 10 in flagged(result) and result.share == result.flagged_rows / len(rows)
    assert result.clean("drop").filter(pl.col("ward") != "north").equals(patients.filter(pl.col("ward") != "north"))
    assert f"among the {len(rows)} rows where" in result.report()


def test_where_leaves_rows_out_of_a_series(rng, tmp_path):
    days, is_test = np.datetime64("2024-01-01") + np.arange(200), np.arange(200) % 9 == 4
    sales = (100 + np.arange(200) + rng.uniform(-2, 2, 200)) * np.where(is_test, 0.1, 1)
    sales[50] += 40
    table = pl.DataFrame({"day": days, "is_test": is_test, "sales": sales})
    result = farout.scan(table, where="NOT is_test")
    assert flagged(result) == [50] and len(result.plot().axes) == 1
    farout.fit(table, where="NOT is_test").save(tmp_path / "m.json")
    assert flagged(farout.load(tmp_path / "m.json").scan(table)) == [50]
    with pytest.raises(farout.FaroutError, match="No row meets"):
        farout.scan(table, where="sales < 0")


def test_sql_sees_cells_as_their_table_has_them():
    table = pl.DataFrame(
        {"p": pl.Series([0.1, 0.05, 0.2], dtype=pl.Float32), "zip": ["01234", "1234", "01234"], "none": [None] * 3},
        schema_overrides={"none": pl.Float64},
    )
    for sql, rows in {"p <= 0.1": [2], "zip = '01234'": [1], 'p > "none"': []}.items():
        assert flagged(farout.scan(table, "iqr", rules={"checks": [{"sql": sql}]})) == rows


def test_a_consensus_keeps_to_where(patients):
    result = farout.compare(
        patients, "auto,iqr", where="age < 900", missing={"pulse": patients[2, "pulse"]}
    ).consensus()
    assert result.to_dict()["reported_rows"] == 399
    assert result.clean("blank")[2, "pulse"] == patients[2, "pulse"]


def test_a_column_without_a_method_is_imputed_with_its_median(patients):
    result = farout.scan(patients, rules={"columns": {"age": {"method": "none", "min": 0, "max": 120}}})
    assert result.clean("impute")[4, "age"] == patients.filter(pl.col("age").is_between(0, 120))["age"].median()


def test_codes_with_leading_zeros_can_be_stated_as_labels(tmp_path):
    (path := tmp_path / "in.csv").write_text("zip,x\n" + "007,1\n010,2\n" * 20 + "7,3\n")
    rules = {"columns": {"zip": {"role": "label", "allowed": ["007", "010"]}}}
    assert (
        cells(farout.scan(path, rules=rules), "rule")
        == cells(farout.fit(path, rules=rules).scan(path), "rule")
        == {(40, "zip")}
    )
