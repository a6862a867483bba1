import numpy as np
import pandas as pd
import pytest

from tab_ncl import create
from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.protocols import TAB
from tab_ncl.benchmark.suites.base import manifest
from tab_ncl.benchmark.suites.tab import read_long
from tests.helpers import untimed, wave, write_long

LABELS = np.isin(np.arange(400), np.arange(300, 310))


@pytest.fixture
def tab(tmp_path):
    (tmp_path / "tab/data").mkdir(parents=True)
    series = {"PSM.csv": ("PSM", LABELS), "calm.csv": ("NAB", np.arange(400) < 5), "other.csv": ("SMD", LABELS)}
    for name, (_, labels) in series.items():
        write_long(tmp_path / "tab/data" / name, wave(400, 3), labels)
    meta = {"file_name": list(series), "dataset_name": [dataset for dataset, _ in series.values()], "train_lens": 150}
    pd.DataFrame(meta).to_csv(tmp_path / "tab/DETECT_META.csv", index=False)
    return tmp_path / "tab"


def test_the_lists_have_their_published_sizes():
    sizes = {"tab": 361, "tsb-ad-u": 350, "tsb-ad-u-tuning": 48, "tsb-ad-m": 180, "tsb-ad-m-tuning": 20}
    assert {name: manifest(name)["file_name"].nunique() for name in sizes} == sizes


def test_tab_all_runs_whatever_the_table_lists(tab, tsb_run, tmp_path):
    write_long(tab / "data/gaia.csv", wave(400, 1), LABELS)
    meta = pd.read_csv(tab / "DETECT_META.csv")
    added = pd.DataFrame([{"file_name": "gaia.csv", "dataset_name": "GAIA", "train_lens": 150}])
    pd.concat([meta, added]).to_csv(tab / "DETECT_META.csv", index=False)
    flags = ("--data", tab, "--detector", "Last-3", "--dataset", "GAIA")
    assert "tab-all has further datasets" in tsb_run("--suite", "tab", *flags).stderr
    assert tsb_run("--suite", "tab-all", *flags).returncode == 0
    assert untimed(tmp_path / "results/tab-all")["series"].tolist() == ["gaia.csv"]


def test_tab_scores_the_test_part_of_the_papers_datasets(tab, tsb_run, tmp_path):
    result = tsb_run("--suite", "tab", "--data", tab, "--detector", "Last-3", "--out", "out")
    assert result.returncode == 0
    assert "found 2 of 362" in result.stderr
    rows = pd.read_csv(tmp_path / "out/results.csv", index_col="series")
    assert rows["status"].to_dict() == {"calm.csv": "unscorable", "PSM.csv": "ok"}
    scores = create("Last-3").fit(wave(400, 3)[:150]).decision_function(wave(400, 3)[150:])
    np.testing.assert_allclose(np.load(tmp_path / "out/scores/Last-3/seed0/PSM.npy"), scores)
    assert rows.loc["PSM.csv", "VUS-PR"] == pytest.approx(
        Evaluator(LABELS[150:], 20).figures(scores, TAB.metrics)["VUS-PR"]
    )
    assert rows.loc["PSM.csv", ["buffer", "span_start", "span_end"]].tolist() == [20, 150, 400]
    assert "never mix" in tsb_run("--detector", "Last-3", "--out", "out").stderr


def test_changed_data_is_scored_again_and_a_broken_file_is_a_failed_row(tab, tsb_run):
    run = ("--suite", "tab", "--data", tab, "--detector", "Last-1", "--out", "out")
    tsb_run(*run)
    lines = (tab / "data/PSM.csv").read_text().splitlines()
    (tab / "data/PSM.csv").write_text("\n".join(lines[:-4]))
    result = tsb_run(*run)
    assert result.returncode == 1
    assert "1 results to compute" in result.stderr
    assert "equally long" in result.stderr


