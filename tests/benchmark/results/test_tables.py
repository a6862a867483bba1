import numpy as np
import pandas as pd
import pytest

from tab_ncl import TabNclError
from tab_ncl.benchmark.results.gains import gains
from tab_ncl.benchmark.results.merging import read_results
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.rows import from_rows, write_results
from tab_ncl.benchmark.results.tables import leaderboard

DATASETS = {"a": "NAB", "b": "NAB", "c": "NAB", "d": "MSL"}


def results(scores, suite="tab"):
    """`scores` maps (detector, seed) to each series' VUS-PR; None is a failure."""
    common = {"suite": suite, "suite_size": 5, "fit_seconds": 1.0, "score_seconds": 2.0, "data_digest": "0"}
    rows = [
        common
        | {"dataset": DATASETS[name], "series": name, "detector": detector, "seed": seed, "VUS-PR": score}
        | {"status": "failed" if score is None else "ok", "VUS-PR-untied": score, "machine": "one"}
        for (detector, seed), values in scores.items()
        for name, score in zip(DATASETS, values, strict=False)
    ]
    return from_rows(rows, suite)


def board_of(rows):
    return leaderboard(Ranking.of(Results(rows))).set_index("detector")


PAIR = {("TTM", 0): [0.1, 0.2, 0.3, 0.8], ("TTM+NCL", 0): [0.2, 0.3, 0.1, 0.9], ("TTM+NCL", 1): [0.4, 0.3, 0.1, 0.9]}


def test_each_suite_averages_its_own_way():
    tab, tsb_ad = (board_of(results(PAIR, suite)) for suite in ("tab", "tsb-ad-u"))
    assert tab.loc["TTM", ["VUS-PR", "VUS-PR_over_series", "NAB"]].tolist() == pytest.approx([0.5, 0.35, 0.2])
    assert tsb_ad.loc["TTM", "VUS-PR"] == pytest.approx(0.35)
    assert tab.loc["TTM+NCL", "seed_std"] == pytest.approx(np.std([0.55, 0.55 + 0.2 / 6], ddof=1))
    assert tab["mean_rank"].to_dict() == {"TTM+NCL": 1.25, "TTM": 1.75}


def test_a_detector_that_leaves_out_a_series_stands_apart_beside_the_leader():
    dodger = board_of(results(PAIR | {("Dodger", 0): [1.0, 0.9]})).loc["Dodger"]
    assert dodger[["rank", "VUS-PR", "mean_rank", "NAB", "MSL"]].isna().all()
    assert dodger[["own_series", "own_figure", "leader_figure"]].tolist() == pytest.approx([2, 0.95, 0.3])


def test_a_failure_counts_as_the_worst_figure():
    crasher = board_of(results(PAIR | {("Crasher", 0): [0.9, 0.9, 0.9, None]})).loc["Crasher"]
    assert crasher[["rank", "VUS-PR", "failed"]].tolist() == pytest.approx([3, 0.45, 1])


def test_a_lucky_seed_on_some_series_gives_no_rank():
    board = board_of(results(PAIR | {("TTM", 1): [1.0]}))
    assert board.loc["TTM", "unranked"] == "some series lack some of its seeds"


def test_an_official_figure_never_stands_in_for_an_untied_one():
    rows = results(PAIR | {("Old", 0): [0.9] * 4})
    rows.loc[rows["detector"] == "Old", "VUS-PR-untied"] = np.nan
    old = board_of(rows).loc["Old"]
    assert pd.isna(old["rank"])
    assert old[["own_metric", "own_figure"]].tolist() == ["VUS-PR", pytest.approx(0.9)]


def test_times_from_two_machines_share_no_column():
    rows = results(PAIR)
    assert board_of(rows)["median_seconds"].tolist() == [3, 3]
    rows.loc[rows["detector"] == "TTM", "machine"] = "another"
    assert board_of(rows)["median_seconds"].isna().all()


def test_gains_average_seeds_first():
    overall = gains(Results(results(PAIR))).iloc[0]
    assert overall[["against", "series", "wins", "losses"]].tolist() == ["TTM", 4, 3, 1]
    assert overall["gain"] == pytest.approx((0.1 / 3 + 0.1) / 2)


def test_tables_depend_on_the_rows_alone_and_the_check_notices_an_edit(cli, tmp_path):
    for name, rows in (("one", results(PAIR)), ("two", results(PAIR)[::-1])):
        write_results(tmp_path / name / "results.csv", rows)
        assert cli("leaderboard", tmp_path / name).returncode == 0
    for name in ("leaderboard.csv", "datasets.csv", "gains.csv", "published.csv", "tables.md"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    nab = pd.read_csv(tmp_path / "one/datasets.csv").query("detector == 'TTM' and dataset == 'NAB'").iloc[0]
    assert nab[["VUS-PR", "published_in_paper", "published_note"]].tolist() == [0.2, 0.2894, "the paper has 45 series"]

    assert cli("leaderboard", tmp_path / "one", "--check").returncode == 0
    board = tmp_path / "one/leaderboard.csv"
    board.write_text(board.read_text().replace("0.500000", "0.900000"))
    assert cli("leaderboard", tmp_path / "one", "--check").returncode == 1


def test_merging_keeps_the_rows_that_are_already_there(cli, tmp_path):
    write_results(tmp_path / "old.csv", results(PAIR))
    write_results(tmp_path / "new.csv", results({("TTM", 0): [0.7], ("=cmd()", 0): [0.1]}))
    for name in ("old.csv", "new.csv"):
        cli("leaderboard", tmp_path / name, "--out", tmp_path / "board", "--by-detector")
    merged = read_results([tmp_path / "board"])
    assert merged.query("detector == 'TTM'")["VUS-PR"].tolist() == [0.8, 0.7, 0.2, 0.3]
    assert "=cmd()" in set(merged["detector"])
    assert "\n'=cmd()" in (tmp_path / "board/leaderboard.csv").read_text()


def test_suites_never_mix(tmp_path):
    for suite in ("tab", "tsb-ad-u"):
        write_results(tmp_path / f"{suite}.csv", results(PAIR, suite))
    with pytest.raises(TabNclError, match="exactly one suite"):
        read_results(list(tmp_path.iterdir()))
