"""A row says what made it, and nothing joins, reuses, replaces or drops rows unasked."""

import shlex
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tab_ncl.adapters.spec import adapters
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.results.merging import read_results
from tab_ncl.benchmark.results.rows import write_results
from tab_ncl.benchmark.runs.options import build_options
from tab_ncl.catalog.registry import find_detector, standalone_specs
from tab_ncl.settings import label_of, resolve
from tests.benchmark.results.test_tables import results
from tests.helpers import ROOT, untimed

ONE = ("--series", "*spikes*", "--seeds", 1)
ADAPTER = """
from tab_ncl.adapters import Adapter
from tab_ncl.adapters.readout import Readout
class Mine(Readout):
    pass
MINE = Adapter(name="Mine", readout=Mine)
"""


def test_own_rows_with_settings_win_over_committed_ones_and_a_mixture_says_so(tsb_run, cli):
    tsb_run("--detector", "Chronos", "Chronos+NCL", "--set", "horizon=64", *ONE, "--precision", "float32", "--out", "r")
    own = tab_ncl.compare("r", ["Chronos+NCL", "Chronos"])
    assert set(own["source"]) == {"your run"}
    assert not own["conditions"].any()
    mixed = ("r", "--detector", "Chronos+NCL", "committed:Chronos", "--name", "Chronos+NCL=Ours")
    cli("plot", "scatter", *mixed, "--out", "a.svg")
    shown = [cli("compare", *mixed, *more).stdout for more in ([], ["--wide"], ["--wide", "--format", "csv"])]
    for text in (*shown, " ".join(Path("a.svg").read_text().split())):
        assert all(words in text for words in ("horizon=64", "committed", "float32"))


def test_an_edit_to_an_installed_adapter_is_computed_again_and_named(tsb_run, tmp_path, monkeypatch):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "entry_points.txt").write_text("[tab_ncl.adapters]\nMine = my_adapter:MINE\n")
    monkeypatch.syspath_prepend(tmp_path)

    def computed(version, source):
        (info / "METADATA").write_text(f"Name: mine\nVersion: {version}\n")
        (tmp_path / "my_adapter.py").write_text(source)
        adapters.cache_clear()
        return "1 results to compute" in tsb_run("--detector", "Toy+Mine", *ONE, "--out", "r").stderr

    try:
        steps = [(1, ADAPTER), (1, ADAPTER), (1, ADAPTER + "x = 1"), (2, ADAPTER + "x = 1"), (1, ADAPTER)]
        assert [computed(*step) for step in steps] == [True, False, True, True, False]
    finally:
        adapters.cache_clear()
    assert "adapter Mine: 1 mine 1 code " in untimed(tmp_path / "r")["code"].item()


def test_rows_of_an_earlier_backbone_are_neither_paired_nor_ranked(tsb_run, cli, monkeypatch):
    tsb_run("--detector", "Toy", "Toy+NCL", "Last-1", *ONE, "--out", "r")
    monkeypatch.setitem(backbone_specs(), "Toy", replace(backbone_specs()["Toy"], version=2))
    assert "Toy is stale" in tsb_run("--detector", "Toy+NCL", *ONE, "--out", "r").stdout
    cli("leaderboard", "r")
    board = pd.read_csv("r/leaderboard.csv", index_col="detector")
    assert pd.read_csv("r/gains.csv").empty
    assert board["mean_rank"].isna().tolist() == [False, False, True]
    assert board.index[-1] == "Toy"
    assert cli("leaderboard", "r", "--check").returncode == 1


def test_the_printed_commands_make_a_stale_board_fresh_and_touch_nothing_else(tsb_run, cli, monkeypatch):
    tsb_run("--detector", "Toy", "Toy+NCL[k=4]", "--series", "*_[fs][lp]*", "--seeds", 2, "--out", "r")
    cli("leaderboard", "r", "--out", "board", "--by-detector")
    ncl, before = adapters()["NCL"], Path("board/results/Toy.csv").read_bytes()
    monkeypatch.setitem(adapters(), "NCL", replace(ncl, summary=""))
    assert cli("leaderboard", "board", "--stale").returncode == 0
    monkeypatch.setitem(adapters(), "NCL", replace(ncl, version=99))
    found = cli("leaderboard", "board", "--stale")
    reason, rerun, merge = found.stdout.splitlines()
    assert found.returncode == 1
    assert "adapter NCL was 1 and is 99" in reason
    assert "4 results to compute" in tsb_run(*shlex.split(rerun)[1:]).stderr
    cli(*shlex.split(merge)[1:])
    assert cli("leaderboard", "board", "--stale", "--check").returncode == 0
    assert Path("board/results/Toy.csv").read_bytes() == before


def test_a_changed_default_makes_rows_stale_and_keeps_them_apart(tsb_run, cli, monkeypatch):
    tsb_run("--detector", "Memory", "--series", "*spikes*", "--out", "r")
    memory = standalone_specs()
    spec = find_detector("Memory")
    settings = {**spec.settings, "neighbours": replace(spec.settings["neighbours"], default=7)}
    changed = [replace(spec, settings=settings) if each is spec else each for each in memory]
    monkeypatch.setattr("tab_ncl.catalog.registry.standalone_specs", lambda: changed)
    assert "the defaults of its settings have changed" in cli("leaderboard", "r", "--stale").stdout
    tsb_run("--detector", "Memory", "--series", "*flat*", "--out", "r")
    assert pd.read_csv("r/leaderboard.csv")["detector"].str.startswith("Memory#").tolist() == [True, True]


