"""The report and a notebook's HTML."""

import farout


def test_a_report_does_not_grow_with_the_table(rng):
    assert len(farout.scan(rng.lognormal(size=(200_000, 20)), "iqr").report().encode()) < 3e6


def test_a_notebook_gets_escaped_html():
    page = farout.scan({"<b>": [5, 6, 7, 8, 9, 10, 6, 7, 100]})._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page


def test_the_methods_paragraph_tells_of_the_run():
    table = {"km": [10, 12, 11, 13, 12, 11, 10, 12, 11, 95, 96, 97, 10, 11, 12, 13]}
    keys = farout.scan(table, "mad").findings.sort("row")["key"][:1]
    result = farout.scan(table, "mad", k=4, decisions={"key": keys, "new_value": [9]})
    page = result.report(action="drop")
    assert "We screened 16 rows in 1 column (km)" in page and "k = 4" in page
    assert "On review, 1 value was corrected. Of the rest, 2 rows were removed. That left 14 rows." in page


def test_a_column_is_drawn_within_its_groups():
    table = {"van": list("ab") * 20, "km": [10, 100, 11, 105] * 10}
    assert "Within van" in farout.scan(table, "iqr", by="van").report()
    assert "Within" not in farout.scan(table, "iqr").report()
