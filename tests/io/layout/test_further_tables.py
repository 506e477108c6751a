"""Further tables are named, never checked and never changed."""

import re

import pytest
from layout_tables import PEOPLE, PUPILS, cells_of, changed_lines, scan_rows
from saved_tables import save

import farout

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


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_row_of_words_after_an_empty_row_is_a_row(tmp_path, suffix):
    rows = [*PUPILS, [], ["Bob", "absent", "sick"], *PUPILS]
    assert scan_rows(tmp_path, ["name", "math", "art"], rows, suffix).rows == 19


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


def test_a_wider_table_below_does_not_turn_the_first_into_titles(tmp_path):
    first = "k,x\n" + "".join(f"a{row},{10 + row % 7}\n" for row in range(40))
    second = "dept,budget,staff\n" + "".join(f"d{row},{900 + row},{row + 3}\n" for row in range(8))
    (path := tmp_path / "in.csv").write_text(f"{first}\n\n{second}")
    assert farout.scan(path).rows == 40
