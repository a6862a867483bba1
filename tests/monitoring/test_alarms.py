"""The flags of `detect`, on series where it is clear what they should be."""

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from benchmarks.studies.alarms import NORMAL
from benchmarks.studies.situations import SITUATIONS
from tab_ncl.detectors.calibration import rate_per_row
from tab_ncl.monitoring.events import spans
from tests.helpers import wave

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def timed(values, step="h", start="2024-01-01"):
    return pd.DataFrame(values, index=pd.date_range(start, periods=len(values), freq=step)).add_prefix("v")


def events(*data, **options):
    return [(e["first_row"], e["last_row"], e["kind"]) for e in tab_ncl.detect(*data, **options).attrs["events"]]


@pytest.mark.parametrize("name", SITUATIONS)
@pytest.mark.parametrize("seed", [0, 1])
def test_each_situation(name, seed):
    situation = SITUATIONS[name](np.random.default_rng(seed))
    rows = tab_ncl.detect(situation.frame)
    assert situation.is_right(rows["flag"].to_numpy())
    for start, stop in situation.events:
        assert situation.kind in [
            e["kind"] for e in rows.attrs["events"] if e["first_row"] < stop and e["last_row"] >= start
        ]


@pytest.mark.parametrize("name", ["noise", "random walk"])
def test_the_rate_asked_for_is_kept_on_new_rows(name):
    values = NORMAL[name](np.random.default_rng(0), 33_000)
    flags = tab_ncl.detect(values[3000:], train=values[:3000], false_alarms="1/500")["flag"]
    assert 60 / 3 < len(spans(flags.to_numpy() > 0)) < 60 * 3


@pytest.mark.parametrize("name", ["Memory", "Ensemble", "Ensemble-Alarms", "Last-1", "Toy+NCL", "Toy+NCL-Memory"])
def test_predict_leaves_new_noise_alone_and_finds_a_spike(name):
    values = np.random.default_rng(0).standard_normal(5000)
    detector = tab_ncl.create(name).fit(values[:1000])
    assert detector.predict(values[1000:]).mean() < 0.03
    values[3000] += 15
    assert detector.predict(values[1000:])[2000]


def test_rates_in_the_users_terms():
    assert [rate_per_row(text, 3600) for text in (0.001, "1/1000", "0.1%")] == pytest.approx([0.001] * 3)
    assert rate_per_row("2 per week", 3600) == rate_per_row("2/week", 3600) == pytest.approx(2 / 168)
    with pytest.raises(tab_ncl.TabNclError, match="needs timestamps"):
        rate_per_row("1/day", None)


def test_many_like_spikes_do_not_hide_each_other():
    values, rows = wave(4000), np.arange(200, 4000, 400)
    values[rows] += 3
    assert tab_ncl.detect(values)["flag"][rows].all()


def test_a_broken_relation_and_a_wrong_shape_are_named():
    random = np.random.default_rng(0)
    shared = random.standard_normal(3000)
    values = np.column_stack([shared, shared]) + random.normal(0, 0.1, (3000, 2))
    values[2000:2100, 1] = random.standard_normal(100)
    assert {kind for first, _, kind in events(values) if 1980 < first < 2100} == {"relation"}
    values = wave(3000, period=48)
    values[2000:2048] = wave(48, period=12)
    assert {kind for first, _, kind in events(values) if 1970 < first < 2050} == {"shape"}


def test_a_clock_change_and_a_timetable_are_no_events_but_an_outage_is():
    frame = timed(np.random.default_rng(0).normal(size=33_000), "10min", "2024-03-20")
    local = frame.set_axis(frame.index.tz_localize("UTC").tz_convert("Europe/Berlin").tz_localize(None))
    with pytest.warns(UserWarning, match=r"2 change\(s\) of the clocks"):
        assert "missing" not in {kind for *_, kind in events(local)}
    office = frame[:5000].between_time("08:00", "17:00").loc[lambda rows: rows.index.dayofweek < 5]
    assert "missing" not in {kind for *_, kind in events(office)}
    assert (99, 100, "missing") in events(frame[:5000].drop(frame.index[100:110]))


def test_irregular_steps_are_reported_and_resampled():
    seconds = np.random.default_rng(0).exponential(60, 3000).cumsum()
    frame = pd.DataFrame({"v": wave(3000)}, index=pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s"))
    with pytest.warns(UserWarning, match="irregular.*--resample"):
        tab_ncl.detect(frame)
    times = pd.to_datetime(tab_ncl.detect(frame, resample="10min")["timestamp"])
    assert set(times.diff().dropna()) == {pd.Timedelta("10min")}


def test_warnings_about_the_training_part():
    values = wave(1500)
    with pytest.warns(UserWarning, match="training part is short"):
        tab_ncl.detect(values, train_size=60)
    values[300] += 5
    with pytest.warns(UserWarning, match="seems to hold an anomaly, near its row 300"):
        tab_ncl.detect(values, train_size=800)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_clean_file_gets_no_warning():
    assert not events(timed(wave(2000, 3)), train_size=1000)


@pytest.mark.parametrize("rows", [4, 5, 20, 100])
def test_tiny_series(rows):
    assert not events(timed(wave(rows, 2)))


def test_newest_first_is_scored_in_time_order_and_written_in_file_order():
    frame = timed(wave(600))
    frame.iloc[500] += 5
    forwards, backwards = (tab_ncl.detect(each, train_size=300) for each in (frame, frame[::-1]))
    pd.testing.assert_frame_equal(backwards[::-1].reset_index(drop=True), forwards.reset_index(drop=True))


@pytest.mark.parametrize("id_column", ["host", None])
def test_each_series_of_a_long_file_is_scored_by_itself(id_column):
    parts = {host: timed(level + wave(400, seed=level)) for host, level in (("a", 0), ("=b", 50))}
    long = pd.concat(parts, names=["host", "time"]).reset_index().sort_values("time", kind="stable")
    rows = tab_ncl.detect(long, id_column=id_column)
    assert rows["host"].tolist() == long["host"].tolist()
    np.testing.assert_array_equal(rows.query("host == '=b'")["score"], tab_ncl.detect(parts["=b"])["score"])


def test_a_counter_is_scored_by_its_increments_and_a_reset_is_no_anomaly():
    growth = np.random.default_rng(0).poisson(100, 600)
    growth[450] = 400
    total = growth.cumsum()
    total[200:] -= total[199]
    with pytest.warns(UserWarning, match="is a counter"):
        assert events(timed(total)) == [(450, 450, "spike")]
