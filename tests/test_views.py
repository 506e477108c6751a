import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from tables import ALL, flagged, sensors

import farout
from farout._views.chart import time_ticks


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return figure


def marked(axes, label="flagged"):
    return np.vstack([dots.get_offsets() for dots in axes.collections if dots.get_label() == label])


@pytest.mark.parametrize("method", ALL)
def test_every_method_draws_its_findings_and_boundary(method, rng):
    values = np.vstack([rng.normal(size=(300, 2)) @ [[1, 0.9], [0, 0.4]], [[7, -7]]])
    result = farout.scan(values, method, **{"contamination": 0.02} if method in ("forest", "knn", "ensemble") else {})
    (axes,) = drawn(result.plot("column_2", "column_1")).axes
    assert sorted(marked(axes)[:, 0]) == sorted(values[flagged(result), 0])
    assert any(line.get_linestyle() == "--" for line in axes.lines)
    assert "stand" in result.report()


@pytest.mark.parametrize(
    ("options", "panels"),
    [
        ({"column": "load"}, 3),
        ({"column": "load", "action": "cap"}, 6),
        ({"action": "drop"}, 4),
        ({"kind": "map"}, 1),
        ({"kind": "scores"}, 1),
        ({"column": "power", "kind": "scatter"}, 1),
        ({"column": "wave", "against": "hour"}, 1),
    ],
)
def test_each_kind_of_plot_leaves_global_state_alone(options, panels):
    settings, had_pyplot = dict.copy(matplotlib.rcParams), "matplotlib.pyplot" in sys.modules
    result = farout.scan(sensors(), time="hour" if "against" in options else None)
    assert len(drawn(result.plot(**options)).axes) == panels
    assert dict.copy(matplotlib.rcParams) == settings and ("matplotlib.pyplot" in sys.modules) == had_pyplot


@pytest.mark.parametrize(
    ("bulk", "far"), [(1e-10 * np.arange(1.0, 6), 10), (np.random.default_rng(0).normal(size=999), 1e9)]
)
def test_the_bulk_stays_readable_beside_a_far_value(bulk, far):
    histogram = drawn(farout.scan(np.append(bulk, far), "iqr").plot("column_1")).axes[0]
    assert len(histogram.patches) <= 60
    assert np.ptp(bulk) > 0.3 * np.ptp(histogram.get_xlim())
    assert marked(histogram, "flagged, off the chart")[0, 0] > bulk.max()


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_dollar_signs_are_not_mathematics(run, tmp_path, suffix):
    sensors().rename({"load": "$x^$", "power": r"$\bad{$"}).write_csv(source := tmp_path / "$t^$.csv")
    for number, words in enumerate([["--column", "$x^$"], ["--kind", "map"], ["--action", "drop"]]):
        assert run("plot", source, *words, "-o", tmp_path / f"{number}.{suffix}").code == 0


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


def test_a_report_does_not_grow_with_the_table(rng):
    assert len(farout.scan(rng.lognormal(size=(200_000, 20)), "iqr").report().encode()) < 3e6


def test_a_notebook_gets_escaped_html():
    page = farout.scan({"<b>": [5, 6, 7, 8, 9, 10, 6, 7, 100]})._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("start", "step", "label"),
    [
        ("1850-01-01", "365D", "1850"),
        ("1969-06-01", "5D", "1969-06"),
        ("1912-04-14T00:00", "10m", "04-13 23:55"),
        ("9999-11-02", "1D", "9999-11-02"),
    ],
)
def test_a_time_axis_reaches_any_year(rng, start, step, label):
    times = np.datetime64(start, "s") + np.arange(60) * np.timedelta64(int(step[:-1]), step[-1])
    result = farout.scan({"when": times.astype(str).tolist(), "level": rng.normal(size=60)}, time="when")
    (axes,) = drawn(result.plot("level")).axes
    assert axes.get_xticklabels()[0].get_text() == label


def test_time_ticks_go_on_past_the_year_9999():
    low, high = np.array(["9990", "10003"], "datetime64[s]").astype(float)
    assert [label for _, label in time_ticks(low, high)][-2:] == ["10001", "10003"]
