"""Files as people save them give the findings of the clean file, on their true lines."""

import gzip
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from saved_tables import save
from tables import cells

import farout


def _table(name):
    rng = np.random.default_rng(len(name))
    size = {"sales": 60, "lab": 150, "counts": 30, "ledger": 90}[name]
    columns = {
        "sales": {
            "région": rng.choice(["Nord", "Süd, Ost", "Île"], size),
            "amount": rng.normal(3_000, 400, size).round(2),
            "units": rng.poisson(40, size),
        },
        "lab": {
            "mass": rng.normal(5, 1, size).round(3),
            "drift": rng.normal(0, 30, size).round(1),
            "note": ["é"] * size,
        },
        "counts": {"café": rng.integers(900, 1_300, size), "rate": rng.normal(12, 1, size).round(1)},
        "ledger": {"who": [f'A "{n}" é' for n in range(size)], "net": rng.normal(0, 2_000, size).round(2)},
    }[name]
    rows = [list(row) for row in pl.DataFrame(columns).rows()]
    numeric = [place for place, cell in enumerate(rows[0]) if not isinstance(cell, str)]
    rows[11][numeric[0]], rows[17][numeric[-1]] = 123_456, -54_321
    rows[5][numeric[0]] = None
    return list(columns), rows


def _swap_marks(text):
    return text.translate(str.maketrans(",.", ".,"))


SPELLINGS = {
    "plain": lambda v: v,
    "decimal comma": lambda v: str(v).replace(".", ","),
    "thousands": lambda v: f"{v:,}",
    "continental": lambda v: _swap_marks(f"{v:,}"),
    "spaced thousands": lambda v: f"{v:,}".replace(",", "\u202f"),
    "swiss": lambda v: f"{v:,}".replace(",", "'"),
    "dollars": lambda v: f"-${-v:,}" if v < 0 else f"${v:,}",
    "euros": lambda v: _swap_marks(f"{v:,}") + " €",
    "percent": lambda v: f"{v}%",
    "brackets": lambda v: f"({-v:,})" if v < 0 else f"{v:,}",
    "unicode minus": lambda v: str(v).replace("-", "\u2212"),
    "padded": lambda v: f"  {v} ",
}


@pytest.fixture(params=["sales", "lab", "counts", "ledger"])
def table(request):
    return _table(request.param)


def check(path, table, first_line, named=True):
    names, rows = table
    expected = farout.scan([dict(zip(names, row, strict=True)) for row in rows], "iqr")
    result = farout.scan(path, "iqr")
    assert result.rows == len(rows)
    assert [(r, c if named else 0, v) for r, c, v in cells(result)] == [
        (r, c if named else 0, v) for r, c, v in cells(expected)
    ]
    assert [(c["lower"], c["upper"]) for c in result.columns if c["lower"]] == [
        (c["lower"], c["upper"]) for c in expected.columns if c["lower"]
    ]
    assert set(result.findings["line"] - result.findings["row"]) == {first_line}
    return result


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("form", [",", ";", "\t", "|", ".xlsx", ".jsonl"])
def test_number_spellings(tmp_path, table, spelling, form):
    path = tmp_path / f"t{form if form[0] == '.' else '.csv'}"
    rows = [
        [cell if cell is None or isinstance(cell, str) else SPELLINGS[spelling](cell) for cell in row]
        for row in table[1]
    ]
    assert not check(path, table, save(path, table[0], rows, delimiter=form[0])).notes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_encodings_and_line_ends(tmp_path, table, encoding, newline, suffix):
    path = tmp_path / f"t{suffix}"
    check(path, table, save(path, *table, encoding=encoding, newline=newline))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "above", [[["Report 2024"]], [["Report, final"], []], [[], ["Report", "", ""], ["Year", 2024], []]]
)
def test_titles_and_footnotes(tmp_path, table, suffix, above):
    path = tmp_path / f"t{suffix}"
    result = check(path, table, save(path, *table, above=above, below=[[], ["Source: our own"]]))
    assert "title row" in result.to_dict()["read_as"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("header", ["none", "duplicate", "empty", "margin"])
def test_odd_headers(tmp_path, table, suffix, header):
    (names, rows), path = table, tmp_path / f"t{suffix}"
    names = {"none": [], "duplicate": ["x"] * len(names), "empty": ["", *names[1:]], "margin": ["", *names, ""]}[header]
    check(path, table, save(path, names, [["", *row, ""] for row in rows] if header == "margin" else rows), named=False)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
@pytest.mark.parametrize("word", ["NA", "n/a", "Null", "?", "-", "#n/a", "oops"])
def test_missing_and_stray_words(tmp_path, table, suffix, word):
    path = tmp_path / f"t{suffix}"
    first = save(path, table[0], [[word if cell is None else cell for cell in row] for row in table[1]])
    unreadable = check(path, table, first).to_dict()["unreadable"]
    assert [(cell["line"], cell["text"]) for cell in unreadable] == ([(first + 5, word)] if word == "oops" else [])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_a_totals_row_is_named(tmp_path, suffix):
    table, path = _table("sales"), tmp_path / f"t{suffix}"
    totals = ["Total", *(round(sum(filter(None, column)), 2) for column in list(zip(*table[1], strict=True))[1:])]
    assert "totals row" in check(path, table, save(path, table[0], [*table[1], totals])).notes[0]


def test_separator_line_and_gzip(tmp_path, table):
    first = save(path := tmp_path / "t.csv", *table, delimiter=";", start="sep=;\r\n")
    (packed := tmp_path / "t.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    check(path, table, first)
    check(packed, table, first)


def scan_text(tmp_path, text, **options):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    return farout.scan(path, "iqr", **options)


def test_lines_stay_true_past_empty_rows_and_line_breaks_in_cells(tmp_path, small_batches):
    body = '"two\nlines",1\n\n,\n5" nail,2\n "a,b",3\n' * 2_000
    result = scan_text(tmp_path, f"name,x\n{body}last,99\n")
    assert (result.rows, result.findings["line"].to_list()) == (6_001, [12_002])


@pytest.mark.parametrize(
    "text", ["x\n1,5\n2\n2,5\n3,25\n99,5\n", "1.5\n2\n2.5\n3.25\n99.5", "Title\n\nx\n1.5\n2\n2.5\n3.25\n99.5\n"]
)
def test_a_single_column(tmp_path, text):
    assert scan_text(tmp_path, text).findings.select("row", "value").rows() == [(4, 99.5)]


@pytest.mark.parametrize(
    ("delimiter", "late", "value"), [(",", "77.5", 77.5), (";", "77,5", 77.5), (";", "1.077,5", 1077.5)]
)
def test_a_first_decimal_after_many_integers(tmp_path, delimiter, late, value):
    body = "".join(f"{n % 10}{delimiter}a\n" for n in range(100_000))
    assert scan_text(tmp_path, f"x{delimiter}y\n{body}{late}{delimiter}a\n").findings["value"].to_list() == [value]


def test_a_column_that_starts_as_words_is_still_read(tmp_path):
    body = "pending,1\n" * 4_000 + "".join(f"{n % 10},1\n" for n in range(60_000))
    assert scan_text(tmp_path, f"x,y\n{body}99,1\n").findings["value"].to_list() == [99]


def test_an_ambiguous_number_asks(tmp_path):
    text = "x;y\n" + "".join(f"1,{n}34;a\n" for n in range(9)) + "99,234;a\n"
    with pytest.raises(farout.FaroutError, match=r"'1,034' in column 'x'.*decimal="):
        scan_text(tmp_path, text)
    assert [scan_text(tmp_path, text, decimal=mark).findings["value"][0] for mark in ".,"] == [99_234, 99.234]


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y %H.%M.%S",
        "%m/%d/%y %I:%M %p",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %I:%M %p",
        "%a, %d %b %Y %H:%M:%S +0100",
    ],
)
def test_date_spellings_give_the_order(tmp_path, rng, pattern):
    steps = rng.permutation(400)
    level = 10 * np.sin(steps / 30) + rng.normal(0, 0.1, 400) + 6 * (steps == 188)
    stamps = [(datetime(2023, 11, 20) + timedelta(hours=7 * int(step))).strftime(pattern) for step in steps]
    save(path := tmp_path / "t.csv", ["when", "level"], list(zip(stamps, level.round(2), strict=True)))
    assert farout.scan(path, time="when").findings.select("row", "kind").rows() == [
        (list(steps).index(188), "sequence")
    ]