def test_results_on_an_earlier_version_of_a_series_leave_the_tables(tab, tsb_run, tmp_path):
    run = ("--suite", "tab", "--data", tab, "--series", "PSM", "--detector", "Random", "--out", "out")
    tsb_run(*run)
    write_long(tab / "data/PSM.csv", wave(400, 3, seed=1), LABELS)
    tsb_run(*run, "--seeds", 1)
    assert untimed(tmp_path / "out")["seed"].tolist() == ["0"]


def test_tsb_ad_scores_whole_series_and_drops_rows_with_gaps(tsb_run, tmp_path):
    name = "900_Own_id_1_Sensor_tr_150_1st_300.csv"
    (tmp_path / "TSB-AD-U").mkdir()
    table = pd.DataFrame({"Data": np.where(np.arange(400) == 7, np.nan, wave(400)), "Label": LABELS.astype(int)})
    table.to_csv(tmp_path / "TSB-AD-U" / name, index=False)
    (tmp_path / "list.csv").write_text(f"\ufefffile_name\r\n{name}\r\n")
    tsb_run("--suite", "tsb-ad-u", "--data", ".", "--file-list", "list.csv", "--detector", "Last-1", "--out", "out")
    assert untimed(tmp_path / "out")[["dataset", "span_start", "span_end"]].to_numpy().tolist() == [["Own", "0", "399"]]


def test_a_folder_is_a_private_benchmark(tsb_run, tmp_path):
    (tmp_path / "plant").mkdir()
    table = pd.DataFrame({"time": pd.date_range("2025", periods=400), "flow": wave(400), "LABEL": LABELS.astype(int)})
    table.to_csv(tmp_path / "plant/=a.csv", sep=";", decimal=",")
    table.to_parquet(tmp_path / "plant/b.parquet")
    table.drop(columns="LABEL").to_csv(tmp_path / "plant/c.csv")
    assert tsb_run("--suite", "plant", "--detector", "Memory", "--train-size", 200, "--out", "out").returncode == 1
    rows = untimed(tmp_path / "out")
    assert rows["series"].tolist() == ["'=a.csv", "b.parquet", "c.csv"]
    assert rows["VUS-PR"][0] == rows["VUS-PR"][1] != ""
    assert "no label column" in rows["error"][2]


def test_one_liners_reproduce_the_paper_on_nab(real_data, tsb_run, tmp_path):
    tsb_run("--suite", "tab", "--data", real_data / "tab", "--dataset", "NAB", "--detector", "Last-1", "Last-3")
    board = pd.read_csv(tmp_path / "results/tab/leaderboard.csv", index_col="detector")
    assert board["NAB"].to_dict() == pytest.approx({"Last-1": 0.2565, "Last-3": 0.2624}, abs=0.003)


def test_peers_reproduce_tsb_ads_figures(real_data, tsb_run, tmp_path):
    tsb_run("--suite", "tsb-ad-u", "--data", real_data / "tsb-ad", "--series", "001_NAB*", "--detector", "SR", "POLY")
    rows = pd.read_csv(tmp_path / "results/tsb-ad-u/results.csv", index_col="detector")
    assert rows["VUS-PR"].to_dict() == pytest.approx({"SR": 0.134766, "POLY": 0.261176}, abs=1e-6)


def test_tabs_blocks_are_cut_by_position_whatever_the_label_rows_are_called(tmp_path):
    write_long(tmp_path / "SMD.csv", wave(400, 3), LABELS)
    table = pd.read_csv(tmp_path / "SMD.csv")
    table.loc[1500:1504, "cols"], table.loc[1595:, "cols"] = "label(channel1,channel2)", "label(channel3)"
    table.to_csv(tmp_path / "SMD.csv", index=False)
    values, labels = read_long(tmp_path / "SMD.csv")
    np.testing.assert_allclose(values, wave(400, 3))
    np.testing.assert_array_equal(labels, LABELS)
