"""What auto finds in series."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
import quality
from tables import flagged, sensors

import farout

DAYS = np.datetime64("2023-01-02") + np.arange(1_096)
WEEKDAY = np.array([100, 104, 103, 101, 95, 60, 45])


def daily(rng, rows=365):
    """Rising visits with quiet weekends."""
    visits = 10 * WEEKDAY[np.arange(rows) % 7] * (1 + np.arange(rows) / 700) * rng.uniform(0.96, 1.04, rows)
    return pl.DataFrame({"day": DAYS[:rows], "visits": visits.round()})


def scanned(table, **options):
    return farout.scan(table, time="day", **options)


def test_a_spike_needs_time():
    table = sensors()
    (spike,) = farout.scan(table, by="site", time="hour").findings.filter(kind="sequence", column="wave").to_dicts()
    assert spike["value"] - spike["expected"] == pytest.approx(6, abs=0.6)
    assert not farout.scan(table, "iqr", by="site").mask[spike["row"]]


def test_a_weekday_at_the_weekend_s_level_is_found_and_imputed(rng):
    table = daily(rng)
    true, table[100, "visits"] = table[100, "visits"], table[104, "visits"]
    result = scanned(table)
    assert flagged(result) == [100]
    assert "expected for its weekday" in result.findings[0, "reason"]
    assert result.clean("impute")[100, "visits"] == pytest.approx(true, rel=0.06)
    assert result.to_dict()["context"] == ["visits over day, by weekday"]


def test_the_order_of_the_file_does_not_matter(rng):
    table, order = daily(rng), rng.permutation(365)
    table[100, "visits"] /= 2
    assert order[flagged(scanned(table[order]))].tolist() == [100]


@pytest.mark.parametrize("row", [0, 1, 363, 364])
def test_the_ends_are_judged_and_their_neighbours_are_not_blamed(rng, row):
    table = daily(rng)
    table[row, "visits"] /= 3
    assert flagged(scanned(table)) == [row]


def test_an_outage_is_one_event(rng):
    table = daily(rng)
    table[list(range(200, 210)), "visits"] = 0
    result = scanned(table)
    assert flagged(result) == list(range(200, 210))
    assert str(result).count("in a run of 10 rows from 2023-07-21") == 1
    assert not result.codes


def test_a_stuck_sensor_is_found(rng):
    degrees = (20 + np.sin(np.arange(600) / 50) + rng.normal(0, 0.2, 600)).round(2)
    degrees[300:325] = degrees[300]
    result = farout.scan({"minute": range(600), "degrees": degrees}, time="minute")
    assert flagged(result) == list(range(301, 325))
    assert result.findings[0, "reason"].startswith("stuck at")


def test_a_monthly_peak_is_a_season(rng):
    orders = rng.poisson(200, 365) + 900 * (DAYS[:365] == DAYS[:365].astype("datetime64[M]"))
    absent, stray = 119, 163
    orders[absent], orders[stray] = 205, 1_100
    assert flagged(scanned({"day": DAYS[:365].astype(str).tolist(), "orders": orders})) == [absent, stray]


def test_a_holiday_is_a_season_once_it_has_recurred(rng):
    table = daily(rng, 1_096)
    christmas = [row for row, day in enumerate(DAYS.astype(str)) if day.endswith("12-25")]
    table[christmas, "visits"] = table["visits"][christmas] / 3
    assert flagged(scanned(table[:500])) == christmas[:1]
    assert not scanned(table).flagged_rows


def test_a_period_is_found_in_a_plain_index(rng):
    values = 50 + np.tile(rng.uniform(-20, 20, 11), 30) + rng.uniform(-1, 1, 330)
    values[150] = values[[151, 152, 153]][np.abs(values[151:154] - values[150]).argmax()]
    assert flagged(farout.scan({"i": range(330), "x": values}, time="i")) == [150]


def test_a_mended_meter_never_runs_backwards(rng):
    total = (21_000 + rng.exponential(0.8, 500).cumsum()).round(1)
    total[[80, 200, 201]], total[300] = 0, 10 * total[300]
    result = farout.scan({"hour": range(500), "kwh": total}, time="hour")
    assert flagged(result) == [80, 200, 201, 300]
    assert (np.diff(result.clean("impute")["kwh"]) >= 0).all()


def test_a_lasting_change_and_a_gap_get_notes_and_flag_nothing(rng):
    level = np.repeat([10.0, 30.0], 450) + rng.normal(0, 0.3, 900)
    result = farout.scan({"t": np.arange(900) + 200 * (np.arange(900) >= 700), "level": level}, time="t")
    assert not result.flagged_rows
    assert result.notes[-2].startswith("The level changes: level from about 10")
    assert result.notes[-2].endswith("at 450. Left alone.")
    assert result.notes[-1] == "There are no rows between 699 and 900."


def test_a_trend_neither_raises_nor_hides_a_spike(rng):
    sales = (rng.lognormal(5, 1, (30, 1)) * 1.03 ** np.arange(20) * rng.normal(1, 0.01, (30, 20))).ravel()
    sales[10] *= 1.5
    table = {"firm": np.arange(600) // 20, "year": np.arange(600) % 20, "sales": sales}
    assert flagged(farout.scan(table, by="firm", time="year")) == [10]


def test_the_label_that_tells_series_apart_is_found(rng):
    table = pl.concat([daily(rng).with_columns(pl.col("visits") * size, shop=pl.lit(f"S{size}")) for size in (1, 2, 5)])
    table[465, "visits"] /= 2
    result = scanned(table)
    assert flagged(result) == [465]
    assert result.to_dict()["context"][0] == "visits over day in each shop, by weekday"


def test_two_series_are_not_related_merely_because_both_drift(rng):
    walks = 100 + rng.normal(0.5, 1, (2, 400)).cumsum(axis=1)
    assert farout.scan({"t": range(400), "a": walks[0], "b": walks[1]}, time="t").to_dict()["context"] == [
        "a and b over t"
    ]


def test_a_saved_model_keeps_the_seasons_and_follows_the_level(rng, tmp_path):
    table = daily(rng, 1_096).with_columns(pl.col("visits") * (1 + pl.int_range(1_096) / 200))
    farout.fit(table[:365], time="day").save(tmp_path / "m.json")
    later = table[1_066:]
    later[-1, "visits"] /= 2
    assert flagged(farout.load(tmp_path / "m.json").scan(later)) == [29]


def test_a_long_series_is_judged_in_stretches(rng, monkeypatch):
    values = 50 + np.sin(np.arange(20_000) / 300) + rng.uniform(-0.1, 0.1, 20_000)
    values[7_995:8_005] += 5
    monkeypatch.setattr("farout._scanning.along.STRETCH_CELLS", 1)
    assert flagged(farout.scan({"t": range(20_000), "x": values}, time="t")) == list(range(7_995, 8_005))


@pytest.mark.parametrize("kind", ["two seasons", "autocorrelated", "counts", "random walk"])
def test_clean_series_seldom_get_a_finding(kind):
    # At a true rate of 5%, more than 7 of 50 happens about 3 times in 1,000.
    assert quality.false_series(kind, 365, 50) <= 7 / 50


def test_a_model_does_not_take_a_block_of_wrong_values_for_a_new_level(rng):
    model, later = farout.fit(daily(rng), time="day"), daily(rng, 565)[365:]
    assert model.scan(later.with_columns(pl.col("visits") * 1_000)).flagged_rows == 200
    assert model.scan(later.with_columns(visits=pl.lit(-9_999.0))).flagged_rows == 200


def test_a_model_judges_a_single_new_day(rng):
    model, monday = farout.fit(daily(rng)), daily(rng, 372)[371:]
    assert not model.scan(monday).flagged_rows
    result = model.scan(monday.with_columns(pl.col("visits") / 2))
    assert result.findings[0, "expected"] == pytest.approx(monday[0, "visits"], rel=0.1)


def test_a_model_notes_a_change_of_level_in_a_new_table(rng):
    later = daily(rng, 765)[365:].with_columns(pl.col("visits") * (1 - 0.4 * (pl.int_range(400) >= 200)))
    assert farout.fit(daily(rng)).scan(later).notes[-1].endswith(f"at {DAYS[565]}. Left alone.")


def test_a_change_of_clocks_neither_raises_nor_hides_a_spike(rng):
    hours = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 12, 31), "1h", time_zone="Europe/Berlin", eager=True)
    load = 100 + 80 * hours.dt.hour().is_between(8, 17).to_numpy() + rng.uniform(-4, 4, len(hours))
    load[[1_010, 5_003]] += 40
    assert flagged(farout.scan(pl.DataFrame({"at": hours, "load": load}), time="at")) == [1_010, 5_003]


def test_a_machine_may_switch_on_and_off(rng):
    power = np.repeat(np.arange(100) % 2 * 50, rng.integers(2, 40, 100)).astype(float)
    assert not farout.scan({"t": range(len(power)), "kw": power + rng.uniform(0, 1, len(power))}, time="t").flagged_rows


def test_a_row_far_off_in_time_is_not_imputed_along_a_slope(rng):
    table = daily(rng)
    table[364, "day"], table[364, "visits"] = date(2123, 1, 1), 1e6
    assert scanned(table).clean("impute")[364, "visits"] == pytest.approx(table["visits"].median(), rel=0.01)


def by_the_minute(rng, rows=20_000):
    load = (200 + 80 * np.sin(np.arange(rows) * 2 * np.pi / 1_440)) * rng.uniform(0.95, 1.05, rows)
    return np.datetime64("2024-01-01", "ms") + np.arange(rows).astype("timedelta64[m]"), load


@pytest.mark.parametrize(("start", "stop"), [(9_000, 9_180), (9_000, 10_440), (18_560, 20_000)])
@pytest.mark.parametrize("factor", [0, 0.5])
def test_a_run_of_hours_is_found_to_the_row(rng, start, stop, factor):
    times, load = by_the_minute(rng)
    load[start:stop] *= factor
    result = farout.scan(pl.DataFrame({"at": times, "load": load}))
    assert flagged(result) == list(range(start, stop))
    assert not result.notes


@pytest.mark.parametrize("move", [-5_000, 300])
def test_a_meter_that_moves_for_good_is_flagged_once_and_not_rewritten(rng, move):
    total = (5_000 + rng.exponential(1, 500).cumsum() + move * (np.arange(500) >= 300)).round(1)
    result = farout.scan({"hour": range(500), "kwh": total}, time="hour")
    assert flagged(result) == [300]
    assert result.findings[0, "reason"].startswith(f"a running total that {'jumps' if move > 0 else 'falls'} from")
    assert all(np.array_equal(result.clean(action)["kwh"], total) for action in ("impute", "cap"))


def test_a_code_is_imputed_from_its_series(rng):
    table = daily(rng)
    true, table[[103, 300], "visits"] = table["visits"][[103, 300]].to_list(), -999
    assert farout.scan(table, missing=-999).clean("impute")["visits"][[103, 300]].to_list() == pytest.approx(
        true, rel=0.1
    )


def test_cell_scores_agree_with_the_findings(rng):
    table = daily(rng)
    table[100, "visits"] /= 2
    assert np.flatnonzero(farout.scan(table).cell_scores["visits"] < -1).tolist() == [100]


def test_a_series_does_not_excuse_a_broken_identity(rng):
    orders, price = (own * np.exp(rng.normal(0, 0.1, 365).cumsum() / 2 + rng.normal(0, 0.1, 365)) for own in (100, 20))
    table = pl.DataFrame({"day": DAYS[:365], "orders": orders, "price": price, "revenue": orders * price})
    table[200, "revenue"] *= 1.15
    assert flagged(farout.scan(table)) == [200]


def test_a_plot_of_a_long_series_is_small_and_keeps_every_event(rng):
    times, load = by_the_minute(rng, 100_000)
    load[[5_000, 70_000]] = 20, 450
    (axes,) = farout.scan(pl.DataFrame({"at": times, "load": load})).plot().axes
    assert len(axes.lines[0].get_ydata()) < 3_000
    assert sorted(axes.collections[0].get_offsets()[:, 1]) == [20, 450]
    assert "expected band" in axes.get_legend_handles_labels()[1]


def office_hours(rng, zone=None):
    hours = pl.datetime_range(datetime(2024, 3, 1), datetime(2024, 5, 29, 23), "1h", time_zone=zone, eager=True)
    is_open = (hours.dt.hour().is_between(9, 17) & (hours.dt.weekday() < 6)).to_numpy()
    return pl.DataFrame({"at": hours, "requests": rng.poisson(10 + 190 * is_open)})


def test_a_day_at_zero_is_one_outage_though_its_night_is_quiet(rng):
    table = office_hours(rng)
    table[list(range(2_136, 2_160)), "requests"] = 0
    assert flagged(farout.scan(table)) == list(range(2_136, 2_160))


def test_sharp_opening_hours_follow_summer_time(rng):
    table = office_hours(rng, "Europe/Berlin")
    table[971, "requests"] = 10
    assert flagged(farout.scan(table)) == [971]


def test_a_series_that_has_ended_gets_a_note_even_with_since(rng):
    table = daily(rng)
    table[list(range(330, 365)), "visits"] = 0
    for result in (farout.scan(table), farout.scan(table, since=str(DAYS[364]))):
        assert not result.flagged_rows
        assert result.notes == [f"The level changes: visits is 0 from {DAYS[330]} on. Left alone."]


@pytest.mark.parametrize(("start", "stop"), [(0, 1), (100, 108), (100, 150), (499, 500)])
@pytest.mark.parametrize("factor", [0, 10])
def test_a_meter_s_wrong_readings_are_mended_in_order(rng, start, stop, factor):
    total = (5_000 + rng.exponential(1, 500).cumsum()).round(1)
    total[start:stop] *= factor
    result = farout.scan({"hour": range(500), "kwh": total}, time="hour")
    assert flagged(result) == list(range(start, stop))
    assert all((np.diff(result.clean(action)["kwh"]) >= 0).all() for action in ("impute", "cap"))


@pytest.mark.parametrize("row", [10, 490])
def test_a_reset_near_an_end_costs_no_sound_reading(rng, row):
    total = (5_000 + rng.exponential(1, 500).cumsum()).round(1)
    total[row:] -= total[row]
    assert flagged(farout.scan({"hour": range(500), "kwh": total}, time="hour")) == [row]


def test_a_total_that_starts_anew_each_day_is_no_meter(rng):
    today = rng.uniform(0.9, 1.1, (30, 96)).cumsum(axis=1).ravel()
    times = np.datetime64("2024-01-01", "ms") + (15 * np.arange(len(today))).astype("timedelta64[m]")
    assert not farout.scan(pl.DataFrame({"at": times, "kwh": today})).flagged_rows


def test_a_model_lets_a_total_grow_ever_faster_but_not_fall(rng):
    table = pl.DataFrame({"month": range(240), "users": 100 * rng.uniform(1.015, 1.025, 240).cumprod()})
    model = farout.fit(table[:120], time="month")
    assert not model.scan(table[120:]).flagged_rows
    assert model.scan(table[120:121].with_columns(pl.col("users") * 0.9)).flagged_rows == 1


@pytest.mark.parametrize("rows", [6, 7, 14])
def test_a_model_flags_a_batch_that_is_low_throughout(rng, rows):
    later = daily(rng, 365 + rows)[365:].with_columns(pl.col("visits") * 0.7)
    assert farout.fit(daily(rng)).scan(later).flagged_rows == rows


def test_a_stuck_sensor_is_found_in_a_level_series(rng):
    table = daily(rng).with_columns(visits=rng.normal(100, 5, 365).round(2))
    table[list(range(100, 130)), "visits"] = table[100, "visits"]
    assert flagged(farout.scan(table)) == list(range(101, 130))


def test_a_weekly_job_is_a_season(rng):
    table = office_hours(rng).with_columns(requests=rng.poisson(100, 2_160) + 500 * (np.arange(2_160) % 168 == 50))
    table[386, "requests"] = 100
    assert flagged(farout.scan(table)) == [386]
