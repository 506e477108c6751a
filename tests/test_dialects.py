"""A table in any dialect is read right, or refused with the cause. It is never misread."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import farout

WORDS = {
    "names": ["Weber", "Meier", "Île"],
    "keys": [f"S{n}" for n in range(30)],
    "places": ["New York", "Oslo", "Bonn", "Rome"],
    "lists": ["a,b", "c;d", "e|f", "g"],
    "dates": ["2024-01-31", "2024-02-01"],
}
TITLES = [[], [], [], ["Our report"], ["Sales, final", ""], ["Export; 2024", "Unit: kg", ""], ["Sales in 2024"]]


def read_back(path, **options):
    """The numeric columns as farout reads them: z-scores give every value back."""
    result = farout.scan(path, "zscore", **options)
    return result, result._summary.details.data().take(np.arange(result.rows)).T


def random_table(rng, kinds, mark, grouped):
    rows, cells, numbers = int(rng.integers(8, 40)), [], []
    for kind in kinds:
        if kind in WORDS:
            cells.append(rng.choice(WORDS[kind], rows).tolist())
            continue
        decimals, size = (0 if kind == "whole" else int(rng.integers(1, 4))), 10.0 ** rng.integers(1, 6)
        values = rng.normal(size, size / rng.choice([1.5, 5]), rows).round(decimals) + 0.0
        spelled = [f"{value:{',' if grouped else ''}.{decimals}f}" for value in values]
        cells.append([text.translate(str.maketrans(",.", ".,")) if mark == "," else text for text in spelled])
        numbers.append(values)
    return [list(row) for row in zip(*cells, strict=True)], np.column_stack(numbers)


def written(grid, delimiter):
    if delimiter in ("left", "right"):
        widths = [max(len(row[column]) for row in grid) for column in range(len(grid[0]))]
        pad = str.ljust if delimiter == "left" else str.rjust
        return "".join("  ".join(map(pad, row, widths)).rstrip() + "\n" for row in grid)
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(grid)
    return text.getvalue()


@settings(max_examples=300)
@given(
    seed=st.integers(0, 2**32),
    kinds=st.lists(st.sampled_from([*WORDS, "whole", "whole", "decimal", "decimal"]), min_size=1, max_size=5).filter(
        lambda kinds: not WORDS.keys() >= set(kinds)
    ),
    delimiter=st.sampled_from([",", ";", "\t", "|", " ", "left", "right"]),
    mark=st.sampled_from(".,"),
    grouped=st.booleans(),
    named=st.sampled_from([True, True, False]),
    titles=st.sampled_from(TITLES),
    notes=st.sampled_from(["", "", "\nSource: our own, 2024\n"]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_read_right_or_refused(seed, kinds, delimiter, mark, grouped, named, titles, notes, newline):
    # A point that only ever groups thousands is a decimal mark wherever the delimiter allows it, as documented.
    grouped = grouped and (mark == "." or (delimiter == ";" and len(kinds) > 1))
    rows, numbers = random_table(np.random.default_rng(seed), kinds, mark, grouped)
    grid = [[f"col_{letter}" for letter in "abcde"[: len(kinds)]], *rows] if named else rows
    # Without a header, a title could as well name the columns.
    text = "".join(f"{title}\n" for title in titles if named) + written(grid, delimiter) + notes
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "t.txt")).write_bytes(text.replace("\n", newline).encode())
        try:
            result, found = read_back(path)
        except farout.FaroutError as error:
            is_plain = named and delimiter in ",;\t|"
            assert "decimal=" in str(error) or (not is_plain and "delimiter=" in str(error)), text
            return
        # A title that splits like the header is taken for it, and the header is then reported as unreadable.
        if titles and [cell["row"] for cell in result.to_dict()["unreadable"]] == [0]:
            found = found[1:]
    assert found.tolist() == numbers.tolist(), text


@pytest.fixture
def file(tmp_path):
    def write(text, name="t.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


AMOUNTS = [f"{100 + n % 9},{n * 7 % 100:02}" for n in range(30)]


def test_a_german_file_is_not_split_on_its_decimal_comma(file):
    rows = [f"Weber;Bonn;{amount}" for amount in [*AMOUNTS[:4], "90000,36", *AMOUNTS[4:]]]
    found = farout.scan(file("\n".join(["Kunde;Ort;Betrag", *rows]))).findings
    assert found.select("line", "column", "value").rows() == [(6, "Betrag", 90000.36)]


def test_a_damaged_line_does_not_hand_the_file_to_another_dialect(file):
    rows = [f"Weber;Bonn;{amount}" for amount in AMOUNTS]
    rows[9] = "Weber;101,50"
    with pytest.raises(farout.FaroutError, match="line 11 has 2 fields"):
        farout.scan(file("\n".join(["Kunde;Ort;Betrag", *rows])))


@pytest.mark.parametrize("text", ["\n".join(AMOUNTS), "Sales, final\n" + "\n".join(f"A;{n}" for n in AMOUNTS)])
def test_two_equally_good_readings_ask(file, text):
    with pytest.raises(farout.FaroutError, match=r"different numbers.*delimiter=';'"):
        farout.scan(file(text))
    assert read_back(file(text), delimiter=";")[1][:2].tolist() == [[100.0], [101.07]]


@pytest.mark.parametrize("first", ["S0,<0.5,<1", "blank,n.d.,trace", "S0,broken,lost"])
def test_a_first_row_without_results_is_not_the_header(file, first):
    rows = "".join(f"S{n},3.{n % 9},{70 + n % 7}\n" for n in range(1, 30))
    result = farout.scan(file(f"sample,lead,zinc\n{first}\n{rows}"))
    assert (result.checked, result.rows) == (["lead", "zinc"], 30)


def test_aligned_columns_with_units_codes_and_a_time_in_parts(file, rng):
    lines = ["#YY  MM DD hh mm WDIR  WVHT   PRES  ATMP", "#yr  mo dy hr mn degT     m    hPa  degC"]
    for n in range(240):
        wind, wave, pressure = 200 + 40 * np.sin(n / 20), rng.normal(1.5, 0.2), 1013 + 3 * np.sin(n / 30)
        wind, wave, pressure = (999, 99, 9999) if 50 <= n < 58 else (wind, wave, pressure)
        air = 41.3 if n == 150 else 14 + 2 * np.sin(n / 4) + rng.normal(0, 0.2)
        lines.append(f"2022 03 {1 + n // 24:02} {n % 24:02} 00 {wind:3.0f} {wave:6.2f} {pressure:6.1f} {air:5.1f}")
    path = file("\n".join(lines) + "\n", "buoy.txt")
    for options in ({}, {"time": "YY,MM,DD,hh,mm"}):
        result = farout.scan(path, **options)
        assert result.findings.select("line", "column").rows() == [(153, "ATMP")]
        codes = [(code["column"], code["value"], code["certain"]) for code in result.codes]
        assert codes == [("WDIR", 999, True), ("WVHT", 99, True), ("PRES", 9999, True)]
    result.clean("blank", out := path.with_name("out.txt"))
    lines[152] = lines[152].replace("41.3", "  NA")
    lines[52:60] = [
        line.replace("9999.0", "    NA").replace("999", " NA").replace("99.00", "   NA") for line in lines[52:60]
    ]
    assert out.read_text().splitlines() == lines


FIXED = "city          people  area\n------------  ------  ----\n" + "".join(
    f"{city:12}  {people:6}  {area:>4}".rstrip() + "\n"
    for city, people, area in zip(
        ["New York", "Zürich", "Rome", ""] * 5, [*range(500, 519), 90_000], ["1.5", "", "2.5", "2.0"] * 5, strict=True
    )
)


def test_aligned_columns_may_hold_spaces_and_gaps(file):
    result, numbers = read_back(file(FIXED, "t.txt"))
    assert result.checked == ["people", "area"]
    np.testing.assert_array_equal(numbers[:4], [[500, 1.5], [501, np.nan], [502, 2.5], [503, 2]])


@pytest.mark.parametrize("action", ["cap", "blank", "drop", "flag"])
def test_aligned_columns_stay_aligned(file, action):
    path = file(FIXED, "t.txt")
    farout.scan(path, "iqr").clean(action, out := path.with_name("out.txt"))
    np.testing.assert_array_equal(read_back(out)[1][:19], read_back(path)[1][:19])


@pytest.mark.parametrize("start", ["x^2", "x\x01", "(µ/ý"])
def test_text_that_starts_like_a_compressed_stream(file, start):
    assert farout.scan(file(f"f,v\n{start},1\n" + "a,2\nb,3\n" * 9)).rows == 19


@pytest.mark.parametrize("encoding", [None, "cp1252", "utf-8"])
def test_undecodable_bytes_are_carried_through(file, encoding):
    body = b"who,x\n" + b"".join(b"a\x81b\xe9,%d\n" % (n % 7) for n in range(30))
    result = farout.scan(path := file(body + b"c,900\n"), encoding=encoding)
    result.clean("drop", out := path.with_name("out.csv"))
    assert out.read_bytes() == body
    with pytest.raises(farout.FaroutError, match="encoding="):
        result.clean("drop", path.with_name("out.parquet"))


def test_undecodable_bytes_in_json_lines(file):
    body = b"".join(b'{"who": "a\x81b", "x": %d}\n' % (n % 7) for n in range(30))
    farout.scan(path := file(body + b'{"x": 900}\n', "t.jsonl")).clean("drop", out := path.with_name("out.jsonl"))
    assert out.read_bytes() == body


def test_a_character_that_the_encoding_lacks_is_never_written_as_a_question_mark(file):
    result = farout.scan(path := file("k,x\n" + "a,2\nb,3\n" * 9 + "c,900\n"), "iqr", encoding="koi8-r")
    with pytest.raises(farout.FaroutError, match="cannot hold '±'"):
        result.clean("flag", path.with_name("out.csv"))


def test_json_lines_that_share_no_keys_are_refused(file):
    with pytest.raises(farout.FaroutError, match="hardly share"):
        farout.scan(file("".join(f'{{"x": 1, "k{n}": {n}}}\n' for n in range(15_000)), "t.jsonl"))


@pytest.mark.parametrize("delimiter", [None, " "])
@pytest.mark.parametrize(
    ("header", "row", "first"),
    [
        ("    my body height  weight", "{n:<2}           17{d}.5    6{d}.5", {"my body height": 170.5, "weight": 60.5}),
        ("    height  weight  \\", "{n:<2}   17{d}.5    6{d}.5", {"height": 170.5, "weight  \\": 60.5}),
        ("name     amount", "a{n:02}      12 57{d}", {"amount": 12_570}),
        ("x  y", "   17{d}.5   6{d}.5", {"x": 170.5, "y": 60.5}),
    ],
)
def test_aligned_names_go_by_position_where_they_line_up(file, header, row, first, delimiter):
    lines = [header, *(row.format(n=n, d=n * 3 % 7) for n in range(30))]
    result, numbers = read_back(file("\n".join(lines) + "\n", "t.txt"), delimiter=delimiter)
    assert first.items() <= dict(zip(result.checked, numbers[0], strict=True)).items()


def test_two_ways_to_split_on_blanks_offer_the_option_once(file):
    with pytest.raises(farout.FaroutError, match=r"delimiter=' ' for \[.*, '12', .* tabs"):
        farout.scan(file("".join(f"a{n:02}      12 {500 + n * 7}\n" for n in range(30)), "t.txt"))


def test_a_ruler_is_no_row_of_the_header(file):
    assert farout.scan(file(FIXED, "t.txt")).to_dict()["read_as"].endswith("header on line 1")
