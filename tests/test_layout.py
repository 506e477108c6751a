"""Totals and further tables are named, never checked and never changed."""

import re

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
    assert re.search(rf"header[ =]{line}\W+checks it", result.notes[0])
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


def scan_rows(tmp_path, names, rows, suffix=".csv", **options):
    save(path := tmp_path / f"t{suffix}", names, rows)
    return farout.scan(path, **options)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "header",
    [
        [["", "sales", "sales", "cost", "cost"], ["region", 2022, 2023, 2022, 2023]],
        [["region", "sales", None, "cost", None], [None, 2022, 2023, 2022, 2023]],
        [["", "sales", "sales", "cost", "cost"], ["", "mean", "sum", "mean", "sum"], ["shop", "", "", "", ""]],
        [["sample", 400, 450, 500, 550]],
    ],
)
def test_every_row_of_a_header_is_header(tmp_path, rng, suffix, header):
    rows = [[f"s{n}", *rng.uniform(45, 55, 4).round(1).tolist()] for n in range(30)]
    result = scan_rows(tmp_path, [], [*header, *rows], suffix)
    assert (result.rows, result.flagged_rows, result.notes) == (30, 0, [])


def test_a_first_row_that_looks_like_years_is_a_row(tmp_path):
    assert scan_rows(tmp_path, ["name", "a", "b"], [["x", 2001, 2050], *PEOPLE]).rows == 31


@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("label", ["*", "NULL", "All shops", None])
def test_rounded_subtotals_under_any_label(tmp_path, rng, label, on_top):
    rows, sales = [], rng.normal(500, 50, (4, 12))
    for region, own in zip("ABCD", sales, strict=True):
        shops = [[region, f"s{n}", round(value)] for n, value in enumerate(own)]
        total = [region, label, round(own.sum())]
        rows += [total, *shops] if on_top else [*shops, total]
    grand = ["Everywhere", label, round(sales.sum())]
    assert scan_rows(tmp_path, NAMES, [grand, *rows] if on_top else [*rows, grand]).rows == 48


def test_one_subtotal_that_is_out_of_date_does_not_hide_the_rest(tmp_path):
    rows = regions(lambda r: [r, "All"]) * 2
    rows[38] = [*rows[38][:2], rows[38][2] + 50]
    assert scan_rows(tmp_path, NAMES, rows).rows == 72


SHOPS = [[f"s{n}", 90 + n * 7 % 20] for n in range(40)]
SUM = sum(row[1] for row in SHOPS)


@pytest.mark.parametrize(
    ("foot", "rows"),
    [
        ([["合計", SUM + 2]], 0),
        ([["Average", 99.5], ["Std dev", 5.8], ["Count", 40]], 0),
        ([["Mean", 99.5], ["SD", 5.8], ["Var", 34], ["Max", 109], ["n", 40]], 0),
        ([["Min", 90], ["Max", 109], ["Mean", 99.5]], 0),
        ([["n", 40]], 0),
        ([["Subtotal", SUM], ["VAT 20%", SUM / 5], ["Total", SUM * 1.2]], 0),
        ([["Zoe", None], ["Total", SUM]], 1),
        ([["Max", 100], ["Total", SUM + 100]], 1),
        ([["SD", 100], ["SE", 100]], 2),
        ([["Average", 100], ["Good", 100], ["Average", 100]], 3),
        ([["Total", 101]], 1),
    ],
)
def test_which_of_the_last_lines_are_rows(tmp_path, foot, rows):
    assert scan_rows(tmp_path, ["shop", "sales"], [*SHOPS, *foot]).rows == 40 + rows


def test_a_total_of_rounded_shares(tmp_path):
    rows = [[f"r{n}", round(3 + n % 7 / 10, 1)] for n in range(30)]
    total = ["Total UK", round(sum(row[1] for row in rows) + 0.2, 1)]
    assert scan_rows(tmp_path, ["region", "share"], [*rows, total]).rows == 30


@pytest.mark.parametrize("by", [None, "test"])
def test_a_large_category_called_total_is_no_total(tmp_path, rng, by):
    levels = {"Total cholesterol": 190, "HDL": 50, "Urea": 30}
    rows = [[f"p{n}", test, round(rng.normal(mean, mean / 12), 1)] for n in range(40) for test, mean in levels.items()]
    assert scan_rows(tmp_path, ["patient", "test", "value"], rows, by=by).rows == 120


def test_doses_that_happen_to_add_up_are_rows(tmp_path):
    assert scan_rows(tmp_path, ["rat", "dose"], [[f"r{n}", d] for n in range(9) for d in (5, 10, 15, 30)]).rows == 36


PUPILS = [
    [first + last, 70 + len(first), 60 + len(last)] for first in ("Al", "Eve", "Mary") for last in ("a", "ne", "tta")
]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_row_of_words_after_an_empty_row_is_a_row(tmp_path, suffix):
    rows = [*PUPILS, [], ["Bob", "absent", "sick"], *PUPILS]
    assert scan_rows(tmp_path, ["name", "math", "art"], rows, suffix).rows == 19


@pytest.mark.parametrize("first", [["Alice", "absent", "sick"], ["1990/91", "NA", "NA"]])
def test_a_first_row_without_numbers_is_a_row(tmp_path, first):
    result = scan_rows(tmp_path, ["name", "math", "art"], [first, *PUPILS])
    assert (result.rows, result.checked) == (10, ["math", "art"])


def test_a_loggers_header_has_its_names_above_the_units(tmp_path):
    top = [["TOA5", "St1", "CR1000", 1234, "Hourly"], ["time", "air", "wet"], ["TS", "Deg C", "%"], ["", "Avg", "Smp"]]
    result = scan_rows(tmp_path, [], [*top, *([f"2024-01-{n + 1:02}", 10 + n % 5, 60 + n % 7] for n in range(30))])
    assert (result.rows, result.checked) == (30, ["air", "wet"])


@pytest.mark.parametrize("side", [[["k", "rate"], *([f"k{n}", n % 3] for n in range(9))], [["Summary"], *BUDGETS[1:]]])
def test_a_table_at_the_side_of_a_text_file(tmp_path, side):
    rows = [["name", "height", "weight"], *PEOPLE]
    rows[1] = ["s0", 1_900, 70]
    rows = [[*row, None, *[*own, None, None][:2]] for row, own in zip(rows, side + [[]] * 31, strict=False)]
    result = scan_rows(tmp_path, [], rows)
    assert result.checked == ["height", "weight"] and "apart from the table" in result.notes[0]
    assert changed_lines(result, tmp_path / "t.csv", "blank") == [2, 6]
    with pytest.raises(farout.FaroutError, match=r"line 2 .* beside the table"):
        result.clean("drop", tmp_path / "dropped.csv")


def test_flag_pads_totals_but_not_a_table_that_follows_directly(tmp_path):
    total = ["Total", *(sum(row[column] for row in PEOPLE) for column in (1, 2))]
    result = scan_rows(tmp_path, ["name", "height", "weight"], [*PEOPLE, total, *BUDGETS])
    result.clean("flag", out := tmp_path / "out.csv")
    assert [len(row) for row in cells_of(out)[-5:]] == [6, 3, 3, 3, 3]


def test_flag_leaves_alone_a_table_that_follows_through_many_pieces(tmp_path, small_batches):
    result = scan_rows(tmp_path, ["name", "height", "weight"], [*PEOPLE * 900, *BUDGETS, *BUDGETS[1:] * 2_000])
    result.clean("flag", out := tmp_path / "out.csv")
    assert cells_of(out)[27_001:] == cells_of(tmp_path / "t.csv")[27_001:]
