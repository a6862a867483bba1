"""A saved detector, file after file and on standard input."""

import subprocess

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tests.helpers import executable, wave

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    total = np.random.default_rng(0).poisson(100, 1400).cumsum()
    frame = pd.DataFrame(
        {"time": pd.date_range("2025-01-01", periods=1400, freq="h"), "flow": wave(1400), "total": total}
    )
    frame.loc[1005, "flow"] += 1.5
    frame[:1000].to_csv("train.csv", index=False)
    tab_ncl.detect("train.csv", save="saved")
    return frame


def test_one_row_at_a_time_goes_on_from_the_saved_history(frame, cli):
    flags = []
    for row in range(1000, 1006):
        frame[row : row + 1].to_csv("new.csv", index=False)
        result = cli("detect", "new.csv", "--load", "saved", "--save", "saved", "--out", "out.csv")
        assert result.returncode == 0
        assert "Going on" in result.stderr
        flags += pd.read_csv("out.csv")["flag"].tolist()
    assert flags == [0, 0, 0, 0, 0, 1]


def test_a_file_that_follows_gets_the_scores_of_one_call(frame):
    tab_ncl.detect("train.csv", train_size=1000, save="saved")
    whole = tab_ncl.detect(frame, train_size=1000)["score"]
    for start in (1000, 900):  # the second repeats some rows, as a rolling export does
        np.testing.assert_allclose(tab_ncl.detect(frame[start:], load="saved")["score"][-400:], whole[1000:], atol=0.02)


@pytest.mark.parametrize("rows", [1, 2, 30, 200])
def test_a_short_normal_file_that_does_not_follow_is_not_flagged(frame, rows):
    assert not tab_ncl.detect(frame[1200:][:rows], load="saved")["flag"].any()


@pytest.mark.parametrize("first", [1020, 1300])
@pytest.mark.parametrize("detector", ["Ensemble-Alarms", "Memory"])
def test_an_outage_between_two_files_is_one_event_and_nothing_else(frame, detector, first):
    tab_ncl.detect("train.csv", detector=detector, save="saved")
    events = tab_ncl.detect(frame[first:], load="saved").attrs["events"]
    assert [(event["kind"], event["first_row"], event["last_row"]) for event in events] == [("missing", 0, 0)]


def test_a_training_file_leads_into_the_file_that_follows_it():
    walk = pd.Series(
        np.random.default_rng(0).normal(size=1500).cumsum(), pd.date_range("2025", periods=1500, freq="min")
    )
    assert tab_ncl.detect(walk[1000:] + 500, train=walk[:1000])["flag"].iloc[0] == 1


def test_a_stream_is_saved_with_its_waiting_rows(frame):
    values = frame.set_index("time")[["flow"]]
    detector = tab_ncl.create("Ensemble-Alarms").fit(values[:1000])
    stream = detector.stream()
    scores = [stream.update(values[1000:1200])]
    stream.save("stream")
    resumed = tab_ncl.load("stream").stream()
    scores += [resumed.update(values[1200:]), resumed.flush()]
    np.testing.assert_allclose(np.concatenate(scores), detector.decision_function(values)[1000:], atol=1e-3)


def test_the_alarms_do_not_depend_on_the_scale():
    scores = [tab_ncl.create("Ensemble-Alarms").fit(wave(600) * x).decision_scores_ for x in (1, 1e-9, 1e-20)]
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2, atol=1e-2)


def test_a_blank_row_by_itself_is_scored(frame):
    assert tab_ncl.detect(frame[1000:1001].assign(flow=np.nan), load="saved")["flag"].tolist() == [0]


def test_a_damaged_file_is_refused(frame, tmp_path):
    content = bytearray((tmp_path / "saved").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 4096] = bytes(4096)
    (tmp_path / "saved").write_bytes(content)
    with pytest.raises(tab_ncl.TabNclError, match="damaged"):
        tab_ncl.detect(frame, load="saved")


def test_standard_input_writes_each_score_once_it_is_final(frame):
    expected, delay = tab_ncl.detect(frame[1000:], load="saved"), tab_ncl.load("saved").stream().delay
    lines = frame[1000:].to_csv(index=False).splitlines(keepends=True)
    command = [executable("tab-ncl"), "detect", "-", "--load", "saved", "--save", "later"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("".join(lines[: delay + 2]))
        process.stdin.flush()
        early = [process.stdout.readline() for _ in range(2)]  # while the input is still open
        process.stdin.write("".join(lines[delay + 2 :]))
        process.stdin.close()
        rows = pd.DataFrame(
            [line.strip().split(",") for line in [early[1], *process.stdout]], columns=expected.columns[:-1]
        )
    assert process.returncode == 0
    assert early[0] == "timestamp,score,flag,expected,low,high,channel\n"
    np.testing.assert_allclose(rows["score"].astype(float), expected["score"], atol=0.02)
    assert rows["flag"].astype(int).tolist() == expected["flag"].tolist()
    assert tab_ncl.load("later").stream_.history.values[-1, 0] == pytest.approx(frame["flow"].iloc[-1])
