"""What a cell's unit or footnote means."""

import re

import numpy as np
import polars as pl
import pytest
from cell_files import values, written

import farout
from farout._io.cells.meaning import read_columns
from farout._io.cells.spelling import settle_spellings
from farout._io.frames.polars_frame import PolarsFrame
from farout._io.request import ReadOptions, Selection

RATES = [f"0.4{n % 9}" for n in range(30)]
PRICES = [f"${40 + n % 9}" for n in range(30)]
NUMBERS = [str(40 + n % 9) for n in range(30)]
PERCENTS = [f"{n}%" for n in NUMBERS]


@pytest.mark.parametrize("cells", [[*RATES, "45%"], [*PERCENTS, *RATES, "0.45"]])
def test_a_percentage_and_a_fraction_are_one_number(column, cells):
    result = farout.scan(path := column(cells))
    assert (values(result)[0, -1], result.flagged_rows) == (0.45, 0)
    assert written(result, path) == cells


def test_a_percentage_among_fractions_is_repaired_as_a_percentage(column):
    path = column([*RATES, "450%"])
    assert written(farout.scan(path), path)[-1] == "44%"


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (PRICES, "¥6500"),
        (PRICES, "6500 EUR"),
        (PRICES, "5%"),
        (NUMBERS, "¥6500"),
        (NUMBERS, "5%"),
        (NUMBERS, "9000 s"),
        (PRICES, "$5m"),
        (PRICES, "95 p"),
        (PRICES, "$95 b"),
        (NUMBERS, "1.2 b"),
        (NUMBERS, "99 ac"),
        (PERCENTS, "0.9"),
        ([f"{n} kg" for n in NUMBERS], "44000 g"),
    ],
)
def test_a_cell_in_another_unit_is_reported_and_unchanged(column, small_batches, usual, odd):
    cells = [*usual * 100, odd]
    result = farout.scan(path := column(cells))
    assert [(cell["line"], cell["text"]) for cell in result.to_dict()["unreadable"]] == [(3_002, odd)]
    assert "another unit" in result.notes[0]
    assert written(result, path) == cells


@pytest.mark.parametrize("same", ["44", "USD 44", "US$44"])
def test_another_way_to_write_the_columns_currency_is_read(column, same):
    result = farout.scan(column([*PRICES, same]))
    assert (values(result)[0, -1], result.notes) == (44, [])


def test_footnote_letters_and_colons(tmp_path):
    rows = [[f"PC,R{n:02}", f"{65 + n % 9}.5 ", f"{66 + n % 7}.1 "] for n in range(40)]
    rows[0][1], rows[1][1], rows[2][1], rows[3][2], rows[4][2] = "64.6 p", ": ", ": c", "67.3 bp", "66.0 d"
    rows[11][1], rows[25][2] = "725 p", "740 "
    (path := tmp_path / "t.tsv").write_text(
        "".join("\t".join(row) + "\n" for row in [["geo", "2022 ", "2019 "], *rows])
    )
    result = farout.scan(path)
    assert sorted(result.findings.select("line", "column", "value").rows()) == [(13, "2022", 725), (27, "2019", 740)]
    np.testing.assert_array_equal(
        values(result)[:, :5], [[64.6, np.nan, np.nan, 68.5, 69.5], [66.1, 67.1, 68.1, 67.3, 66]]
    )
    assert not result.to_dict()["unreadable"] and "footnotes" in result.notes[0]
    result.clean("impute", tmp_path / "out.tsv")
    assert re.fullmatch(r"6\d\.\d p", (tmp_path / "out.tsv").read_text().splitlines()[12].split("\t")[1])


@pytest.mark.parametrize("unit", [" kg", "°C", " km/h", " m2"])
def test_a_unit_that_the_cells_share_is_read_and_kept(column, unit):
    path = column([f"{n}{unit}" for n in [*NUMBERS, 440]])
    assert written(farout.scan(path), path)[-1] == f"44{unit}"


@pytest.mark.parametrize(("usual", "late", "value"), [(NUMBERS, "¥6500", np.nan), (RATES, "45%", 0.45)])
def test_pieces_of_plain_numbers_count_towards_the_unit(column, monkeypatch, usual, late, value):
    path = column([*usual * 200, *[late] * 500])
    for piece_bytes in (1_000, 1 << 20):
        monkeypatch.setattr("farout._io.textfile.PIECE_BYTES", piece_bytes)
        np.testing.assert_array_equal(values(farout.scan(path))[0, [0, -1]], [float(usual[0]), value])


def test_a_bare_zero_does_not_rescale_percentages(column):
    assert values(farout.scan(column([*PERCENTS, *["0"] * 40])))[0, 0] == 40


@pytest.mark.parametrize("evidence", [[":"], ["44 e", "45 b"]])
def test_colons_or_several_flags_make_letters_footnotes(column, evidence):
    result = farout.scan(column([*NUMBERS, *evidence, "43 p"]))
    assert values(result)[0, -1] == 43 and "footnotes" in result.notes[0]


def spelled(cells, units):
    source = PolarsFrame(pl.DataFrame({"x": cells}))
    read = read_columns({"x": source.column("x")}, (), False)["x"]
    spelling = settle_spellings({"x": read.evidence}, source, Selection(units=units), ReadOptions())["x"]
    return spelling.unit, spelling.values(read)


@pytest.mark.parametrize(
    ("fitted", "batch", "expected"),
    [
        (PRICES, ["¥6500", "¥6600", "$44", "45"], [np.nan, np.nan, 44, 45]),
        (NUMBERS, ["¥6500", "¥6600", "45"], [np.nan, np.nan, 45]),
        (PERCENTS, ["45%", "0.4", "0.5"], [45, np.nan, np.nan]),
        ([*RATES, "45%"], ["45%", "46%"], [0.45, 0.46]),
    ],
)
def test_a_given_unit_overrules_the_cells(fitted, batch, expected):
    unit, _ = spelled(fitted, None)
    np.testing.assert_array_equal(spelled(batch, {"x": unit})[1], expected)
