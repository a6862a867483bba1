"""The expectation, on generated business series."""

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from benchmarks.studies.business import Shop
from benchmarks.studies.nab import live_score

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEASONS = {"h": 24, "D": 7, "W": 52.18, "MS": 12, "QS": 4}


def sales(step, rows, seed=0, kind="multiplied"):
    random, time = np.random.default_rng(seed), np.arange(rows)
    season, growth = np.sin(2 * np.pi * time / SEASONS[step]), 1 + time / rows
    values = {
        "multiplied": 500 * growth * (1 + 0.4 * season) * random.lognormal(0, 0.02, rows),
        "negative": 100 * (growth - 1.5) + 40 * season + random.normal(0, 2, rows),
        "counts": random.poisson(300 * growth * np.maximum(season + 0.8, 0)).astype(float),
    }[kind]
    return pd.DataFrame({"sales": values}, pd.date_range("2015-01-01", periods=rows, freq=step))


@pytest.mark.parametrize("kind", ["multiplied", "negative"])
@pytest.mark.parametrize(("step", "rows"), [("h", 700), ("D", 200), ("W", 260), ("MS", 60), ("QS", 48)])
def test_a_fault_in_a_growing_season_is_flagged_explained_and_does_not_echo(step, rows, kind):
    clean, row = sales(step, rows, kind=kind), rows - round(SEASONS[step]) - 2
    faulty = clean.copy()
    faulty.iloc[row] -= 0.25 * np.ptp(clean["sales"])
    found = tab_ncl.detect(faulty)
    assert np.flatnonzero(found["flag"][row - 5 :]).tolist() == [5]
    event = found.attrs["events"][-1]
    assert (event["kind"], event["direction"], event["observed"]) == ("spike", "drop", faulty["sales"].iloc[row])
    assert abs(event["expected"] - clean["sales"].iloc[row]) < 0.08 * np.ptp(clean["sales"])
    inside = faulty["sales"].to_numpy().clip(found["low"], found["high"]) == faulty["sales"].to_numpy()
    assert np.flatnonzero(~inside[row - 5 :]).tolist() == [5]


def test_counts_with_zeros_and_gaps():
    frame = sales("h", 1000, kind="counts")
    frame.iloc[966] *= 0.3
    frame.iloc[::97] = np.nan
    assert np.flatnonzero(tab_ncl.detect(frame.drop(frame.index[500:502]))["flag"][400:]).tolist() == [564]


def test_three_seasons_are_enough():
    frame = sales("MS", 37)
    frame.iloc[-1] *= 0.6
    assert np.flatnonzero(tab_ncl.detect(frame)["flag"]).tolist() == [36]


def test_after_the_training_part_a_forecast_owes_nothing_to_its_own_row_or_later_ones():
    frame = sales("D", 300)
    changed = frame.mul(np.where(np.arange(300) < 250, 1, 1.03), axis=0)
    first, second = (tab_ncl.detect(x, train_size=200)[["expected", "low", "high"]] for x in (frame, changed))
    pd.testing.assert_frame_equal(first[:251], second[:251])
    assert (first[251:] != second[251:]).all(axis=None)


@pytest.mark.parametrize("seasonal", [True, False])
def test_a_lasting_step_becomes_normal_unless_a_normal_part_was_stated(seasonal, tmp_path):
    frame = sales("h", 2400)
    frame["sales"] = frame["sales"] if seasonal else np.random.default_rng(0).normal(100, 2, 2400)
    frame.iloc[1500:] *= 1.6
    tab_ncl.detect(frame[:1200], save=tmp_path / "own")
    for options, lasts in [
        ({"load": tmp_path / "own"}, False),
        ({"load": tmp_path / "own", "relearn": False}, True),
        ({"train": frame[:1200]}, True),
        ({"train": frame[:1200], "relearn": True}, False),
    ]:
        flags = tab_ncl.detect(frame[1200:], **options)["flag"]
        assert flags.iloc[300]
        assert flags[:290].sum() < 3
        assert flags[600:].mean() > 0.9 if lasts else flags[600:].mean() < 0.01


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("after", [0, 1, 10, 60, 109, 127])
def test_wherever_a_file_is_cut_an_event_ends_with_the_fault(after, dated):
    frame = sales("h", 3000)
    frame["sales"] = frame["sales"] if dated else np.sin(np.arange(3000) / 4) + frame["sales"].diff(24).fillna(0) / 500
    frame.iloc[2800:2804] = 0.02 * frame.iloc[2800:2804] if dated else 5
    cut = frame[: 2804 + after]
    flagged = np.flatnonzero(tab_ncl.detect(cut if dated else cut.to_numpy())["flag"])
    flagged = flagged[flagged > 2600]
    assert set(range(2800, 2804)) <= set(flagged) <= set(range(2800, 2810))


