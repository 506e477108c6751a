"""Which rows are the header."""

import pytest
from layout_tables import PEOPLE, PUPILS, scan_rows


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


@pytest.mark.parametrize("first", [["Alice", "absent", "sick"], ["1990/91", "NA", "NA"]])
def test_a_first_row_without_numbers_is_a_row(tmp_path, first):
    result = scan_rows(tmp_path, ["name", "math", "art"], [first, *PUPILS])
    assert (result.rows, result.checked) == (10, ["math", "art"])


def test_a_loggers_header_has_its_names_above_the_units(tmp_path):
    top = [["TOA5", "St1", "CR1000", 1234, "Hourly"], ["time", "air", "wet"], ["TS", "Deg C", "%"], ["", "Avg", "Smp"]]
    result = scan_rows(tmp_path, [], [*top, *([f"2024-01-{n + 1:02}", 10 + n % 5, 60 + n % 7] for n in range(30))])
    assert (result.rows, result.checked) == (30, ["time", "air", "wet"])
