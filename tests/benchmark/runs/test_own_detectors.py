"""From a researcher's own detector or scores to a table."""

import io
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tab_ncl
from tab_ncl import TabNclError
from tab_ncl.benchmark.results.statistics import holm
from tab_ncl.benchmark.suites.base import manifest
from tests.benchmark.results.test_outputs import labelled
from tests.helpers import ROOT, untimed, wave

SOURCE = """
import numpy as np
from helper import POWER
from tab_ncl.detectors import Detector

def plain(train, values, offset=0.0):
    values -= train.mean(0) + offset
    return abs(values).max(1) ** POWER

class Kept(Detector):
    def _fit(self, train):
        return {"median": np.median(train, 0)}
    def _score(self, values, by_channel):
        return abs(values - self.state["median"]).max(1)

class Lost(Detector):
    def _fit(self, train):
        self.median = np.median(train, 0)
    def _score(self, values, by_channel):
        return abs(values - self.median).max(1)
"""
ONE = ("--series", "*spikes*", "--out", "out")


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    (tmp_path / "mine.py").write_text(SOURCE)
    (tmp_path / "helper.py").write_text("POWER = 2\n")
    shutil.copy(ROOT / "docs/examples/my_detector.py", tmp_path)


def test_each_kind_of_detector_runs_and_an_edit_retires_its_results(tsb_run, tmp_path):
    def computed(*more):
        names = ("mine.py:plain", "mine.py:Kept", "my_detector.py:MyDetector", "sklearn.svm:OneClassSVM")
        result = tsb_run("--detector", *names, "--set", "window=8", "--seeds", 1, *ONE, *more)
        assert result.returncode == 0, result.stderr
        return int(result.stderr.split(" results to")[0].split()[-1])

    assert [computed(), computed(), computed("--force")] == [4, 0, 4]
    assert untimed(tmp_path / "out")["detector"].tolist() == ["Kept", "MyDetector[window=8]", "OneClassSVM", "plain"]
    (tmp_path / "helper.py").write_text("POWER = 3\n")
    assert computed() == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine.py", "Say which object"),
        ("mine.py:Kep", "Did you mean Kept"),
        ("absent.py:A", "cannot be imported"),
        ("helper.py:POWER", "neither"),
    ],
)
def test_a_wrong_address_names_its_cause(name, message):
    with pytest.raises(TabNclError, match=message):
        tab_ncl.create(name)


@pytest.mark.parametrize("name", ["mine.py:Lost", "my_detector.py:MyDetector"])
def test_state_that_cannot_be_stored_is_an_error_on_saving(name, tmp_path):
    with pytest.raises(TabNclError, match="cannot be saved"):
        tab_ncl.create(name).fit(wave(100)).save("saved")
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize("name", ["mine.py:Kept", "mine.py:plain"])
def test_a_saved_file_never_decides_what_code_runs(name, monkeypatch):
    detector = tab_ncl.create(name).fit(wave(100))
    detector.save("saved")
    monkeypatch.setattr("tab_ncl.own_code._latest", {})
    with pytest.raises(TabNclError, match="if you trust it"):
        tab_ncl.load("saved")
    scores = tab_ncl.load("saved", detector=name).decision_function(wave(50))
    np.testing.assert_array_equal(scores, detector.decision_function(wave(50)))


def test_imported_scores_get_the_rows_of_a_run_and_wrong_ones_are_named(tsb_run, cli, tmp_path):
    tsb_run("--detector", "Last-1", "--out", "run")
    folder = shutil.copytree(tmp_path / "run/scores/Last-1/seed0", tmp_path / "theirs")
    pd.Series(np.load(folder / "synthetic_spikes.npy"), name="score").to_csv(folder / "synthetic_spikes.csv")
    (folder / "synthetic_spikes.npy").unlink()
    assert cli("evaluate", "theirs", "--name", "Mine", "--suite", "demo", "--out", "out").returncode == 0
    ours, theirs = untimed(tmp_path / "run"), untimed(tmp_path / "out")
    pd.testing.assert_frame_equal(*(rows.loc[:, "status":"VUS-PR-untied"] for rows in (ours, theirs)))
    assert set(theirs["origin"]) == {"imported"}

    np.save(folder / "synthetic_flatline.npy", np.ones(2399))
    np.save(folder / "synthetic_level_shift.npy", np.full(2400, np.nan))
    np.save(folder / "stranger.npy", np.ones(2400))
    result = cli("evaluate", "theirs", "--name", "Mine", "--out", "new")
    assert result.returncode == 1
    assert untimed(tmp_path / "new")["status"].tolist().count("failed") == 2
    for words in ("flatline.csv: Wrong length: 2,399", "level_shift.csv: 2,400 non-finite", "stranger is not a series"):
        assert words in result.stderr


