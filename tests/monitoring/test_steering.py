"""Lasting faults in counts, what an operator can say about flags, and state that must not be lost."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tab_ncl import TabNclError
from tests.helpers import command

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TIMES = pd.date_range("2025-03-03", periods=6 * 168, freq="h")
DAY, RISE, DROP = slice(30 * 24, 31 * 24), 850, 900


def counts(seed=0):
    random = np.random.default_rng(seed)
    days = random.lognormal(0, 0.05, len(TIMES))[np.arange(len(TIMES)) // 24]
    return pd.Series(random.poisson(300 * (1.2 + np.sin(TIMES.hour * np.pi / 12)) * days) * 1.0, TIMES, name="orders")


def spiked():
    values = counts()
    values.iloc[[RISE, DROP]] *= [3, 0.3]
    return values


def flagged(values, **options):
    return np.flatnonzero(tab_ncl.detect(values, **options)["flag"]).tolist()


@pytest.mark.parametrize(("factor", "direction"), [(0.5, "drop"), (0, "drop"), (2, "rise")])
def test_a_lost_or_doubled_day_is_one_long_event_and_the_band_agrees(factor, direction):
    values = counts()
    values.iloc[DAY] *= factor
    rows = tab_ncl.detect(values)
    (event,) = rows.events.itertuples()
    assert event.direction == direction
    assert event.end - event.start >= pd.Timedelta("18h")
    assert (((values < rows["low"]) | (values > rows["high"])) <= rows["flag"]).all()
    assert rows["low"].min() >= 0
    assert (rows["high"] - rows["low"]).median() < np.ptp(counts())


def test_the_result_keeps_the_index_and_has_real_times():
    rows = tab_ncl.detect(frame := spiked().to_frame())
    assert frame.assign(flag=rows["flag"])["flag"].sum() == 2
    assert rows["observed"].equals(frame["orders"])
    assert rows.events["peak"].tolist() == TIMES[[RISE, DROP]].tolist()


def test_rules():
    assert flagged(spiked(), only="drop") == [DROP]
    assert flagged(spiked(), only="rise") == [RISE]
    assert flagged(spiked(), min_change="100%") == [RISE]
    with pytest.raises(TabNclError, match="20%"):
        flagged(spiked(), min_change=20)


def test_an_edited_events_file_is_ignored_by_series(tmp_path):
    table = pd.concat([spiked().rename_axis("time").reset_index().assign(shop=name) for name in "ab"])
    tab_ncl.detect(table, events=(path := tmp_path / "events.csv"))
    pd.read_csv(path).query("shop == 'a' and direction == 'rise'").to_csv(path, index=False)
    events = tab_ncl.detect(table, ignore=path).events
    assert events[["shop", "direction"]].to_numpy().tolist() == [["a", "drop"], ["b", "rise"], ["b", "drop"]]


def test_ignored_spans_may_be_a_spreadsheets_serial_dates_but_not_row_numbers():
    day = (TIMES[RISE] - pd.Timestamp("1899-12-30")).days
    assert flagged(spiked(), ignore={"start": [day], "end": [day]}) == [DROP]
    with pytest.raises(TabNclError, match="'850' is no time"):
        flagged(spiked(), ignore={"start": [RISE], "end": [RISE]})


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-18\n2025-12-25\n",
        "# closed\n18.04.2025\n25.12.2025\n",
        "Our holidays\nfor all shops\n\nname;day\nGood Friday;2025-04-18\nChristmas;2025-12-25\n",
    ],
)
def test_a_file_of_holidays_is_read_as_any_table(text, tmp_path):
    (path := tmp_path / "days.txt").write_text(text)
    assert tab_ncl.create("Ensemble-Alarms", holidays=path).settings["holidays"] == ("2025-04-18", "2025-12-25")


def test_a_feed_that_died_is_an_event_and_an_unfinished_period_is_no_drop():
    assert tab_ncl.detect(counts(), until=TIMES[-1] + pd.Timedelta("9h")).events["kind"].tolist() == ["missing"]
    (values := counts()).iloc[-1] *= 0.2
    assert flagged(values) == [len(TIMES) - 1]
    assert not flagged(values, until=TIMES[-1] + pd.Timedelta("12min"))


def test_a_holiday_may_be_quiet_but_not_dead():
    days = pd.date_range("2025-01-06", periods=300)
    quiet = days.isin(
        pd.to_datetime(["2025-04-18", "2025-04-21", "2025-05-01", "2025-05-29", "2025-06-09", "2025-08-08"])
    )
    values = pd.Series(
        np.random.default_rng(0).poisson(
            1000 * np.where(quiet | (days.dayofweek == 6), 0.5, 1) * (days != "2025-10-03")
        ),
        days,
    )
    assert days[flagged(values, holidays=["DE-Augsburg", "AT"])].tolist() == [pd.Timestamp("2025-10-03")]


def test_an_infinite_cell_is_an_event():
    (values := counts()).iloc[RISE] = np.inf
    assert flagged(values) == [RISE]


def test_an_overlapping_export_raises_no_old_event_again(tmp_path):
    values, state = spiked(), tmp_path / "state"
    tab_ncl.detect(values[:840], save=state)
    assert [len(tab_ncl.detect(values[830:end], load=state, save=state).events) for end in (860, 880)] == [1, 0]


def test_the_same_instants_at_another_offset_score_the_same(tmp_path):
    values = spiked().tz_localize("UTC")
    tab_ncl.detect(values[:840], save=(state := tmp_path / "state"))
    assert flagged(values[840:].tz_convert("Asia/Tokyo"), load=state) == [RISE - 840, DROP - 840]


def test_two_jobs_on_one_file_lose_no_update(tmp_path):
    tables = {name: counts().rename_axis("time").reset_index().assign(shop=name) for name in "ab"}
    tab_ncl.detect(pd.concat(each[:800] for each in tables.values()), save=(state := tmp_path / "state"))

    def job(name):
        tables[name][800:900].to_csv(path := tmp_path / f"{name}.csv", index=False)
        return command("tab-ncl", "detect", path, "--load", state, "--save", state).returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(job, tables)) == [0, 0]
    assert tab_ncl.detect(pd.concat(each[900:] for each in tables.values()), load=state).events.empty


def test_saving_keeps_the_mode_and_the_link_and_spares_a_read_only_file(tmp_path):
    state, link = tmp_path / "state", tmp_path / "link"
    tab_ncl.detect(counts()[:800], save=state)
    state.chmod(0o600)
    link.symlink_to(state)
    tab_ncl.detect(counts()[800:900], load=link, save=link)
    assert link.is_symlink()
    assert stat.S_IMODE(state.stat().st_mode) == 0o600
    state.chmod(0o400)
    with pytest.raises(TabNclError, match="read-only"):
        tab_ncl.detect(counts()[900:], load=link, save=state)


def test_a_fifo_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(fifo.read_text)
        tab_ncl.detect(counts()[:100], out=fifo)
        assert read.result().count("\n") == 101
        assert fifo.is_fifo()


def test_a_restarted_pipe_writes_each_row_once(tmp_path):
    frame, state, out = counts().rename_axis("time").reset_index(), tmp_path / "state", tmp_path / "out.csv"
    tab_ncl.detect(frame[:800], save=state)
    for end, saving in ((850, ["--save", state]), (900, []), (950, ["--save", state])):
        command(
            "tab-ncl", "detect", "-", "--load", state, *saving, "--out", out, input=frame[800:end].to_csv(index=False)
        )
    assert pd.read_csv(out, parse_dates=["timestamp"])["timestamp"].tolist() == TIMES[800:950].tolist()
