"""Series that close, files that come late or twice, and faults that a person sees at a glance."""

from pathlib import Path

import holidays
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import tab_ncl
from tab_ncl import TabNclError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hourly(rows=1000, step="h", start="2024-01-01"):
    times = pd.date_range(start, periods=rows, freq=step)
    wave = 10 * np.sin(2 * np.pi * (times.hour + times.minute / 60).to_numpy() / 24)
    return pd.DataFrame({"time": times, "value": 100 + wave + np.random.default_rng(0).normal(size=rows)})


def night(frame, **options):
    return tab_ncl.detect(frame, load="state", save="state", **options).events


@given(
    seed=st.integers(0, 999),
    step=st.sampled_from(["15min", "30min", "h"]),
    opens=st.integers(0, 11),
    hours=st.integers(6, 12),
    days=st.integers(5, 7),
    volume=st.sampled_from([300, 5000, 1e6]),
    noise=st.sampled_from([0.01, 0.05, 0.1]),
    writes_zeros=st.booleans(),
)
def test_any_opening_hours(seed, step, opens, hours, days, volume, noise, writes_zeros):
    random = np.random.default_rng(seed)
    times = pd.date_range("2025-03-03", "2025-05-11", freq=step)
    share_of_day = (times.hour + times.minute / 60 - opens).to_numpy() / hours
    is_open = (share_of_day >= 0) & (share_of_day < 1) & (times.dayofweek < days)
    mean = volume * (1.5 + np.sin(5 * share_of_day)) * is_open
    frame = pd.DataFrame({"time": times, "value": random.poisson(mean * random.lognormal(0, noise, len(times)))})
    faulty = frame.index[is_open][int(0.8 * is_open.sum())]
    frame.loc[faulty, "value"] *= 5
    rows = tab_ncl.detect(frame if writes_zeros else frame[is_open], false_alarms="1/2000")
    assert rows["flag"][faulty]
    assert rows[["low", "high"]].abs().max(axis=None) < 4 * np.ptp(frame["value"])
    assert len(rows.events) - 1 <= 3 + 2 * is_open.sum() / 2000


@pytest.mark.parametrize("is_blank", [False, True])
def test_a_closed_sunday_does_not_excuse_a_lost_wednesday(is_blank):
    frame = hourly(24 * 70)
    is_gap = (frame["time"].dt.dayofweek == 6) | (frame["time"].dt.strftime("%F") == "2024-02-14")
    events = tab_ncl.detect(frame.assign(value=frame["value"].mask(is_gap)) if is_blank else frame[~is_gap]).events
    assert events.loc[events["kind"] == "missing", "start"].dt.round("D").tolist() == [pd.Timestamp("2024-02-14")]


