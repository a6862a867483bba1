"""Tables and figures for a paper."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

import tab_ncl
from tab_ncl.benchmark.metrics.protocols import TAB
from tab_ncl.benchmark.report import plots
from tests.helpers import ROOT

RIVALS = ["--suite", "tsb-ad-u", "--detector", "Memory", "Random", "Sub-PCA", "--name", "Memory=Ours & co"]


def test_the_wide_table_marks_the_best_the_second_and_the_published(cli):
    lines = cli("compare", *RIVALS, "--wide", "--format", "markdown").stdout.splitlines()
    ours, random, published = (line.strip("| ").split(" | ") for line in lines[2:5])
    assert lines[0].endswith("| All |")
    assert ours[0] == r"Ours \& co"
    assert ours[-1] == "**0.684**‡ 0.676"
    assert published[0] == "Sub-PCA†"
    assert published[-1].startswith("<u>")
    assert random[-1].endswith(r"\*§")
    assert "published, not rerun" in lines[-1]
    by_metric = cli("compare", *RIVALS[:5], "--wide", "--metric", "VUS-PR,AUC-PR", "--format", "csv").stdout
    assert by_metric.startswith("detector,source,VUS-PR,AUC-PR,VUS-PR-untied\nMemory,")
    assert "DETECTOR=NAME" in cli("compare", *RIVALS, "Ours").stderr
    assert "same name" in cli("compare", *RIVALS, "Random=Sub-PCA").stderr


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_wide_table_fits_a_page(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = cli("compare", *RIVALS, "--wide", "--format", "latex").stdout
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    Path("table.tex").write_text(document)
    log = subprocess.run(["pdflatex", "-halt-on-error", "table.tex"], check=True, capture_output=True, text=True).stdout
    assert "Overfull" not in log
    assert "(1 page" in log


def test_every_figure_is_drawn_on_the_shared_series(tsb_run, cli):
    tsb_run("--detector", "Last-1", "Random", "Var-10", "Var-100", "Var-1000", "--out", "out")
    for figure in ("critical-difference", "scatter", "variances", "correlation"):
        cli("plot", figure, "out", "--detector", "Last-1", "Random", "--name", "Last-1=$Ours$", "--out", "a.svg")
        assert "$Ours$" in Path("a.svg").read_text()
        Path("a.svg").unlink()
    for name, start in (("a.pdf", b"%PDF"), ("a.png", b"\x89PNG")):
        assert cli("plot", "critical-difference", *RIVALS, "--out", name).returncode == 0
        assert Path(name).read_bytes().startswith(start)
    assert "none of those" in cli("plot", "scatter", "out", "--out", "a.gif").stderr
    assert "by series for 'Sub-PCA'" in cli("plot", "correlation", *RIVALS, "--out", "a.pdf").stderr


def test_a_report_of_chosen_detectors_ranks_them_on_the_series_that_they_share(tsb_run, cli):
    tsb_run("--detector", "Last-1", "--series", "*_[sf]*", "--out", "out")
    assert cli("report", "out", ROOT / "leaderboards/demo", "--detector", "last_1", "Memory").returncode == 0
    page = Path("report.html").read_text()
    assert 'id="unranked"' not in page
    assert "<td>Random</td>" not in page
    assert "Critical difference" in page


def test_a_legend_of_many_swept_lines_covers_no_data():
    index = pd.MultiIndex.from_product([[f"Memory[{'setting=1,' * 9}{line}]" for line in range(14)], [1, 2]])
    curves = pd.DataFrame({"with": 0.5, "ci_low": 0.4, "ci_high": 0.6, "series": 9}, index.rename(["", "k"]))
    figure = plots.sensitivity(curves, TAB.metrics[0])
    with TemporaryDirectory() as folder:
        plots.write_figure(Path(folder, "a.png"), figure, ["A note."])
    figure.draw_without_rendering()
    axes = figure.axes[0].get_tightbbox()
    assert figure.legends[0].get_window_extent().y1 <= axes.y0
    assert axes.height / figure.dpi > 1.8


def test_groups_of_lengths_come_in_their_own_order(cli):
    table = tab_ncl.compare(detectors=["Memory", "Last-1"], suite="tab", by="length")
    lowest = [int(name.split()[1].replace(",", "")) for name in table["dataset"].unique()[1:]]
    assert lowest == sorted(lowest)
    assert len(lowest) > 2


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_long_table_and_an_audit_compile(cli, tmp_path):
    tables = (
        cli("compare", *RIVALS, "--format", "latex").stdout + (ROOT / "leaderboards/tab/audit/audit.tex").read_text()
    )
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "table.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "table.tex"], check=True, capture_output=True, cwd=tmp_path)
    assert (tmp_path / "table.pdf").exists()
