"""The causes and explanations that auto gives."""

import numpy as np
import polars as pl
import pytest

import farout


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ((1712.0, 70.0), "171.2 would fit: a slipped decimal point?"),
        ((-171.2, 70.0), "171.2 would fit: a flipped sign?"),
        ((70.0, 171.2), "swapped with"),
        ((70.5, 70.5), "same as weight in this row"),
        ((67.0, 80.0), "inches and centimetres"),
    ],
)
def test_causes(rng, row, cause):
    table = pl.DataFrame(np.vstack([row, rng.normal([172, 72], 7, (500, 2)).round(1)]), schema=["height", "weight"])
    assert cause in farout.scan(table).findings["reason"][0]


def test_explain(run, example):
    assert "FLAGGED: far above" in run("explain", example, "--line", 313).out
    quiet = run("explain", example, "--line", 2).out
    assert "is not flagged" in quiet and "inside its limits" in quiet and "skipped: an identifier" in quiet
    assert "checked against weight_kg" in run("explain", example, "--column", "price").out
    assert "identifier" in run("explain", example, "--column", "parcel").out
    assert "The rows run from line 2 to line 401" in run("explain", example, "--line", 999).err