def test_ambiguous_dates_ask(tmp_path):
    text = "when,x\n" + "".join(f"0{a}/0{b}/2024,{a + b}\n" for a in range(1, 5) for b in range(1, 5))
    with pytest.raises(farout.FaroutError, match="date_order="):
        scan_text(tmp_path, text, time="when")
    assert scan_text(tmp_path, text, time="when", date_order="mdy").rows == 16


def test_every_public_table_reads_without_options(data):
    for path in [*data.glob("real/*.csv"), *data.glob("classic/*.csv")]:
        lines = [line for line in path.read_text().splitlines() if line.strip(";, ")]
        assert farout.scan(path, "iqr").rows == len(lines) - (path.name != "adult.csv"), path.name


BODY = "".join(f"n{n},{50 + n % 7}.5,{20 + n % 5}.25\n" for n in range(40))


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("name,2019,2023\n", ["2019", "2023"]),
        ("Station,Oslo,NO\nname,a,b\n", ["a", "b"]),
        ("name,Na,K\n,mg/l,(g)\n", ["Na", "K"]),
    ],
)
def test_unusual_headers(tmp_path, above, names):
    result = scan_text(tmp_path, above + BODY)
    assert (result.checked, result.rows) == (names, 40)


@pytest.mark.parametrize(
    "below", ["Total,2135,890\nAverage,53,22\n", "Total,2135,890\nSource: me,,\n", "\nRows,40\n", ",2135,890\n"]
)
def test_what_stands_under_the_table_is_no_row_and_is_kept(tmp_path, below):
    result = scan_text(tmp_path, f"name,a,b\n{BODY}{below}")
    result.clean("flag", tmp_path / "out.csv")
    assert (result.rows, result.flagged_rows) == (40, 0)
    assert below.splitlines()[-1] in (tmp_path / "out.csv").read_text()


def test_a_firm_called_total_is_a_row(tmp_path):
    assert scan_text(tmp_path, f"name,a,b\n{BODY}Total Energies,500,22\n").findings["line"].to_list() == [42]


def test_stray_quotes_that_swallow_rows_are_refused(tmp_path):
    with pytest.raises(farout.FaroutError, match="line 12 has a stray quote"):
        scan_text(tmp_path, "name,a,b\n" + BODY.replace("n10,", '"big,').replace("n30,", 'pipe 5",'))


def test_error_cells_and_uncalculated_formulas_are_reported(tmp_path):
    names, rows = _table("sales")
    rows[3][1], rows[4][1] = "#DIV/0!", "=1+1"
    save(path := tmp_path / "t.xlsx", names, rows)
    assert [cell["line"] for cell in farout.scan(path).to_dict()["unreadable"]] == [5, 6]
