"""Several methods on one table."""

import pandas as pd
import pytest
from drawing import drawn

import farout


def test_comparison_counts_overlap_and_effects(example):
    frame = pd.read_csv(example)
    comparison = farout.compare(frame, ["sigma", "iqr", "forest"], k=2)
    masks = pd.DataFrame({name: result.mask for name, result in comparison.results.items()})
    report = comparison.to_dict()
    assert report["overlap"] == (masks.T.astype(int) @ masks).to_dict()
    assert report["agreed"][0]["votes"] == 3
    after = {column["name"]: column["sd"] for column in report["methods"][1]["after_drop"]}
    assert after == pytest.approx(frame[~masks["iqr"]].std(numeric_only=True).to_dict())
    pd.testing.assert_frame_equal(comparison.consensus(2).clean("drop"), frame[masks.sum(axis=1) < 2])
    assert len(drawn(comparison.plot()).axes) == 3


def test_one_swapped_row_moves_a_correlation(data):
    moved = farout.compare(data / "real/davis.csv").to_dict()["methods"][0]["correlations_moved"][0]
    assert (moved["columns"], round(moved["before"], 2), round(moved["after"], 2)) == (["weight", "height"], 0.19, 0.77)


def test_cleaning_by_vote_from_the_command(run, example, tmp_path):
    rows = run("compare", example, "--json").json()["at_least"]["4"]
    assert (
        f"Dropped {rows} rows"
        in run("clean", example, "--at-least", 4, "--action", "drop", "-o", tmp_path / "o.csv").out
    )


@pytest.fixture
def with_codes(rng):
    values = rng.normal(50, 5, 600).round(1)
    values[:5] = -999
    return pd.DataFrame({"x": values})


@pytest.mark.parametrize("methods", [["auto", "iqr"], ["iqr", "auto"]])
def test_a_consensus_knows_the_codes_of_every_method(with_codes, methods):
    cleaned = farout.compare(with_codes, methods, missing=12345).consensus().clean("blank")
    assert cleaned["x"][:5].isna().all()


def test_a_consensus_logs_a_cell_once(with_codes):
    changes = farout.compare(with_codes, ["auto", "iqr", "mad"]).consensus().changes("blank")
    assert changes["row"].is_unique and set(changes["row"]) >= set(range(5))


def test_a_comparison_iterates_over_its_methods(with_codes):
    assert list(farout.compare(with_codes, ["mad", "iqr"])) == ["mad", "iqr"]
