"""Labels and dates on the screen, and tables that have nothing else."""

import pytest
from text_tables import FAULTS, faulty_orders, found

import farout

NO_NUMBERS = faulty_orders().drop("price")


def lines_with(text, screen):
    return [line for line in str(screen).splitlines() if text in line]


def test_a_finding_shows_its_text_and_what_was_expected():
    result = farout.scan(faulty_orders())
    assert lines_with("Gemrany", result)[0].split()[:4] == ["5", "country", "Gemrany", "Germany"]
    for page in (result._repr_html_(), result.report()):
        assert ">Gemrany</td>" in page and ">Germany</td>" in page and ">1924-03-01</td>" in page
    assert "expected Germany" in result.explain(row=5)
    assert lines_with("Gemrany", result.explain(column="country"))


def test_labels_and_dates_count_as_checked_and_the_heading_has_the_context():
    heading, context = str(farout.scan(faulty_orders())).splitlines()[:2]
    assert "5 columns checked" in heading
    assert context == "Judged: country given city; shipped after ordered"


def test_findings_with_one_cause_take_one_line_but_keep_their_records():
    result = farout.scan({"country": ["Gemrany", "Spain", "GERMANY", "Germny", *["Germany"] * 40]})
    (line,) = lines_with("Germany", result)
    assert line.endswith("(3 alike: rows 0, 2, 3)") and len(result.findings) == 3


def test_equal_numbers_take_one_line_and_leave_room_for_the_rest():
    result = farout.scan({"x": [900] * 20 + [500] + [10, 11, 12, 13] * 100}, "iqr")
    assert lines_with("900", result)[0].endswith("(20 alike: rows 0, 1, 2, 3, ...)")
    assert lines_with("500", result) and not lines_with("more:", result)


def test_a_count_that_may_be_short_says_so(monkeypatch):
    monkeypatch.setattr("farout._scanning.scan._MOST_GROUPED", 15)
    result = farout.scan({"x": [900] * 20 + [10, 11, 12, 13] * 100}, "iqr")
    assert lines_with("at least 15 alike", result) and lines_with("5 more:", result)


def test_a_label_stays_text_everywhere():
    label = "<b>$\\oops$\x1b[2J</b>"
    result = farout.scan({"name": [label.upper(), *[label] * 20]})
    assert result.flagged_rows == 1 and "\x1b" not in str(result) + result.explain(row=0)
    assert "<b>$" not in (result.report() + result._repr_html_()).lower()
    result.plot().canvas.draw()


def test_the_map_shows_the_text():
    assert "Gemrany → Germany" in [text.get_text() for text in farout.scan(NO_NUMBERS).plot().axes[0].texts]


@pytest.mark.parametrize("options", [{"column": "city"}, {"kind": "column"}, {"action": "drop"}])
def test_a_plot_that_needs_numbers_says_so(options):
    with pytest.raises(farout.FaroutError, match="numbers"):
        farout.scan(NO_NUMBERS).plot(**options)


def test_a_table_without_numbers_can_be_compared():
    comparison = farout.compare(NO_NUMBERS)
    assert found(comparison["auto"]) == found(comparison.consensus(1)) == FAULTS
    assert "checks only numbers" in comparison["iqr"].notes[0] and "forest" in str(comparison)


@pytest.mark.parametrize("method", ["iqr", "forest"])
def test_the_other_methods_still_need_numbers(method):
    with pytest.raises(farout.FaroutError, match="no numeric column"):
        farout.scan(NO_NUMBERS, method)


@pytest.mark.parametrize("table", [NO_NUMBERS, {"name": ["Ada", "Bo", "Cy"]}], ids=["checked", "nothing to check"])
def test_every_answer_of_a_result_works_without_numbers(table):
    result = farout.scan(table)
    assert len(result.scores) == result.rows and ((result.scores > 1) == result.mask).all()
    assert result.cell_scores.width == 0 and result.preview().is_empty()
    assert "Row 1 is not flagged" in result.explain(row=1) and "farout report" in result.report()
    assert len(result.clean("flag")["farout_flag"]) == result.rows


def test_the_preview_of_a_table_without_numbers(run, tmp_path):
    NO_NUMBERS.write_csv(path := tmp_path / "in.csv")
    assert "drop would leave 595 rows" in run("clean", path).out