@pytest.mark.parametrize(("every", "expected"), [(1500, 6), (100, 0)])
def test_outages_are_events_unless_they_are_habitual(every, expected):
    frame = hourly(9000)
    events = tab_ncl.detect(frame[(frame.index + every // 2) % every >= 6]).events
    assert (events["kind"] == "missing").sum() == expected


def test_no_row_is_due_on_a_holiday_or_while_shut():
    frame = hourly(24 * 68)
    frame = frame[(frame["time"].dt.dayofweek < 5) & (frame["time"].dt.strftime("%F") != "2024-02-14")]
    Path("days.csv").write_text("# Closed, all day\n45336\n45400\n")
    assert "missing" not in set(tab_ncl.detect(frame, holidays="days.csv", save="state").events["kind"])
    assert night(frame[-24:], until="2024-03-08T02:00").empty
    friday = hourly(24, start="2024-03-08")
    assert night(friday, until="2024-03-11T01:00").empty
    assert night(friday, until="2024-03-11T09:00")["kind"].tolist() == ["missing"]


def test_a_sale_while_shut_is_an_event():
    frame = hourly(24 * 42)
    frame["value"] *= frame["time"].dt.hour.between(8, 18)
    frame.loc[24 * 35 + 2, "value"] = 100
    rows = tab_ncl.detect(frame, train_size=24 * 28)
    assert rows.loc[24 * 35 + 2, ["flag", "expected"]].tolist() == pytest.approx([1, 0], abs=1e-6)


def test_a_time_zone_is_saved_and_allows_for_summer_time():
    local = hourly(24 * 50, start=pd.Timestamp("2025-02-17", tz="Europe/Berlin"))
    in_utc = local.assign(time=local["time"].dt.tz_convert(None))
    tab_ncl.detect(in_utc[:900], timezone="Europe/Berlin", save="state")
    assert night(in_utc[900:]).empty
    with pytest.raises(TabNclError, match="Europe/Berlin"):
        tab_ncl.detect(in_utc, timezone="Berlin")


@pytest.mark.parametrize("stray", [1010, 1023])
def test_a_row_from_the_future_mutes_nothing(stray):
    frame = hourly(1072)
    frame.loc[[1029, 1058], "value"] += 30
    frame.loc[stray, "time"] += pd.Timedelta(days=30)
    tab_ncl.detect(frame[:1000], save="state")
    night(frame[1000:1024])
    assert [night(frame[start : start + 24])["kind"].tolist() for start in (1024, 1048)] == [["spike"], ["spike"]]
    assert night(frame[:0], until="2024-02-16")["kind"].tolist() == ["missing"]


def test_a_late_file_raises_its_events_once():
    frame = hourly(1048)
    frame.loc[1012, "value"] += 30
    tab_ncl.detect(frame[:1000], save="state")
    night(frame[1024:])
    assert [len(night(frame[1000:1024])) for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", ""),
        ("a.csv", "time,value\n"),
        ("a.json", "[]"),
        ("a.jsonl", ""),
        ("a.json", '{"status": "success", "data": {"resultType": "matrix", "result": []}}'),
        ("a.parquet", None),
        ("a.xlsx", None),
    ],
)
def test_an_export_without_rows_is_a_missing_event(name, content, cli):
    tab_ncl.detect(hourly(), save="state")
    if content is not None:
        Path(name).write_text(content)
    elif name.endswith("xlsx"):
        hourly()[:0].to_excel(name, index=False)
    else:
        hourly()[:0].to_parquet(name)
    done = cli("detect", name, "--load", "state", "--until", "2024-02-14", "--fail-on-event")
    assert done.returncode == 1, done.stderr
    assert "missing" in done.stdout
    assert cli("detect", name, "--load", "state").returncode == 2


def test_a_resampled_step_that_two_files_share_is_whole_and_keeps_its_zone():
    frame = hourly(4100, "15min", pd.Timestamp("2024-01-01", tz="America/New_York"))
    tab_ncl.detect(frame[:4002], resample="1h", save="state")
    first = tab_ncl.detect(frame[4002:], resample="1h", load="state", save="state").iloc[0]
    assert first["observed"] == pytest.approx(frame["value"][4000:4004].mean())
    assert first["timestamp"] == "2024-02-11 16:00:00-05:00"


def test_a_fault_that_crosses_midnight_is_one_event():
    frame = hourly(1032)
    frame.loc[1005:1010, "value"] += 30
    tab_ncl.detect(frame[:984], save="state")
    first, second = (night(frame[start : start + 24]).iloc[0] for start in (984, 1008))
    assert [first["continuing"], second["continuing"]] == [False, True]
    assert first["start"] == second["start"] == frame["time"][1005]


def test_a_steady_value_that_creeps_is_an_event():
    frame = hourly(42 * 96, "15min")
    frame["value"] = np.random.default_rng(0).normal(size=len(frame)) + np.maximum(frame.index - 35 * 96, 0) / 45
    assert tab_ncl.detect(frame)["flag"][35 * 96 :].any()


def test_a_meter_that_reads_zero_for_a_while_invents_no_rise():
    frame = hourly().assign(value=48_000 + np.random.default_rng(0).gamma(6, 0.5, 1000).cumsum())
    frame.loc[900:904, "value"] = 0
    tab_ncl.detect(frame[:902], save="state")
    assert tab_ncl.detect(frame[902:], load="state")["observed"].max() < 10


def test_min_size_is_in_the_datas_own_units():
    frame = hourly()
    frame.loc[[800, 900], "value"] += [15, 40]
    assert [tab_ncl.detect(frame, min_size=size)["flag"][[800, 900]].sum() for size in (None, 20)] == [2, 1]


def test_ignore_guesses_neither_the_order_of_dates_nor_the_series():
    frame = hourly(2400)
    frame.loc[frame["time"].isin(pd.to_datetime(["2024-03-04 10:00", "2024-04-03 10:00"])), "value"] += 30
    spans = pd.DataFrame({"start": ["03/04/2024 09:00"], "end": ["03/04/2024 12:00"]})
    with pytest.raises(TabNclError, match="--date-order"):
        tab_ncl.detect(frame, ignore=spans)
    assert tab_ncl.detect(frame, ignore=spans, date_order="dmy").events["start"].dt.month.tolist() == [3]
    hosts = pd.concat([frame.assign(host="a"), frame.assign(host="b")])
    with pytest.raises(TabNclError, match="'hostname' of --ignore"):
        tab_ncl.detect(hosts, ignore=spans.assign(hostname="a"), date_order="dmy")


@pytest.mark.parametrize("form", ["{year}M{month:02}", "Q{quarter} {year}", "{year}-Q{quarter}"])
def test_months_and_quarters_are_times(form):
    times = pd.date_range("2001", periods=60, freq="QS")
    periods = [form.format(year=time.year, month=time.month, quarter=time.quarter) for time in times]
    values = hourly(60)["value"].mask(times == "2014-04-01", 900)
    assert pd.Timestamp("2014-04-01") in set(
        tab_ncl.detect(pd.DataFrame({"period": periods, "x": values})).events["start"]
    )


def test_a_host_without_a_channel_stops_no_other_and_goes_on():
    frame = pd.concat([hourly().assign(host="a", gpu=hourly()["value"][::-1].to_numpy()), hourly().assign(host="b")])
    tab_ncl.detect(frame[frame.index < 900], save="state")
    assert len(tab_ncl.detect(frame[frame.index >= 900], load="state")) == 200


def test_a_plot_of_years_has_no_overprinted_label_and_has_close_ups(monkeypatch):
    figures = []
    save = Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: figures.append(self) or save(self, *a, **k))
    frame = hourly(20_000)
    frame.loc[[*range(9000, 9500, 70), 15_000, 19_900], "value"] += 30
    tab_ncl.detect(frame, plot="a.png")
    (figure,) = figures
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for axes in figure.axes for text in axes.texts]
    assert len(boxes) >= 3
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert sum(np.ptp(axes.get_xlim()) < 10 for axes in figure.axes) == 6


