"""The report and the submission."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import TSB_AD

from tab_ncl.benchmark.suites.base import manifest
from tests.helpers import wave

HOSTILE = "<img src=x onerror=alert(1)> $x^$"


def labelled(seed):
    return pd.DataFrame({"Data": wave(600, seed=seed), "Label": (np.arange(600) // 10 == 55).astype(int)})


def test_the_report_is_self_contained_and_text_stays_text(tsb_run, cli, tmp_path):
    (tmp_path / "own" / HOSTILE).mkdir(parents=True)
    for seed in range(3):
        labelled(seed).to_csv(tmp_path / "own" / HOSTILE / f"{HOSTILE}{seed}.csv")
    tsb_run("--suite", "own", "--detector", "Toy", "Toy+NCL", "Last-1", "--out", "out")
    assert cli("report", "out", "--data", "own").returncode == 0
    page = (tmp_path / "report.html").read_text()
    for title in ("Critical difference", "With NCL and without", "against time", "Score distributions", "Score traces"):
        assert title in page
    assert HOSTILE not in page
    assert "&lt;img src=x" in page
    assert {source[:5] for source in re.findall(r'(?:src|href)="(.*?)"', page)} == {"data:"}
    assert "left out" in cli("report", "out/results.csv").stderr
    damaged = next(tmp_path.glob("out/scores/Last-1/seed0/*.npy"))
    damaged.write_bytes(damaged.read_bytes()[:500])
    assert "score file is missing or damaged" in cli("report", "out", "--data", "own").stderr
    assert "1 results to compute" in tsb_run("--suite", "own", "--detector", "Last-1", "--out", "out").stderr


def test_the_exported_script_gives_the_exported_figures(tsb_run, cli, tmp_path):
    name = manifest("tsb-ad-u").query("file_name.str.contains('tr_500_')", engine="python")["file_name"].iloc[0]
    (tmp_path / "TSB-AD-U").mkdir()
    labelled(0).to_csv(tmp_path / "TSB-AD-U" / name, index=False)
    tsb_run("--suite", "tsb-ad-u", "--data", ".", "--detector", "Toy+NCL", "--set", "k=4", "--out", "out")
    assert "1 of 350" in cli("export", "out", "--seed", 1).stderr
    script = ["submission/Run_Toy_NCL_k_4.py", "--data_direc", "TSB-AD-U", "--filename", name, "--save", "again.csv"]
    subprocess.run([sys.executable, *script], check=True)
    exported, again = (pd.read_csv(path) for path in ("submission/Uni_Toy_NCL_k_4.csv", "again.csv"))
    assert list(exported)[:4] == ["file", "Time", "AUC-PR", "AUC-ROC"]
    assert exported.shape == (1, 11)
    pd.testing.assert_frame_equal(exported.drop(columns="Time"), again.drop(columns="Time"), atol=1e-6)


def test_an_applied_submission_runs_through_tsb_ads_own_lists(tsb_run, cli, tmp_path):
    name = manifest("tsb-ad-u").query("file_name.str.contains('tr_500_')", engine="python")["file_name"].iloc[0]
    (tmp_path / "TSB-AD-U").mkdir()
    labelled(0).to_csv(tmp_path / "TSB-AD-U" / name, index=False)
    (tmp_path / "mine.py").write_text("def Far(train, values):\n    return abs(values - train.mean()).sum(1)\n")
    tsb_run("--suite", "tsb-ad-u", "--data", ".", "--detector", "mine.py:Far", "Last-1", "--out", "out")
    assert "another name" in cli("export", "out", "--name", "Far=Last+1").stderr
    assert cli("export", "out", "--name", "Far=Far away").returncode == 0
    (tmp_path / "mine.py").unlink()
    shutil.copytree(Path(TSB_AD.__file__).parent, "clone/TSB_AD")
    for _ in range(2):
        subprocess.run([sys.executable, "submission/apply.py", "clone"], check=True)
    assert Path("clone/TSB_AD/HP_list.py").read_text().count("'Far_away'") == 1
    assert Path("clone/benchmark_exp/leaderboard_results/Uni_Far_away.csv").is_file()
    program = """
import numpy as np
from TSB_AD.HP_list import Optimal_Uni_algo_HP_dict as settings
from TSB_AD.model_wrapper import *
assert "Far_away" in Semisupervise_AD_Pool
print(run_Semisupervise_AD("Far_away", np.ones((9, 1)), np.arange(3.0)[:, None], **settings["Far_away"]))
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd="clone", text=True).strip() == "[1. 0. 1.]"