def test_other_pinned_weights_make_rows_stale(cli, monkeypatch):
    ttm = backbone_specs()["TTM"]
    other = replace(ttm.pins[0], commit="a" * 40, sha256={"model.safetensors": "b" * 64})
    monkeypatch.setitem(backbone_specs(), "TTM", replace(ttm, pins=(other,)))
    lines = cli("leaderboard", ROOT / "leaderboards/demo", "--stale").stdout.splitlines()
    assert [line.split()[1] for line in lines if "weights were" in line] == ["TTM", "TTM+NCL"]


def test_a_partial_update_in_another_precision_is_refused_and_a_failure_replaces_nothing(cli, tmp_path):
    board, new = tmp_path / "board", tmp_path / "new.csv"
    write_results(board / "results.csv", results({("TTM", 0): [0.1, 0.2]}).assign(precision="bfloat16"))
    write_results(new, results({("TTM", 0): [0.7]}).assign(precision="float32"))
    assert "--precision bfloat16" in cli("leaderboard", new, "--out", board).stderr
    write_results(new, results({("TTM", 0): [None]}))
    assert cli("leaderboard", new, "--out", board).returncode == 0
    assert read_results([board])["VUS-PR"].tolist() == [0.1, 0.2]


@pytest.mark.parametrize("kind", ["merged", "board", "stranger"])
def test_a_run_does_not_erase_rows_that_it_did_not_make(kind, tsb_run, cli, tmp_path):
    tsb_run("--detector", "Var-100", *ONE, "--out", "r")
    cli("leaderboard", "r", "--out", "m", *["--by-detector"] * (kind == "board"))
    if kind == "stranger":
        Path("m/results.csv").write_text("name,figure\ntheirs,1\n")
    before = {path: path.read_bytes() for path in tmp_path.glob("m/**/*.csv")}
    assert "another --out" in tsb_run("--detector", "Last-1", *ONE, "--out", "m").stderr
    assert before == {path: path.read_bytes() for path in tmp_path.glob("m/**/*.csv")}


def test_an_import_loses_nothing(tsb_run, cli, tmp_path):
    tsb_run("--detector", "Var-100", *ONE, "--out", "r")
    (scores := tmp_path / "scores").mkdir()

    def imported(name, rows, out="r"):
        np.save(scores / "synthetic_spikes.npy", np.random.default_rng(len(out)).random(rows))
        return cli("evaluate", scores, "--name", name, "--out", out)

    assert imported("Mine", 2400).returncode == 0
    before = untimed(tmp_path / "r")
    assert "earlier scores are kept" in imported("Mine", 2399).stderr
    assert "holds computed rows" in imported("Var-100", 2400).stderr
    pd.testing.assert_frame_equal(untimed(tmp_path / "r"), before)
    imported("Mine", 2400, "other")
    assert "different scores" in cli("leaderboard", "r", "other", "--out", "both").stderr


def test_a_lead_from_ties_is_never_the_best(cli, tmp_path):
    rows = results({("Constant", 0): [0.504] * 4, ("Honest", 0): [0.45] * 4})
    rows["VUS-PR-untied"] = rows["VUS-PR"].replace(0.504, 0.388)
    write_results(tmp_path / "results.csv", rows)
    wide = cli("compare", tmp_path, "--wide", "--format", "markdown").stdout
    assert "**0.450**" in wide
    assert "0.504‡ <u>0.388</u>" in wide
    assert wide.index("Honest") < wide.index("Constant")
    assert "**0.504" not in cli("compare", tmp_path, "--format", "markdown").stdout


def test_a_detectors_first_call_is_timed_apart(tsb_run, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import functools, tab_ncl.benchmark.runs.scoring as scoring\n"
        "@functools.cache\n"
        "def compile_once():\n"
        "    clock = scoring.perf_counter\n"
        "    scoring.perf_counter = lambda: clock() + 7200\n"
        "def slow(values):\n"
        "    compile_once()\n"
        "    return values[:, 0]\n"
    )
    tsb_run("--detector", "slow.py:slow", "--out", "r")
    board = pd.read_csv("r/leaderboard.csv").iloc[0]
    assert board["warm_up_seconds"] >= 7200
    assert board["mean_seconds"] < 1000


def test_every_committed_detector_has_a_run_file():
    for folder in (ROOT / "benchmarks/runs").iterdir():
        labels = set()
        for options in (build_options({}, file) for file in folder.glob("*.yaml")):
            for request in options.detectors:
                spec = find_detector(request.name)
                shared = {name: value for name, value in options.settings.items() if name in spec.settings}
                changed = spec.changed(resolve(spec.name, spec.settings, shared | request.settings))
                labels |= {label_of(spec.name, changed | each.changed) for each in options.perturbations}
        committed = {unquote(path.stem) for path in ROOT.glob(f"leaderboards/{folder.name}/results/*.csv")}
        assert committed <= labels
    assert {path.name for path in ROOT.glob("benchmarks/runs/*")} == {
        path.parent.name for path in ROOT.glob("leaderboards/*/results")
    }