def test_a_file_without_scores_is_not_taken_for_them_and_a_skipped_line_is_named(tmp_path):
    pd.DataFrame({"row": range(2400)}).to_csv(tmp_path / "synthetic_spikes.csv", index=False)
    pd.DataFrame({"score": ["broken", *wave(2399).ravel()]}).to_csv(tmp_path / "synthetic_flatline.csv", index=False)
    with pytest.warns(UserWarning):
        flatline, spikes = tab_ncl.evaluate(tmp_path)["error"]
    assert "counts the rows" in spikes
    assert "2,399 scores" in flatline
    assert "were skipped" in flatline


def test_untied_vus_pr_takes_away_what_ties_gain():
    labels = np.arange(2000) // 100 == 7
    constant, distinct = (tab_ncl.evaluate(x, labels, suite="tab").iloc[0] for x in (np.ones(2000), wave(2000)))
    assert constant["VUS-PR"] > 0.5
    assert constant["VUS-PR-untied"] < 0.15
    assert distinct["VUS-PR-untied"] == distinct["VUS-PR"]


def test_own_committed_and_published_figures_meet_on_the_shared_series(real_data, tsb_run, cli):
    tsb_run(
        "--suite", "tsb-ad-u", "--data", real_data / "tsb-ad", "--dataset", "NAB", "MSL", "--detector", "mine.py:plain"
    )
    arguments = ("compare", "results/tsb-ad-u", "--detector", "plain", "Memory", "SHADE", "sub_pca", "--format")
    table = pd.read_csv(io.StringIO(cli(*arguments, "csv").stdout))
    overall = table[:4].set_index("detector")
    assert table["dataset"].unique().tolist() == ["all", "MSL", "NAB"]
    assert set(overall["series"]) == {30}
    assert overall["source"].str.split().str[0].tolist() == ["your", "committed", "published,", "published,"]
    assert overall.loc["Memory", "lead_of_first"] == pytest.approx(
        overall["VUS-PR"].iloc[0] - overall.loc["Memory", "VUS-PR"], abs=1e-5
    )
    latex = cli(*arguments, "latex").stdout
    assert r"\toprule" in latex
    assert latex.count(r"\textbf") == 3
    assert r"95\%" in latex
    assert cli(*arguments, "markdown").stdout.count("**") == 6
    assert "Did you mean SHADE" in cli("compare", "results/tsb-ad-u", "--detector", "plain", "SHADY").stderr


def test_holms_correction():
    assert holm(pd.Series([0.04, np.nan, 0.01, 0.03])).fillna(0).tolist() == pytest.approx([0.06, 0, 0.03, 0.06])


def test_tuning_resumes_and_writes_the_winner(tsb_run, cli, tmp_path):
    arguments = ("tune", "--detector", "my_detector.py:MyDetector", "--suite", "demo", "--grid", "window=2..200")
    assert "15 results to compute" in cli(*arguments, "--budget", 3, "--out", "out").stderr
    result = cli(*arguments, "--budget", 5, "--out", "out")
    assert "10 results to compute, 15 already stored" in result.stderr
    assert "of the 4 runner(s)-up" in result.stdout
    ranking = pd.read_csv("out/tuning.csv")
    assert ranking["VUS-PR-untied"].is_monotonic_decreasing
    assert ranking["behind_best"][0] == 0
    assert yaml.safe_load((tmp_path / "out/best.yaml").read_text())["detectors"][0]["window"] == ranking["window"][0]
    assert tsb_run("--config", "out/best.yaml", "--out", "again").returncode == 0


def test_tuning_refuses_eva_under_any_name(cli, tmp_path):
    name = manifest("tsb-ad-u")["file_name"][0]
    (tmp_path / "TSB-AD-U").mkdir()
    labelled(0).to_csv(tmp_path / "TSB-AD-U" / name, index=False)
    (tmp_path / "list.csv").write_text(f"file_name\n{name}\n")
    for where in ("tsb-ad-u --data .", "tab", "tsb-ad-u-tuning --data . --file-list list.csv", "TSB-AD-U"):
        result = cli("tune", "--detector", "Memory", "--grid", "neighbours=1,2", "--suite", *where.split())
        assert result.returncode == 2
        assert "Eva list" in result.stderr


