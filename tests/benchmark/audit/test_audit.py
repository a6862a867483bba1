"""`audit` on methods whose truth is known, and the axes of robustness."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tab_ncl import TabNclError
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.suites.base import Series
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.signal.smoothing import centred_mean
from tests.helpers import command, installed_example, wave

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS, FAULT = 600, 50


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Three datasets, with imported scores of a base and of four methods."""
    folder, scores = tmp_path_factory.mktemp("audit"), {}
    for number in range(24):
        random, dataset = np.random.default_rng(number), "abc"[number % 3]
        labels = np.isin(np.arange(ROWS), random.integers(200, 500) + np.arange(FAULT)).astype(int)
        (folder / "suite" / dataset).mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"value": wave(ROWS, seed=number), "label": labels}).to_csv(
            folder / f"suite/{dataset}/{number}.csv", index=False
        )
        base, other = 0.45 * labels + random.normal(size=(2, ROWS))
        for name, found in {
            "Base": base,
            "Copy": other,
            "Smoother": centred_mean(base, 30),
            "Narrow": base + 4 * labels * (dataset == "a"),
            "Better": base + 4 * labels,
        }.items():
            scores.setdefault(name, {})[f"{number}.csv"] = found
    for name, each in scores.items():
        tab_ncl.evaluate(each, name=name, suite=folder / "suite", out=folder / "run")
    return folder


@pytest.mark.parametrize(
    ("name", "conclusion"),
    [
        ("Better", "of the gain, which leaves +0.317."),
        ("Smoother", "but smoothing explains 83% of the gain, which leaves +0.094."),
        ("Narrow", "it depends on the dataset."),
        ("Copy", "does not clearly beat Base."),
    ],
)
def test_methods_of_known_truth_are_told_apart(name, conclusion, run):
    table = tab_ncl.audit(run / "run", name, base="Base", data=run / "suite", debug=True)
    assert table.attrs["verdict"][0].endswith(conclusion)


def test_an_audit_names_what_it_left_out_and_finds_the_runs_data(run, tmp_path):
    tab_ncl.run("Var-10", run / "suite", out=tmp_path, datasets=["a", "b"], debug=True)
    conclusion, scope, *_ = tab_ncl.audit(tmp_path, "Var-10", base="Last-1", debug=True).attrs["verdict"]
    assert conclusion.startswith("On 16 of the suite's 24 series")
    assert "all of c" in scope


def test_merged_shards_are_audited_as_the_whole_run_is(run, tsb_run, cli):
    flags = ("--suite", run / "suite", "--dataset", "a", "--detector", "Var-10")
    tsb_run(*flags, "--out", "whole")
    for shard in (1, 2):
        tsb_run(*flags, "--shard", f"{shard}/2", "--out", f"part{shard}")
    cli("leaderboard", "part1", "part2", "--out", "merged")
    whole, merged = (tab_ncl.audit(folder, "Var-10", debug=True) for folder in ("whole", "merged"))
    pd.testing.assert_frame_equal(whole, merged)


def test_an_own_detectors_epochs_give_a_control_that_leaves_its_name_unambiguous(tsb_run, cli, tmp_path):
    (tmp_path / "net.py").write_text("def Net(values, epochs=3):\n    return abs(values[:, 0]) ** (1 + epochs)\n")
    tsb_run("--detector", "net.py:Net[epochs=2]", "--out", "r")
    assert "Net[epochs=0]" in set(tab_ncl.audit("r", "Net", debug=True)["against"])
    assert tab_ncl.compare("r", ["Net", "Last-1"])["detector"][0] == "Net[epochs=2]"


def test_a_mismatch_is_refused_before_anything_is_computed(tsb_run, cli, tmp_path, monkeypatch):
    tsb_run("--detector", "Toy+NCL", "--seeds", 1, "--out", "r")
    monkeypatch.setitem(backbone_specs(), "Toy", replace(backbone_specs()["Toy"], version=2))
    assert "differ in their backbone Toy" in cli("audit", "r", "--detector", "Toy+NCL").stderr
    assert [folder.name for folder in tmp_path.glob("r/records/*")] == ["Toy+NCL"]