def test_an_outage_that_outlasts_the_patience_ends_without_a_second_event():
    frame = sales("D", 300)
    frame.iloc[250:262] *= 0.3
    assert np.flatnonzero(tab_ncl.detect(frame)["flag"][200:]).tolist() == [50, 51, 52, 53]


def test_holidays_from_a_country_or_a_file(tmp_path):
    frame = sales("D", 720)  # with two years, it would learn those dates by itself
    closed = frame.index.strftime("%m-%d").isin(["01-01", "05-01", "10-03", "12-25", "12-26"])
    frame[closed] *= 0.4
    (tmp_path / "days.csv").write_text("date;name\n" + "".join(f"{x:%d.%m.%Y};shut\n" for x in frame.index[closed]))
    assert tab_ncl.detect(frame)["flag"][closed].mean() > 0.8
    for holidays in ("DE", tmp_path / "days.csv"):
        assert not tab_ncl.detect(frame, holidays=holidays)["flag"][closed].any()
    tab_ncl.detect(frame[:450], holidays="de", save=tmp_path / "saved")
    frame.loc["2016-05-01"] = 0
    rows = tab_ncl.detect(frame[450:], load=tmp_path / "saved")
    assert rows["timestamp"][closed[450:] & (rows["flag"] == 1)].tolist() == [pd.Timestamp("2016-05-01")]
    with pytest.raises(tab_ncl.TabNclError, match="neither a file nor a country"):
        tab_ncl.detect(frame, holidays="Atlantis")


def test_a_nightly_job_gives_the_flags_of_one_long_file():
    shop = Shop.of(0, history=28, nights=12)
    nightly = shop.nightly_rows()
    whole = tab_ncl.detect(shop.table, train_size=28 * 24, relearn=True)[-len(nightly) :]
    assert shop.is_right(nightly)
    assert nightly["flag"].tolist() == whole["flag"].tolist()
    np.testing.assert_allclose(nightly["expected"], whole["expected"])


def test_series_may_appear_and_vanish(tmp_path, cli):
    long = pd.concat(
        {name: sales("D", 200, seed) for seed, name in enumerate(["old", "gone", "new"])}, names=["shop", "day"]
    )
    long = long.reset_index()
    number = long.groupby("shop").cumcount()
    long.loc[(long["shop"] == "new") & (number == 195), "sales"] *= 0.5
    long = long[~(((long["shop"] == "gone") & (number >= 160)) | ((long["shop"] == "new") & (number < 150)))]
    state, events = tmp_path / "state", []
    tab_ncl.detect(long[number < 150], save=state)
    for _, rows in long[number >= 150].groupby("day"):
        events += tab_ncl.detect(rows, load=state, save=state).attrs["events"]
    assert [(x["shop"], x["kind"]) for x in events if x["shop"] != "new"] == [("gone", "missing")]
    # In its first four weeks, a series has shown too little of its noise for the rate to hold.
    assert [x["start"].dayofyear for x in events if x["shop"] == "new" and x["start"].dayofyear > 178] == [196]
    with pytest.raises(tab_ncl.TabNclError, match="each of 3 series"):
        tab_ncl.load(state)


def test_the_exit_code_and_the_plot_of_many_series(tmp_path, cli):
    long = pd.concat({f"shop {n}": sales("D", 100, n) for n in range(9)}, names=["shop", "day"])
    sales("h", 600).to_csv(tmp_path / "calm.csv")
    long.iloc[90::100] *= 0.3
    long.to_csv(tmp_path / "long.csv")
    assert cli("detect", tmp_path / "calm.csv", "--fail-on-event").returncode == 0
    assert cli("detect", tmp_path / "long.csv", "--fail-on-event", "--plot", tmp_path / "plot.svg").returncode == 1
    picture = (tmp_path / "plot.svg").read_text()
    assert all(f"shop {n}: sales" in picture for n in range(9))
    assert picture.count("spike, drop") >= 9


def test_a_backbones_quantiles_move_the_last_forecasts_only():
    frame = sales("D", 150)
    frame.iloc[-3] *= 0.7
    plain = tab_ncl.detect(frame)
    settings = {"forecasts": 16, "checkpoint": "amazon/chronos-bolt-tiny"}
    joined = tab_ncl.detect(frame, detector="Chronos+Alarms", settings=settings)
    moved = joined["expected"] != plain["expected"]
    assert not moved[:134].any()
    assert moved[134:147].all()
    assert np.flatnonzero(joined["flag"][100:]).tolist() == [47]


def test_nabs_live_score_rewards_early_detections_and_charges_false_ones():
    labels, scores = np.arange(1000) // 100 == 5, np.zeros(1000)
    scores[500] = 1
    assert live_score([(scores, labels)]) == pytest.approx(100)
    scores[300] = 2
    assert live_score([(scores, labels)]) == pytest.approx(100 - 11 / 2)
    assert 50 < live_score([(np.arange(1000) == 598, labels)]) < 55
