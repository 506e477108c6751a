"""Columns that are lined up with blanks."""

import numpy as np
import pytest
from delimited_files import read_back

import farout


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


def test_a_last_row_that_is_out_of_line_is_a_row(file):
    rows = "".join(f"Rome {value}\n" for value in (110, 91, 101, 98, 128, 108, 80, 49, 66, 120, 123))
    assert farout.scan(file(rows + '"New York" 99\n')).rows == 12
