"""The report and a notebook's HTML."""

import farout


def test_a_report_does_not_grow_with_the_table(rng):
    assert len(farout.scan(rng.lognormal(size=(200_000, 20)), "iqr").report().encode()) < 3e6


def test_a_notebook_gets_escaped_html():
    page = farout.scan({"<b>": [5, 6, 7, 8, 9, 10, 6, 7, 100]})._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page
