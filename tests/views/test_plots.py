"""What the plots draw."""

import sys

import matplotlib
import numpy as np
import pytest
from drawing import drawn
from tables import ALL, flagged, sensors

import farout
from farout._views.chart import time_ticks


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


def test_sound_rows_that_share_a_flagged_value_stay_in_the_q_q_plot(rng):
    size = np.repeat([10, 50], 100) + rng.uniform(0, 3, 200)
    size[[0, *range(150, 180)]] = 51
    result = farout.scan({"kind": ["small"] * 100 + ["large"] * 100, "size": size}, by="kind")
    assert result.findings["value"].to_list() == [51]
    sound = result.plot("size").axes[2].collections[0].get_offsets()[:, 1]
    assert 51 in sound
