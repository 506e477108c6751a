"""A table in any dialect is read right, or refused with the cause. It is never misread."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pytest
from delimited_files import read_back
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


def test_a_character_that_the_encoding_lacks_is_never_written_as_a_question_mark(file):
    result = farout.scan(path := file("k,x\n" + "a,2\nb,3\n" * 9 + "c,900\n"), "iqr", encoding="koi8-r")
    with pytest.raises(farout.FaroutError, match="cannot hold '±'"):
        result.clean("flag", path.with_name("out.csv"))
