"""Totals are named, never checked and never changed."""

import pytest
from layout_tables import cells_of, changed_lines, scan_rows
from saved_tables import save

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
