"""The cases on which every engine must agree."""

from polars.testing import assert_frame_equal
from tables import ALL

OPTIONS = [{}, {"by": "site", "time": "hour"}]
CASES = [(method, options) for method in ALL for options in OPTIONS] + [
    ("auto", {"time": "hour"}),
    ("forest", {"contamination": 0.02}),
]


def same_findings(found, expected):
    assert len(expected) > 0
    assert_frame_equal(found.drop("line").sort("row", "column"), expected.drop("line").sort("row", "column"))
