"""What a run stores, and when it reuses it."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tab_ncl import create
from tab_ncl.adapters.spec import Adapter, adapters
from tab_ncl.benchmark.suites.registry import find_suite
from tests.helpers import untimed
from tests.toys import Toy

ONE = ("--series", "*spikes*", "--out", "out")


def test_outputs(tsb_run, tmp_path):
    result = tsb_run("--detector", "toy_ncl", "--detector", "Toy", "--out", "out", "--no-cache")
    assert result.returncode == 0
    assert "synthetic" in result.stderr
    assert "Toy+NCL" in result.stdout
    rows = pd.read_csv(tmp_path / "out/results.csv")
    assert list(rows)[:7] == ["suite", "dataset", "series", "detector", "seed", "status", "VUS-PR"]
    assert rows.groupby("detector").size().to_dict() == {"Toy": 5, "Toy+NCL": 15}
    board = pd.read_csv(tmp_path / "out/leaderboard.csv", index_col="detector")
    assert board["VUS-PR"].to_dict() == pytest.approx(rows.groupby("detector")["VUS-PR"].mean().to_dict(), abs=1e-6)
    series = find_suite("demo").load(find_suite("demo").entries(None)[0])
    expected = create("Toy+NCL", seed=2).fit(series.values[: series.train_length]).decision_function(series.values)
    np.testing.assert_array_equal(np.load(tmp_path / "out/scores/Toy+NCL/seed2/synthetic_spikes.npy"), expected)


def test_the_backbone_runs_once_for_all_detectors_and_seeds(tsb_run):
    Toy.windows_seen = 0
    tsb_run("--detector", "Toy", "Toy+NCL", "Toy+Smooth", "--no-cache", *ONE)
    assert Toy.windows_seen == 2400 + 3 * 5


def test_only_what_is_missing_or_changed_runs_again(tsb_run, tmp_path):
    def computed(*more):
        return int(
            tsb_run("--detector", "Chronos+NCL", "--set", "horizon=64", *ONE, *more)
            .stderr.split(" results to")[0]
            .split()[-1]
        )

    assert [computed("--seeds", 1, "--precision", "float32"), computed("--precision", "float32")] == [1, 2]
    record = next(tmp_path.glob("out/records/*/seed1/*.json"))
    record.write_text(record.read_text()[:40])
    next(tmp_path.glob("out/scores/*/seed2/*.npy")).unlink()
    assert [computed("--precision", "float32"), computed("--precision", "float32")] == [2, 0]
    assert computed("--precision", "float32", "--set", "k=4") == 3
    assert computed("--precision", "bfloat16", "--seeds", 1) == 1
    names = pd.read_csv(tmp_path / "out/leaderboard.csv")["detector"]
    assert len(names) == 3
    assert "Chronos+NCL[horizon=64,k=4]" in set(names)
    assert names.str.contains("#").sum() == 2


def test_records_of_a_newer_format_are_left_alone(tsb_run, tmp_path):
    tsb_run("--detector", "Last-1", *ONE)
    path = next(tmp_path.glob("out/records/*/*/*.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    result = tsb_run("--detector", "Last-1", *ONE)
    assert "upgrade" in result.stderr
    assert json.loads(path.read_text())["format"] == 99


@pytest.mark.parametrize(("trouble", "error"), [("raise", "RuntimeError: the real cause"), ("nan", "non-finite")])
def test_a_failure_is_a_row_and_never_a_number(trouble, error, tsb_run, tmp_path, monkeypatch):
    monkeypatch.setenv("TROUBLE", trouble)
    result = tsb_run("--detector", "Troubled", "Last-1", "--out", "out")
    rows = pd.read_csv(tmp_path / "out/results.csv")
    (failed,) = rows.query("status == 'failed'").to_dict("records")
    assert result.returncode == 1
    assert len(rows) == 10
    assert error in failed["error"]
    assert np.isnan(failed["VUS-PR"])
    board = pd.read_csv(tmp_path / "out/leaderboard.csv", index_col="detector").loc["Troubled"]
    assert (board["coverage"], board["failed"]) == ("4 of 5", 1)

    (reproduce,) = (shlex.split(line)[1:] for line in result.stderr.splitlines() if "tsb-run" in line)
    with pytest.raises(Exception, match=error.removeprefix("RuntimeError: ")):  # it has --debug
        tsb_run(*reproduce)
    monkeypatch.delenv("TROUBLE")
    assert tsb_run(*reproduce).returncode == 0
    assert set(untimed(tmp_path / "out")["status"]) == {"ok"}


def test_constant_scores_are_flagged(tsb_run, tmp_path, monkeypatch):
    monkeypatch.setenv("TROUBLE", "constant")
    assert "flagged constant" in tsb_run("--detector", "Troubled", "--out", "out").stderr
    assert pd.read_csv(tmp_path / "out/leaderboard.csv")["flagged"].tolist() == [1]


@pytest.mark.filterwarnings("ignore")
def test_reference_metrics_agree(tsb_run, tmp_path):
    for out, more in (("ours", []), ("theirs", ["--reference-metrics"])):
        tsb_run("--detector", "Last-1", "--series", "*spikes*", "--out", out, *more)
    ours, theirs = (pd.read_csv(tmp_path / out / "results.csv") for out in ("ours", "theirs"))
    np.testing.assert_allclose(*(rows.loc[:, "VUS-PR":"Affiliation-F"] for rows in (ours, theirs)), atol=1e-9)
    assert theirs["metrics_by"].tolist() == ["TSB-AD"]


def test_a_dry_run_counts_and_writes_nothing(tsb_run, tmp_path):
    printed = tsb_run("--detector", "Toy", "Toy+NCL", "--dry-run").stdout
    assert "series: 5" in printed
    assert f"windows: {7 * 2400:,}" in printed
    assert "cache bytes" in printed
    assert not list(tmp_path.iterdir())


def test_a_run_file_expands_lists_and_flags_win(tsb_run, tmp_path):
    (tmp_path / "run.yaml").write_text(
        "\ufeffseeds: 2\r\nsettings: {learning_rate: 1e-3}\r\ndetectors: [Last-1, {name: Toy+NCL, parts: [N, NP]}]\r\n"
    )
    assert tsb_run("--config", "run.yaml", "--seeds", 1, *ONE).returncode == 0
    expected = ["Last-1", *(f"Toy+NCL[learning_rate=0.001,parts={parts}]" for parts in ("NP", "N"))]
    assert untimed(tmp_path / "out")["detector"].tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Name a detector"),
        ("--detector Toy+NCL --set shot=1", "Did you mean shots"),
        ("--detector Toy --set k", "KEY=VALUE"),
        ("--detector Toy --seeds 0", "nearest valid value is 1"),
        ("--detector Toy --shard 3/2", "I/N"),
        ("--detector Toy --device tpu", "not available"),
        ("--detector Toy --suite tsbad-u", "Did you mean tsb-ad-u"),
        ("--detector Toy --dataset synthetik", "Did you mean synthetic"),
        ("--detector Toy --series nothing", "No series"),
        ("--detector Toy --suite tab", "tab-ncl fetch tab"),
        ("--detector Toy --suite tab --reference-metrics", "not the protocol"),
        ("--detector Toy --ray local --device cuda", "--ray-gpus"),
        ("--config run.yaml", "Did you mean seeds"),
        ("--config absent.yaml", "cannot be read"),
    ],
)
def test_mistakes_are_one_line(arguments, message, tsb_run, tmp_path):
    (tmp_path / "run.yaml").write_text("seed: 2")
    result = tsb_run(*arguments.split())
    assert result.returncode == 2
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("detectors: " + "[" * 5000 + "]" * 5000, "10 levels"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "100,000 items"),
        ("detectors: &loop [*loop]", "100,000 items"),
        (f"detectors: [{{name: Memory, memory: &a {list(range(10, 50))}, neighbours: *a}}]", "1,000 in a run"),
    ],
    ids=["nesting", "aliases", "loop", "grid"],
)
def test_a_run_file_has_limits(text, limit, tsb_run, tmp_path):
    (tmp_path / "run.yaml").write_text(text)
    result = tsb_run("--config", "run.yaml")
    assert result.returncode == 2
    assert limit in result.stderr


def test_an_outside_adapter_yields_a_detector_with_its_rivals_and_its_version(tsb_run, cli, tmp_path, monkeypatch):
    run = ("--detector", "Toy", "Toy+Mine", *ONE)
    mine = Adapter(name="Mine", readout="tab_ncl.adapters.controls:Halfway", rivals=("{X}",), random=False)
    monkeypatch.setitem(adapters(), "Mine", mine)
    tsb_run(*run)
    assert untimed(tmp_path / "out")[["backbone", "adapter"]].to_numpy().tolist() == [["Toy", ""], ["Toy", "Mine"]]
    monkeypatch.setitem(adapters(), "Mine", replace(mine, version=2))
    assert "1 results to compute" in tsb_run(*run).stderr
    tsb_run("--detector", "Toy", "--out", "out")
    monkeypatch.setitem(adapters(), "Mine", mine)
    tsb_run("--detector", "Toy+Mine", "--series", "*flat*", "--out", "out")
    cli("leaderboard", "out")
    compared = pd.read_csv(tmp_path / "out/gains.csv")
    assert compared["against"].tolist() == ["Toy"]
    assert compared["detector"].str.startswith("Toy+Mine#").all()