def test_an_outage_hides_no_drop_before_or_after_it():
    frame = hourly()
    frame.loc[[*range(790, 800), *range(810, 820)], "value"] -= 40
    events = tab_ncl.detect(frame.drop(range(800, 810))).events
    assert events["direction"].tolist()[:3] == ["drop", "", "drop"]


def test_a_young_series_learns_its_closing_times_and_still_finds_a_lost_day():
    frame = hourly(24 * 7 * 9)
    is_open = frame["time"].dt.hour.between(9, 16) & (frame["time"].dt.dayofweek < 5)
    frame = frame[is_open & (frame["time"].dt.strftime("%F") != "2024-02-21")]
    tab_ncl.detect(frame[:8], save="state")
    events = night(frame[8:])
    gaps_end = events.loc[events["kind"] == "missing", "end"].dt.strftime("%m-%d").tolist()
    assert gaps_end == ["01-02", "01-03", "01-08", "01-15", "02-22"]


def missing_days(events):
    gaps = events[events["kind"] == "missing"]
    return [f"{start + (end - start) / 2:%F}" for start, end in zip(gaps["start"], gaps["end"], strict=True)]


@pytest.mark.parametrize("rows_a_file", [24 * 7 * 9, 24, 37])
def test_a_young_series_learns_its_closing_times_from_blank_cells(rows_a_file):
    frame = hourly(24 * 7 * 9)
    is_open = frame["time"].dt.hour.between(9, 16) & (frame["time"].dt.dayofweek < 5)
    frame["value"] = frame["value"].where(is_open & (frame["time"].dt.strftime("%F") != "2024-02-21"))
    tab_ncl.detect(frame[9:17], save="state")
    days = []
    for start in range(17, len(frame), rows_a_file):
        days += missing_days(night(frame[start : start + rows_a_file]))
    assert {day for day in days if day >= "2024-01-23"} == {"2024-02-21"}


def trading_days(start, end, closed, hour=0):
    days = pd.bdate_range(start, end)
    values = 100 + np.random.default_rng(0).normal(size=len(days))
    frame = pd.DataFrame({"time": days + pd.Timedelta(hours=hour), "value": values})
    return frame, np.array([day in closed for day in days])


@pytest.mark.parametrize("is_blank", [False, True])
@pytest.mark.parametrize(("market", "hour"), [("NYSE", 0), ("NYSE", 16), ("ECB", 12)])
def test_holidays_that_come_each_year_are_learnt_and_a_lost_day_is_still_found(market, hour, is_blank):
    frame, is_closed = trading_days("2013", "2018-06-30", holidays.financial_holidays(market), hour)
    is_gap = is_closed | frame["time"].dt.strftime("%F").isin(["2016-03-09", "2018-04-11"])
    frame = frame.assign(value=frame["value"].mask(is_gap)) if is_blank else frame[~is_gap]
    is_new = frame["time"] >= "2018"
    assert missing_days(tab_ncl.detect(frame[~is_new], save="state").events) == ["2016-03-09"]
    assert missing_days(night(frame[is_new])) == ["2018-04-11"]


def test_two_days_that_were_lost_on_one_date_are_no_holiday():
    lost = ["2015-03-10", "2015-06-17", "2015-09-02", "2016-03-10", "2016-05-04", "2016-08-18", "2016-10-12"]
    frame, is_lost = trading_days("2015", "2016-12-31", pd.to_datetime(lost))
    assert missing_days(tab_ncl.detect(frame[~is_lost]).events) == lost


def test_a_named_holiday_excuses_a_daily_row_that_is_stamped_in_the_afternoon():
    frame, is_closed = trading_days("2024-01-02", "2024-06-28", holidays.country_holidays("DE"), hour=16)
    assert len(missing_days(tab_ncl.detect(frame[~is_closed]).events)) == 4
    assert missing_days(tab_ncl.detect(frame[~is_closed], holidays="DE").events) == []