def test_a_submission_carries_the_users_detector(tsb_run, cli, tmp_path):
    name = manifest("tsb-ad-u").query("file_name.str.contains('tr_500_')", engine="python")["file_name"].iloc[0]
    (tmp_path / "TSB-AD-U").mkdir()
    labelled(0).to_csv(tmp_path / "TSB-AD-U" / name, index=False)
    tsb_run("--suite", "tsb-ad-u", "--data", ".", "--detector", "mine.py:plain", "--out", "out")
    assert cli("export", "out").returncode == 0
    for file in ("mine.py", "helper.py"):
        (tmp_path / file).unlink()
    assert "changed or moved" in cli("export", "out").stderr
    script = ["submission/Run_plain.py", "--data_direc", "TSB-AD-U", "--filename", name, "--save", "again.csv"]
    subprocess.run([sys.executable, *script], check=True)
    exported = pd.read_csv("submission/benchmark_exp/leaderboard_results/Uni_plain.csv")
    assert exported["VUS-PR"].item() == pytest.approx(pd.read_csv("again.csv")["VUS-PR"].item())


def test_a_subclass_may_override_decision_function_and_keep_a_history_of_its_own(tsb_run, tmp_path):
    (tmp_path / "older.py").write_text(
        "from tab_ncl.detectors import Detector\n"
        "class Older(Detector):\n"
        "    def _fit(self, train):\n        self.history = self.notes = 2.0\n        return {}\n"
        "    def _score(self, values, by_channel):\n        return values[:, 0] * 0 + self.history\n"
        "    def decision_function(self, values):\n        return super().decision_function(values) + self.notes\n"
    )
    tsb_run("--detector", "older.py:Older", *ONE)
    assert set(np.load("out/scores/Older/seed0/synthetic_spikes.npy")) == {4.0}


def test_two_detectors_each_run_their_own_helper_and_an_edit_two_imports_deep_counts(tmp_path):
    for name, sign in (("A", 1), ("B", -1)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "det.py").write_text(f"from model import SIGN\ndef {name}(x):\n    return SIGN * x[:, 0]\n")
        (tmp_path / name / "model.py").write_text("from deep import SIGN\n")
        (tmp_path / name / "deep.py").write_text(f"SIGN = {sign}\n")

    def areas():
        detectors = [f"{tmp_path / name / 'det.py'}:{name}" for name in "AB"]
        return tab_ncl.run(detectors, series="*spikes*", out=tmp_path / "r", debug=True)["AUC-ROC"].tolist()

    first, second = areas()
    assert first == pytest.approx(1 - second)
    assert first > 0.6
    (tmp_path / "B/deep.py").write_text("SIGN = +1\n")
    assert "stale" in tab_ncl.compare(tmp_path / "r", ["B", "A"])["conditions"][0]
    assert areas() == [first, first]


def test_an_import_replaces_the_earlier_one_whole_unless_it_is_added(tmp_path):
    def imported(name, **options):
        return tab_ncl.evaluate({f"synthetic_{name}": np.arange(2400.0)}, name="X", out=tmp_path / "r", **options)

    imported("spikes")
    with pytest.warns(UserWarning, match="replaces the earlier X"):
        assert imported("flatline")["series"].tolist() == ["synthetic_flatline.csv"]
    assert len(imported("spikes", add=True)) == 2


def test_objects_of_one_class_have_a_name_each_and_a_random_step_gets_its_seeds():
    forest = make_pipeline(StandardScaler(), IsolationForest(n_estimators=5))
    rows = tab_ncl.run([LocalOutlierFactor(5), LocalOutlierFactor(50), forest], series="*spikes*", debug=True)
    assert rows.groupby("detector").size().tolist() == [1, 1, 3]
    assert rows["VUS-PR"].nunique() == 5


def test_scores_for_a_file_that_is_stored_newest_first_go_by_their_times(tmp_path):
    frame = pd.DataFrame({"time": pd.date_range("2025", periods=400, freq="h"), "value": wave(400)})
    frame["label"] = (frame.index // 10 == 35).astype(int)
    for name, table in (("own", frame), ("scores", frame[["time"]].assign(score=frame["label"] * 1.0))):
        (tmp_path / name).mkdir()
        table[::-1].to_csv(tmp_path / name / "a.csv", index=False)
    assert tab_ncl.evaluate(tmp_path / "scores", suite=tmp_path / "own")["AUC-PR"].item() == 1


def test_a_misspelt_keyword_of_compare_is_refused():
    with pytest.raises(TabNclError, match="metrc"):
        tab_ncl.compare(detectors=["Memory", "Random"], suite="demo", metrc="AUC-PR")
