"""What the workflows do, end to end, on a copy of a board."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.boards.environment import without_secrets
from tests.helpers import ROOT, command, installed_example

ABOUT = ("--authors", "=The example", "--code", "https://example.org/mine", "--licence", "MIT", "--tuned-on", "nothing")


def git(*words, cwd):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    subprocess.run(["git", *identity, *words], cwd=cwd, check=True, capture_output=True)


@pytest.fixture(scope="module")
def submitted(tmp_path_factory):
    """A clone with the demo board, on which the example backbone has been entered but not committed."""
    authors, clone = tmp_path_factory.mktemp("authors"), tmp_path_factory.mktemp("clone")
    board = shutil.copytree(ROOT / "leaderboards/demo", clone / "leaderboards/demo")
    for words in (["init"], ["add", "."], ["commit", "-m", "The board"]):
        git(*words, cwd=clone)
    theirs = {"cwd": authors, "env": installed_example("my_backbone", authors)}
    assert command("tsb-run", "--detector", "Mine", "--precision", "float32", "--debug", **theirs).returncode == 0
    submit = ("tab-ncl", "submit", "results/demo", "--detector", "Mine", "--to", board)
    assert "--authors" in command(*submit, **theirs).stderr
    done = command(*submit, *ABOUT, "--install", authors / "source", **theirs)
    assert done.returncode == 0, done.stderr
    return clone


@pytest.fixture
def clone(submitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(submitted, tmp_path / "clone"))
    # pip takes this variable the other way round. With it, and with no dependencies, it needs no index.
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")
    monkeypatch.setenv("PIP_NO_DEPS", "1")
    return Path("leaderboards/demo")


def test_an_honest_entry_passes_without_its_plugin_and_says_whether_it_was_rerun(clone, cli):
    assert cli("leaderboard", "--check", "--stale").returncode == 0
    assert "by =The example; computed; not rerun" in (clone / "tables.md").read_text()
    done = cli("verify", "--since", "HEAD", "--sample", 2, "--seed", 1)
    assert done.returncode == 0, done.stdout
    assert "Mine gave its rows again on 2 series" in done.stdout
    assert "Mine" not in backbone_specs()
    assert cli("leaderboard", "--check").returncode == 0
    assert cli("publish").returncode == 0
    assert "rerun on 2 series" in Path("site/demo.html").read_text()
    assert 'href="demo.html"' in Path("site/index.html").read_text()


def test_an_entry_with_one_edited_figure_fails(clone, cli):
    rows = pd.read_csv(clone / "results/Mine.csv", dtype=str)
    rows.loc[3, ["VUS-PR", "VUS-PR-untied"]] = "1.0"
    rows.to_csv(clone / "results/Mine.csv", index=False)
    done = cli("verify", "--since", "HEAD")
    assert done.returncode == 1
    assert f"on {rows['series'][3]} is 1.0000 on the board" in done.stdout
    assert "not rerun" in (clone / "tables.md").read_text()


def test_an_entry_must_have_every_series_and_a_name_of_its_own(clone, cli):
    def submit(name, *series):
        tab_ncl.evaluate({each: np.arange(2400.0) for each in series}, name=name, out=f"run-{name}")
        return cli("submit", f"run-{name}", "--detector", name, "--to", clone, *ABOUT)

    everything = pd.read_csv(clone / "results/Mine.csv")["series"]
    assert "lacks 1 series" in submit("Dodger", *everything[1:]).stderr
    assert "already" in submit("memory", *everything).stderr
    assert submit("Ramp", *everything).returncode == 0
    assert "imported; not rerun" in (clone / "tables.md").read_text()


def test_an_entrys_process_inherits_no_secret(monkeypatch):
    for name, value in {"HF_TOKEN": "a", "GITHUB_ENV": "b", "PIP_INDEX_URL": "https://me:word@example.org"}.items():
        monkeypatch.setenv(name, value)
    assert not {"HF_TOKEN", "GITHUB_ENV", "PIP_INDEX_URL"} & without_secrets().keys()
    assert without_secrets()["PATH"] == os.environ["PATH"]


def test_regenerated_shards_are_an_update_that_the_board_accepts(tsb_run, cli, monkeypatch):
    monkeypatch.setitem(backbone_specs(), "Toy", replace(backbone_specs()["Toy"], bfloat16=True))
    tsb_run("--detector", "Toy", "Last-1", "--precision", "bfloat16", "--out", "first")
    cli("leaderboard", "first", "--out", "board", "--by-detector")
    monkeypatch.setitem(backbone_specs(), "Toy", replace(backbone_specs()["Toy"], version=2))
    assert cli("leaderboard", "board", "--stale").returncode == 1
    for shard in (1, 2):
        flags = ("--detector", "Toy", "Toy+Smooth", "--shard", f"{shard}/2", "--out", f"part{shard}")
        assert cli("regenerate", "board", *flags).returncode == 0
    assert cli("leaderboard", "part1", "part2", "--out", "board").returncode == 0
    assert cli("costs", "board").returncode == 0
    assert cli("leaderboard", "board", "--stale", "--check").returncode == 0
    assert set(pd.read_csv("board/results/Toy+Smooth.csv")["precision"]) == {"bfloat16"}
    assert pd.read_csv("board/leaderboard.csv")[["rank", "median_seconds"]].count().tolist() == [3, 3]