def test_compare_smooths_both_sides_and_groups_by_a_trait(run):
    how = {"results": run / "run", "detectors": ["Smoother", "Base"], "data": run / "suite"}
    plain, smooth = (tab_ncl.compare(**how, smooth=width)["lead_of_first"][1] for width in (None, 30))
    assert abs(smooth) < plain / 3
    assert set(tab_ncl.compare(**how, by="anomaly-length")["dataset"]) == {"all", "anomaly-length: 10 to 99"}
    with pytest.raises(TabNclError, match="no trait 'trend'"):
        tab_ncl.compare(**how, by="trend")


def test_an_adapter_gets_its_base_and_its_control_and_few_series_show_nothing(tsb_run, cli, tmp_path):
    tsb_run("--detector", "Toy+NCL", "--set", "horizon=8", "--seeds", 2)
    first, again = (cli("audit", "results/demo", "--detector", "Toy+NCL") for _ in range(2))
    assert "too few series with Toy[horizon=8]" in first.stdout
    assert "0 results to compute" in again.stderr
    table = pd.read_csv(tmp_path / "results/demo/audit/audit.csv")
    assert set(table["finding"]) == {"not shown"}
    assert "Toy+NCL-Untrained[horizon=8]" in set(table["against"])
    assert (tmp_path / "results/demo/audit/cost.pdf").exists()


def test_perturbed_rows_are_apart_from_official_ones_and_can_be_plotted(tsb_run, cli, tmp_path):
    (tmp_path / "run.yaml").write_text("detectors: [Memory, Last-1]\nnoise: [0, 1]\n")
    assert tsb_run("--config", "run.yaml", "--train-share", 1, 0.5).returncode == 0
    board = pd.read_csv("results/demo/leaderboard.csv", index_col=0)
    assert set(board["mean_rank"].dropna().index) == {"Memory", "Last-1"}
    assert len(board) == 8
    assert board.loc["Last-1[--noise=1.0]", "own_figure"] < board.loc["Last-1", "VUS-PR"]
    assert cli("leaderboard", "results/demo", "--stale").returncode == 0
    assert "noise, train-share" in cli("plot", "sensitivity", "results/demo", "--out", "a.svg").stderr.replace(
        "train-share, noise", "noise, train-share"
    )
    for figure in (["sensitivity", "results/demo", "--setting", "noise"], ["cost", "results/demo"]):
        assert cli("plot", *figure, "--out", "a.svg").returncode == 0


def test_contamination_is_seeded_and_touches_only_what_is_fitted_on():
    series = Series(values := wave(2000, 2), np.zeros(2000, bool), 1000)
    (train, scored), (again, _) = (Perturbation(contaminate=0.05).applied(series, "a") for _ in range(2))
    assert (train != values[:1000]).any(1).sum() == 50
    assert (train == again).all()
    assert (scored == wave(2000, 2)).all()


def test_the_example_adapter_installs_passes_its_checks_and_runs(tmp_path):
    options = {"cwd": tmp_path, "env": installed_example("centred-ncl", tmp_path)}
    checked = command("tab-ncl", "check-adapter", "CentredNCL", "--set", "horizon=16", **options)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    flags = ("--series", "*spikes*", "--set", "horizon=64", "--debug")
    assert command("tsb-run", "--detector", "Chronos+CentredNCL", *flags, **options).returncode == 0
    assert len(pd.read_csv(tmp_path / "results/demo/results.csv")) == 3
    assert command("tab-ncl", "audit", "results/demo", "--detector", "Chronos+CentredNCL", **options).returncode == 0
    assert "Chronos+CentredNCL[epochs=0,horizon=64]" in (tmp_path / "results/demo/audit/audit.csv").read_text()


def test_the_check_finds_an_adapter_that_forgets_its_weights(monkeypatch):
    monkeypatch.setattr("tab_ncl.adapters.ncl.readout.NCLReadout.restore", lambda *_: None)
    assert [name for name, why in tab_ncl.check_adapter("Toy+NCL").items() if why] == ["saved and loaded"]


def test_aeons_detectors_run_by_their_class_name():
    pytest.importorskip("aeon")
    values = wave(600)
    values[400:410] = 3
    for name in ("distance_based:KMeansAD", "distance_based:STOMP"):
        detector = tab_ncl.create(f"aeon.anomaly_detection.series.{name}", window_size=12).fit(values[:300])
        assert abs(detector.decision_function(values).argmax() - 405) < 20
