"""A cleaned file differs from its input in the logged cells and nowhere else."""

import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import farout
from farout._engines.opening import open_table
from farout._io.request import ReadOptions, Selection
from farout._io.source import EditPlan
from farout._io.writing import edited, write

NUMBERS = [5, 6, 7, 8, 9, 10, 6, 7, 100]


def cleaned(tmp_path, text, action, suffix=".csv", **options):
    (source := tmp_path / f"in{suffix}").write_bytes(text.encode())
    farout.scan(source, "iqr", **options).clean(action, target := tmp_path / f"out{suffix}")
    return target.read_bytes().decode()


@given(
    seed=st.integers(0, 2**32),
    words=st.lists(st.text(" ,;|\t\"\n'=é€ab07", max_size=8), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    mark=st.sampled_from(".,"),
    title=st.booleans(),
    action=st.sampled_from(["drop", "cap", "blank", "impute", "flag"]),
)
def test_only_logged_cells_change(seed, words, delimiter, newline, encoding, quoting, mark, title, action):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(2, (30, 2)) * 10
    values[rng.integers(30), 0] = 5_000
    rows = [
        [f"{n:019}", f"{a:.2f}".replace(".", mark), "w" + words[n % len(words)], f"{b:.0f}"]
        for n, (a, b) in enumerate(values)
    ]
    top, names = [["A title"], []] * title, ["key", "a", "text", "b"]

    def encoded(grid):
        csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=newline, quoting=quoting).writerows(grid)
        return text.getvalue().encode(encoding)

    with tempfile.TemporaryDirectory() as folder:
        source, target, log = (Path(folder, name) for name in ("in.csv", "out.csv", "log.csv"))
        source.write_bytes(encoded([*top, names, *rows]))
        farout.scan(source, "iqr", id="key").clean(action, target, log=log, force=True)
        written, changes = target.read_bytes(), pl.read_csv(log).to_dicts()
    grid = list(csv.reader(io.StringIO(written.decode(encoding), newline=""), delimiter=delimiter))[len(top) + 1 :]
    assert changes
    if action == "flag":
        assert [row[:4] for row in grid] == rows
        assert {place for place, row in enumerate(grid) if row[4] == "true"} == {change["row"] for change in changes}
        return
    for change in changes if action != "drop" else ():
        at, column = change["row"], names.index(change["column"])
        assert float(rows[at][column].replace(mark, ".")) == change["old"]
        rows[at][column] = "" if change["new"] is None else f"{change['new']:.{2 * (column == 1)}f}".replace(".", mark)
    gone = {change["row"] for change in changes if action == "drop"}
    assert written == encoded([*top, names, *(row for place, row in enumerate(rows) if place not in gone)])


def test_csv_spectrum_is_read_and_written_intact(data, tmp_path):
    for path in sorted(data.glob("csv-spectrum/csvs/*.csv")):
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_text())
        table = open_table(path, lambda _: Selection(), ReadOptions()).table
        assert table.texts(np.arange(table.rows), table.source.names).fill_null("").to_dicts() == expected, path.name
        write(table, tmp_path / "out", "out.csv", lambda start, stop: EditPlan(), [])
        assert (tmp_path / "out").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", ["AirQualityUCI", "ames", "adult", "titanic"])
def test_dropping_real_rows_removes_exactly_their_lines(data, tmp_path, name):
    source = data / "real" / f"{name}.csv"
    result = farout.scan(source, "sigma", k=5)
    result.clean("drop", tmp_path / "out.csv")
    gone, lines = set(result.findings["line"]), source.read_bytes().splitlines(keepends=True)
    assert gone
    assert (tmp_path / "out.csv").read_bytes() == b"".join(line for n, line in enumerate(lines, 1) if n not in gone)


@pytest.mark.parametrize(
    ("spell", "low", "high"),
    [
        (lambda n: f'"${n * 1000:,.2f}"', '"$1,875.00"', '"$12,875.00"'),
        (lambda n: f" {n / 10:.2f}%", " 0.19%", " 1.28%"),
        (lambda n: f"({10 - n})" if n < 10 else str(n - 10), "(8)", "2"),
    ],
)
def test_new_numbers_are_written_like_their_column(tmp_path, spell, low, high):
    lines = cleaned(tmp_path, "k,x\n" + "".join(f"a,{spell(n)}\n" for n in [-100, *NUMBERS]), "cap").splitlines()
    assert (lines[1], lines[-1]) == (f"a,{low}", f"a,{high}")


def test_nothing_to_change_gives_the_same_bytes(tmp_path):
    (source := tmp_path / "in.csv.gz").write_bytes(
        gzip.compress(b'\xef\xbb\xbfa;"b"\r\n007;1,10\r\n\r\n008;1,2\r\n009;1,3')
    )
    farout.scan(source).clean("impute", tmp_path / "out.csv.gz")
    assert (tmp_path / "out.csv.gz").read_bytes() == source.read_bytes()


def test_json_lines_change_only_the_value(tmp_path):
    text = "".join(f'{{ "in":{{"x": 100}}, "id": 12345678901234567890, "x" :{n} , "p": 1.10}}\n' for n in NUMBERS)
    assert cleaned(tmp_path, text, "blank", ".jsonl") == text.replace(":100 ", ":null ")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("name", ["=cmd()", "@SUM(A1)", "{=1+1}"])
def test_our_text_is_never_a_formula(tmp_path, suffix, name):
    farout.scan({name: NUMBERS, "id": ["+A1"] * 9}, "sigma").clean("drop", source := tmp_path / f"in{suffix}")
    result = farout.scan(source, "iqr", id="id")
    paths = [tmp_path / f"{stem}{suffix}" for stem in ("out", "log", "findings")]
    result.clean("flag", paths[0], log=paths[1])
    result.save_findings(paths[2])
    for path in paths:
        if suffix == ".xlsx":
            assert "f" not in {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row}
        else:
            ours = list(csv.reader(path.read_text().splitlines()))[-1][2:]
            assert any(name in cell for cell in ours) and not any(cell.startswith(("=", "@", "+")) for cell in ours)


def test_a_file_changed_since_the_scan_is_not_cleaned(tmp_path):
    (source := tmp_path / "in.csv").write_text("x\n" + "\n".join(map(str, NUMBERS)))
    result = farout.scan(source)
    source.write_text("x\n1\n")
    with pytest.raises(farout.FaroutError, match="changed since"):
        result.clean("drop")


def test_findings_are_not_saved_under_an_ending_that_names_no_format(tmp_path):
    result = farout.scan(NUMBERS, "iqr")
    with pytest.raises(farout.FaroutError, match=r"does not write \.foo"):
        result.save_findings(tmp_path / "findings.foo")
    result.save_findings(tmp_path / "findings.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["findings.txt"]


@pytest.mark.parametrize("flags", [False, True])
@pytest.mark.parametrize("make", [np.array, list])
def test_one_plan_may_edit_drop_and_flag_an_array_or_list(make, flags):
    table = open_table(make([1.0, 2.0, 3.0]), lambda _: Selection(), ReadOptions()).table
    added = pl.DataFrame({"flag": [False, False, True]}) if flags else None
    plan = EditPlan(np.array([0]), {"column_1": (np.array([1]), np.array([9.0]))}, added)
    found = edited(table, lambda start, stop: plan)
    assert list(found["column_1"] if flags else found) == [9, 3]
    assert not flags or list(found["flag"]) == [False, True]
