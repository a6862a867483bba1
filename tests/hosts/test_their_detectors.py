"""Other people's detectors, through our runner. `tox -e hosts` runs these."""

import shlex
import shutil
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import torch

from tab_ncl import TabNclError, create
from tab_ncl.catalog.tsb_ad import tsb_ad_specs
from tests.helpers import command, wave

pytestmark = pytest.mark.slow
DOWNLOADS_GPT_2 = {"OFA"}
REFUSALS = {
    **dict.fromkeys(("NORMA", "Series2Graph"), "patented"),
    **dict.fromkeys(("Chronos", "Lag_Llama", "MOMENT_FT", "MOMENT_ZS", "TimesFM"), "needs a package|downloaded"),
    **({} if torch.cuda.is_available() else {"AnomalyTransformer": "only on a CUDA GPU"}),
}


@pytest.mark.parametrize("name", sorted(tsb_ad_specs().keys() - DOWNLOADS_GPT_2))
def test_each_of_tsb_ads_detectors_runs_or_says_why_not(name):
    from TSB_AD.HP_list import Optimal_Uni_algo_HP_dict

    values = wave(1200, 1 if name in Optimal_Uni_algo_HP_dict else 3, period=8)  # SAND needs over 100 cycles
    detector = create(tsb_ad_specs()[name].name).fit(values[: len(values) * 7 // 10])
    with pytest.raises(TabNclError, match=REFUSALS[name]) if name in REFUSALS else nullcontext():
        scores = detector.decision_function(values)
        assert scores.shape == (len(values),)
        assert np.ptp(scores) > 0


@pytest.mark.parametrize("name", ["DLinear", "NLinear", "PatchTST"])
def test_tabs_detectors_score_as_in_its_own_runner(name, checkout, real_data, tmp_path):
    clone, series = tmp_path / "TAB", "NAB_data_Traffic_6.csv"
    for part in ("ts_benchmark", "scripts", "config"):
        shutil.copytree(checkout("TAB") / part, clone / part)
    (clone / "dataset/anomaly_detect/data").mkdir(parents=True)
    shutil.copy(real_data / "tab/data" / series, clone / "dataset/anomaly_detect/data")
    meta = pd.read_csv(real_data / "tab/DETECT_META.csv").query("file_name == @series")
    meta.to_csv(clone / "dataset/anomaly_detect/DETECT_META.csv", index=False)
    script = shlex.split((clone / f"scripts/univariate/score/{name}.sh").read_text())
    changes = ["--data-name-list", series, "--save-path", "theirs", "--eval-backend", "sequential"]
    subprocess.run([sys.executable, *script[1:], *changes], cwd=clone, check=True)
    theirs = pd.read_csv(next(clone.glob("result/theirs/*.tar.gz")))["VUS_PR"].item()
    flags = ["--suite", "tab", "--data", real_data / "tab", "--series", series, "--seeds", 1, "--out", "out"]
    command("tsb-run", "--detector", f"TAB.{name}", "--set", f"checkout={clone}", *flags, cwd=tmp_path)
    assert pd.read_csv(tmp_path / "out/results.csv")["VUS-PR"].item() == pytest.approx(theirs, abs=1e-6)


def test_time_rcd_runs_on_random_weights(checkout, tmp_path):
    program = f"""
import torch
from models.time_rcd.TimeRCD_pretrain_multi import TimeRCDConfig, TimeSeriesPretrainModel
torch.save({{"model_state_dict": TimeSeriesPretrainModel(TimeRCDConfig()).state_dict()}}, {str(tmp_path / "a.pth")!r})
"""
    subprocess.run([sys.executable, "-c", program], cwd=checkout("Time-RCD"), check=True)
    detector = create("TimeRCD", checkout=checkout("Time-RCD"), checkpoint=tmp_path / "a.pth", window=256)
    scores = detector.fit(wave(100)).decision_function(wave(300))
    assert scores.shape == (300,)
    assert 0 < scores.min() < scores.max() < 1


def test_dada_runs_on_random_weights(checkout, tmp_path):
    shutil.copytree(checkout("DADA") / "DADA", tmp_path / "DADA", ignore=shutil.ignore_patterns("*.bin"))
    with pytest.raises(TabNclError, match="lacks DADA's weights"):
        create("DADA", checkout=tmp_path).fit(wave(100))
    program = """
import torch
from DADA.modeling_DADA import DADA, DADAConfig
torch.save(DADA(DADAConfig.from_pretrained("DADA")).state_dict(), "DADA/pytorch_model.bin")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    scores = create("DADA", checkout=tmp_path).fit(wave(100)).decision_function(wave(250))
    assert scores.shape == (250,)
    assert np.ptp(scores) > 0
