"""The report as a reader meets it. `tox -e browser` runs this."""

import io
import shutil
import subprocess

import pandas as pd
import pytest

import tab_ncl
from tests.leaderboard.test_outputs import HOSTILE, labelled

pytestmark = pytest.mark.browser
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page(tsb_run, cli, tmp_path):
    from playwright.sync_api import sync_playwright

    for dataset in (HOSTILE, "=calm_&"):
        (tmp_path / "own" / dataset).mkdir(parents=True)
        for seed in range(4):
            labelled(seed).to_csv(tmp_path / "own" / dataset / f"{dataset}{seed}.csv")
    (tmp_path / "own/unlabelled.csv").write_text("a\n1\n2\n")
    tsb_run("--suite", "own", "--detector", "Toy", "Toy+NCL", "Last-1", "--out", "out")
    assert cli("report", "out", "--data", "own").returncode == 0
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "Chromium must be on PATH"
    with sync_playwright() as playwright:
        page, trouble = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page(offline=True), []
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        yield page
        assert not trouble


def downloaded(page, name, kind):
    with page.expect_download() as download:
        page.get_by_label(f"Download {name} as {kind}").click()
    return download.value.path().read_text()


def test_a_reader_finds_a_series_compares_two_detectors_and_downloads(page, tmp_path):
    assert "no label column" in page.inner_text("#failures") and not page.locator("img").count()
    page.fill("#search", "onerror")
    assert page.inner_text("#found") == "4 of 9 series"
    page.get_by_role("button", name=f"{HOSTILE}2.csv").click()
    assert page.inner_text("#trace-title") == f"{HOSTILE}2.csv"
    assert page.locator("#trace .annotation").count() == 4 and HOSTILE in page.text_content("#scatter .legend")
    page.locator("#trace").scroll_into_view_if_needed()
    box = page.locator("#trace").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 100, steps=5)
    page.mouse.up()
    page.wait_for_function("byId('trace').layout.xaxis.range[1] < 400")

    page.select_option("#first", "Toy+NCL")
    page.select_option("#second", "Toy")
    shown = pd.read_csv(io.StringIO(downloaded(page, "pair", "CSV")))
    expected = tab_ncl.compare("out", ["Toy+NCL", "Toy"]).query("detector == 'Toy'")
    assert shown["Dataset"].tolist() == ["all", HOSTILE, "'=calm_&"]
    assert shown["Gain"].tolist() == pytest.approx(expected["lead_of_first"].tolist(), abs=1e-4)
    assert shown["p"].tolist() == pytest.approx(expected["p_value"].tolist(), abs=0.03)
    assert downloaded(page, "ranks", "SVG").startswith("<svg")
    table = downloaded(page, "series", "LaTeX")
    assert r"\$x\textasciicircum{}\$" in table
    if shutil.which("pdflatex"):
        document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
        (tmp_path / "table.tex").write_text(document)
        subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "table.tex"], check=True, capture_output=True)


def test_it_fits_a_phone_and_a_printed_page(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.set_viewport_size({"width": 1000, "height": 800})
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('table')].every((table) => table.offsetWidth <= 1000)")
