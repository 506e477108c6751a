"""Totals and further tables are named, never checked and never changed."""

import openpyxl
import pytest
from test_reading import save

import farout

NAMES = ["region", "item", "sales"]


def regions(total, on_top=False):
    rows = []
    for place, region in enumerate("ABC"):
        own = [[region, f"i{n}", 90 + (7 * n + place) % 20] for n in range(12)]
        if region == "B":
            own[3][2] = 400
        sum_row = [*total(region), sum(row[2] for row in own)]
        rows += [sum_row, *own] if on_top else [*own, sum_row]
    return rows


def cells_of(path):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.iter_rows(values_only=True)
        return [["" if cell is None else str(cell) for cell in row] for row in rows]
    return [line.split(",") for line in path.read_text().splitlines()]


def changed_lines(result, path, action="cap"):
    result.clean(action, out := path.with_stem("out"))
    return [n for n, (old, new) in enumerate(zip(cells_of(path), cells_of(out), strict=True), 1) if old != new]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize(
    "total",
    [lambda r: [f"{r} Total", None], lambda r: [f"Total {r}", None], lambda r: [r, "Subtotal"], lambda r: [r, None]],
)
def test_subtotals(tmp_path, suffix, on_top, total):
    rows = regions(total, on_top)
    grand = ["Grand Total", None, sum(row[2] for row in rows) // 2]
    save(path := tmp_path / f"t{suffix}", NAMES, [*rows, grand])
    result = farout.scan(path)
    assert (result.rows, result.findings["line"].to_list()) == (36, [19 if on_top else 18])
    assert ("2, 15, 28 and 41" if on_top else "14, 27, 40 and 41") in result.notes[0]
    assert changed_lines(result, path) == result.findings["line"].to_list()


def test_subtotals_that_are_out_of_date_are_still_totals(tmp_path):
    rows = [[*row[:2], row[2] + 50] if row[1] is None else row for row in regions(lambda r: [f"{r} Total", None])]
    save(path := tmp_path / "t.csv", NAMES, rows)
    assert farout.scan(path).rows == 36


def test_an_unlabelled_total_at_the_top(tmp_path):
    rows = [[f"c{n}", "x", 90 + n % 7] for n in range(30)]
    save(path := tmp_path / "t.csv", NAMES, [["World", "x", sum(row[2] for row in rows)], *rows])
    assert farout.scan(path).notes[0].startswith("Line 2 is a totals row")


def test_a_large_firm_called_total_is_a_row(tmp_path):
    rows = [[f"firm {n}", "France", 90 + n % 7] for n in range(30)]
    save(path := tmp_path / "t.csv", NAMES, [*rows[:9], ["Total", "France", 900], *rows[9:]])
    assert farout.scan(path).findings["line"].to_list() == [11]


def test_products_called_total_are_rows(tmp_path, rng):
    rows = [["A", rng.choice(["Colgate Total", "Total Recall", "Soap"]), rng.integers(1, 6)] for _ in range(500)]
    save(path := tmp_path / "t.csv", NAMES, rows)
    assert farout.scan(path).rows == 500


@pytest.mark.parametrize("action", ["drop", "flag"])
def test_totals_all_through_a_streamed_file(tmp_path, small_batches, action):
    save(path := tmp_path / "t.csv", NAMES, regions(lambda r: [f"{r} Total", None]) * 60)
    result = farout.scan(path, "iqr", engine="stream")
    assert result.rows == 36 * 60 and sorted(result.findings["line"]) == list(range(18, 39 * 60, 39))
    result.clean(action, out := tmp_path / "out.csv")
    if action == "drop":
        assert cells_of(out) == [row for row in cells_of(path) if row[2] != "400"]
    else:
        verdicts = ["" if not row[1] else "true" if row[2] == "400" else "false" for row in cells_of(path)[1:]]
        assert [row[3] for row in cells_of(out)[1:]] == verdicts


PEOPLE = [[f"s{n}", 170 + n % 9, 70 + n % 7] for n in range(30)]
PEOPLE[4][1] = 1_700
BUDGETS = [["dept", "budget", "staff"], ["x", 50_000, 3], ["y", 70_000, 4], ["z", 20_000, 5]]
BELOW = {
    "after an empty row": [[], *BUDGETS],
    "directly": BUDGETS,
    "with a title": [[], ["Budgets"], [], *BUDGETS],
    "wider": [[], *([*row, row[1], row[2]] if n else [*row, "a", "b"] for n, row in enumerate(BUDGETS))],
    "narrower and longer": [[], ["budget", "staff"], *([50_000 + n, 3] for n in range(100))],
    "under years": [[], ["dept", 2023, 2024], *BUDGETS[1:]],
}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("below", BELOW)
def test_a_second_table(tmp_path, suffix, below):
    save(path := tmp_path / f"t{suffix}", ["name", "height", "weight"], PEOPLE, below=BELOW[below])
    result = farout.scan(path)
    line = 32 + next(place for place, row in enumerate(BELOW[below]) if len(row) > 1)
    assert (result.rows, result.checked) == (30, ["height", "weight"])
    assert f"--header {line} checks it" in result.notes[0]
    assert changed_lines(result, path, "impute") == [6]
    assert farout.scan(path, "iqr", header=line).rows == len(BELOW[below]) - (line - 31)


@pytest.mark.parametrize("rows", range(3_000, 3_900, 53))
def test_a_second_table_is_found_wherever_a_piece_ends(tmp_path, monkeypatch, rows):
    save(path := tmp_path / "t.csv", ["name", "height", "weight"], (PEOPLE * 200)[:rows], below=BELOW["wider"])
    table = path.read_bytes()
    monkeypatch.setattr("farout._io.textfile.PIECE_BYTES", table.index(b"dept") - 40 + rows % 45)
    result = farout.scan(path, "iqr")
    result.clean("flag", out := tmp_path / "out.csv")
    assert result.rows == rows and out.read_bytes().endswith(table[table.index(b"\n\ndept") :])


@pytest.mark.parametrize("gap", [[], [[]]])
def test_a_repeated_header_is_left_out_and_the_table_goes_on(tmp_path, gap):
    names = ["name", "height", "weight"]
    save(path := tmp_path / "t.csv", names, [*PEOPLE, *gap, names, *PEOPLE])
    result = farout.scan(path)
    assert result.rows == 60 and "repeated header" in result.notes[0]


@pytest.mark.parametrize("between", [[[]], [[], ["North", None, None]], [[], ["s99", "broken", "lost"]]])
def test_empty_rows_and_headings_do_not_end_a_table(tmp_path, between):
    save(path := tmp_path / "t.csv", ["name", "height", "weight"], [*PEOPLE, *between, *PEOPLE])
    assert farout.scan(path).flagged_rows == 2


def test_a_description_above_the_table_is_no_table(tmp_path):
    above = [["Station", "Oslo"], *([key, n] for n, key in enumerate(["lat", "lon", "height", "from", "to", "id"])), []]
    save(path := tmp_path / "t.csv", ["name", "height", "weight"], PEOPLE, above=above)
    assert farout.scan(path).checked == ["height", "weight"]
