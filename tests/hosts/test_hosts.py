import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from TSB_AD import model_wrapper
from TSB_AD.HP_list import Optimal_Multi_algo_HP_dict, Optimal_Uni_algo_HP_dict

from tab_ncl import TabNclError, create
from tab_ncl.catalog.registry import detector_specs
from tab_ncl.catalog.tsb_ad import identifier
from tab_ncl.hosts import tab, tsb_ad
from tests.helpers import wave

IMPORTED_BEFORE_REGISTERING = model_wrapper.run_Semisupervise_AD
VALUES = wave(300, 2)


@pytest.fixture
def expected():
    return create("Toy+NCL", k=4).fit(VALUES[:100]).decision_function(VALUES)


def test_tsb_ad_knows_every_detector_and_keeps_its_own(expected):
    their_chronos = model_wrapper.run_Chronos
    tsb_ad.register()
    tsb_ad.register()
    for name in (identifier(spec.name) for spec in detector_specs()):
        assert model_wrapper.Semisupervise_AD_Pool.count(name) == 1
        assert name in Optimal_Uni_algo_HP_dict
        assert name in Optimal_Multi_algo_HP_dict
    assert model_wrapper.run_Chronos is their_chronos
    assert "Chronos" not in model_wrapper.Semisupervise_AD_Pool
    for dispatch in (model_wrapper.run_Semisupervise_AD, IMPORTED_BEFORE_REGISTERING):
        np.testing.assert_array_equal(dispatch("Toy+NCL", VALUES[:100], VALUES, k=4), expected)


def test_real_errors_get_through_tsb_ad(capsys):
    tsb_ad.register()
    with pytest.raises(TabNclError, match="returned NaN"):
        model_wrapper.run_Semisupervise_AD("NotANumber", VALUES, VALUES)
    IMPORTED_BEFORE_REGISTERING("NotANumber", VALUES, VALUES)
    assert "returned NaN" in capsys.readouterr().err


def test_tabs_model_interface(expected):
    model = pickle.loads(pickle.dumps(getattr(tab, "Toy+NCL")))(k=4, anomaly_ratio=[1, 10])
    model.detect_fit(pd.DataFrame(VALUES[:100]), pd.DataFrame({"label": np.ones(100)}))
    np.testing.assert_array_equal(model.detect_score(pd.DataFrame(VALUES)), [expected, expected])
    flags, _ = model.detect_label(pd.DataFrame(VALUES))
    assert 0 < flags[1].sum() < flags[10].sum() <= 40
    with pytest.raises(TabNclError, match="Did you mean"):
        getattr(tab, "Toi+NCL")


@pytest.mark.parametrize("track", ["U", "M"])
def test_tsb_ads_unmodified_runner_agrees_with_tsb_run(track, checkout, real_data, tsb_run, tmp_path):
    script, folder = checkout("TSB-AD") / f"benchmark_exp/Run_Detector_{track}.py", real_data / f"tsb-ad/TSB-AD-{track}"
    shortest = min(folder.glob("*.csv"), key=lambda path: path.stat().st_size)
    (tmp_path / "list.csv").write_text(f"file_name\n{shortest.name}\n")
    flags = ["--dataset_dir", folder, "--file_lsit", "list.csv", "--save", "True", "--save_dir", "."]
    subprocess.run(
        [sys.executable, "-m", "tab_ncl.hosts.tsb_ad", script, "--AD_Name", "Chronos+NCL", *flags], check=True
    )
    suite = ("--suite", f"tsb-ad-{track}", "--data", folder.parent, "--file-list", "list.csv")
    tsb_run(*suite, "--detector", "Chronos+NCL", "--seeds", 1, "--out", "out")
    theirs, ours = (pd.read_csv(path)["VUS-PR"].item() for path in ("Chronos+NCL.csv", "out/results.csv"))
    assert theirs == pytest.approx(ours, abs=1e-6)


@pytest.mark.parametrize("strategy", ["score", "label"])
def test_tabs_unmodified_runner_agrees_with_tsb_run(strategy, checkout, real_data, tsb_run, tmp_path):
    clone, series = tmp_path / "TAB", "NAB_data_Traffic_6.csv"
    for part in ("ts_benchmark", "scripts", "config"):
        shutil.copytree(checkout("TAB") / part, clone / part, ignore=shutil.ignore_patterns("*.sh"))
    (clone / "dataset/anomaly_detect/data").mkdir(parents=True)
    shutil.copy(real_data / "tab/data" / series, clone / "dataset/anomaly_detect/data")
    meta = pd.read_csv(real_data / "tab/DETECT_META.csv").query("file_name == @series")
    meta.to_csv(clone / "dataset/anomaly_detect/DETECT_META.csv", index=False)
    flags = [
        "--config-path",
        f"unfixed_detect_{strategy}_config.json",
        "--data-name-list",
        series,
        "--save-path",
        "ours",
    ]
    flags += ["--model-name", "tab_ncl.hosts.tab.Chronos+NCL", "--eval-backend", "sequential"]
    subprocess.run([sys.executable, "scripts/run_benchmark.py", *flags], cwd=clone, check=True)
    theirs = pd.read_csv(next(clone.glob("result/ours/*.tar.gz")))
    if strategy == "label":
        assert len(theirs) == 10
        assert theirs["affiliation_f"].max() > 0.5
        return
    tsb_run(
        "--suite", "tab", "--data", real_data / "tab", "--series", series, "--detector", "Chronos+NCL", "--seeds", 1
    )
    assert theirs["VUS_PR"].item() == pytest.approx(pd.read_csv("results/tab/results.csv")["VUS-PR"].item(), abs=1e-6)
