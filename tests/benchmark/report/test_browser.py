"""The report as a reader meets it. `tox -e browser` runs this."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tab_ncl.adapters.spec import Adapter, adapters
from tab_ncl.benchmark.results.rows import write_results
from tests.benchmark.results.test_outputs import HOSTILE, labelled
from tests.benchmark.results.test_tables import results
from tests.helpers import ROOT, wave

pytestmark = pytest.mark.browser
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def visit():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "Chromium must be on PATH"
    trouble = []

    def visit(**options):
        page = browser.new_page(offline=True, **options)
        page.set_default_timeout(15_000)
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
        page.goto(Path("report.html").resolve().as_uri())
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield visit
    assert not trouble


@pytest.fixture
def page(tsb_run, cli, visit, tmp_path):
    for dataset in (HOSTILE, "=calm_&"):
        (tmp_path / "own" / dataset).mkdir(parents=True)
        for seed in range(4):
            labelled(seed).to_csv(tmp_path / "own" / dataset / f"{dataset}{seed}.csv")
    (tmp_path / "own/unlabelled.csv").write_text("a\n1\n2\n")
    tsb_run("--suite", "own", "--detector", "Toy", "Toy+NCL", "Last-1", "--out", "out")
    assert cli("report", "out", "--data", "own").returncode == 0
    return visit()


@pytest.fixture
def short_and_long(tsb_run, cli, tmp_path):
    (tmp_path / "own").mkdir()
    for name, rows in (("a", 600), ("b", 5000)):
        values, labels = wave(rows), np.arange(rows) == rows - 20
        pd.DataFrame({"Data": values + 1000 * labels, "Label": labels.astype(int)}).to_csv(f"own/{name}.csv")
    tsb_run("--suite", "own", "--detector", "Last-1", "Last-3", "Var-10", "Random", "--out", "out")
    assert cli("report", "out", "--data", "own").returncode == 0


def drag_over_the_trace(page, start, end):
    page.locator("#trace").scroll_into_view_if_needed()
    box = page.locator("#trace").bounding_box()
    page.mouse.move(box["x"] + start, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + end, box["y"] + 100, steps=5)
    page.mouse.up()


def downloaded(page, name, kind):
    with page.expect_download() as download:
        page.get_by_label(f"Download {name} as {kind}").click()
    return download.value.path().read_text()


def test_a_reader_finds_a_series_compares_two_detectors_and_downloads(page, tmp_path):
    assert "no label column" in page.inner_text("#failures")
    assert not page.locator("img").count()
    page.fill("#search", "onerror")
    assert page.inner_text("#found") == "4 of 9 series"
    page.get_by_role("button", name=f"{HOSTILE}2.csv").click()
    assert page.inner_text("#trace-title") == f"{HOSTILE}2.csv"
    assert page.locator("#trace .annotation").count() == 4
    assert HOSTILE in page.text_content("#scatter .legend")
    drag_over_the_trace(page, 300, 500)
    page.wait_for_function("byId('trace').layout.xaxis.range[1] < 400")

    page.select_option("#first", "Toy+NCL")
    page.select_option("#second", "Toy")
    shown = pd.read_csv(io.StringIO(downloaded(page, "pair", "CSV")))
    expected = tab_ncl.compare("out", ["Toy+NCL", "Toy"]).query("detector == 'Toy'")
    assert shown["Dataset"].tolist() == ["all", HOSTILE, "'=calm_&", "own"]
    assert shown["Gain"].tolist() == pytest.approx(expected["lead_of_first"].tolist(), abs=1e-4)
    assert shown["p, these series"].tolist() == expected["p"].round(4).tolist()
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


def test_zooming_fits_each_panel_and_a_double_click_shows_the_whole_series(short_and_long, visit):
    page = visit()
    page.get_by_role("button", name="b.csv").click()
    assert page.evaluate("byId('trace').layout.yaxis2.range[1]") > 900
    drag_over_the_trace(page, 600, 700)
    page.wait_for_function("byId('trace').layout.yaxis2.range[1] < 3")
    assert page.evaluate("new Set(byId('trace').data[2].y.slice(2000, 3000)).size") > 50
    page.wait_for_timeout(400)  # or Plotly takes the drag for the first of the clicks
    page.locator("#trace").dblclick(position={"x": 400, "y": 100}, delay=50)
    page.wait_for_function("byId('trace').layout.xaxis.range.join() == '0,5000'")
    page.wait_for_function("byId('trace').layout.yaxis2.range[1] > 900")
    page.locator("#trace").press("+")
    page.locator("#trace").press("ArrowRight")
    assert page.evaluate("byId('trace').layout.xaxis.range") == [1875, 4375]
    assert all(text in downloaded(page, "trace", "SVG") for text in ("b.csv", "training part", "labelled anomaly"))

    page.locator("#series th button").nth(0).click()
    page.locator("#chosen input").nth(3).check()
    assert page.locator("#series tbody td").first.inner_text() == "b.csv"


def test_a_phone_in_the_dark_scrolls_over_charts(short_and_long, visit):
    page = visit(viewport={"width": 380, "height": 700}, is_mobile=True, has_touch=True, color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
    assert page.evaluate("byId('trace')._fullLayout.paper_bgcolor") == "#14181f"
    page.evaluate("byId('trace').scrollIntoView()")
    before, touch = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for kind, y in [("touchStart", 350), *(("touchMove", y) for y in range(330, 100, -20))]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 100 + y // 3, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"scrollY > {before + 100}")
    assert page.evaluate("byId('trace').layout.xaxis.range") == [0, 600]


def test_the_committed_rows_show_every_gain_once_and_keep_their_headings(cli, visit):
    assert cli("report", ROOT / "leaderboards/tab").returncode == 0
    page = visit(viewport={"width": 380, "height": 700})
    for table in ("training", "ncl-2"):
        assert all(f"{name}+NCL" in page.inner_text(f"#{table}") for name in ("Chronos", "TTM", "TSPulse", "TimesFM"))
    assert "p < 0.0001" in page.inner_text("body")
    assert not page.locator("#series td button").count()

    names = {"Gain": "gain", "95% from": "ci_low", "to": "ci_high", "Wins": "wins", "Losses": "losses"}
    names |= {"p, these series": "p", "p, new datasets": "p_datasets"}
    gains = pd.read_csv(ROOT / "leaderboards/tab/gains.csv").query("detector == 'TTM+NCL' and against == 'TTM'")
    page.select_option("#first", "TTM+NCL")
    page.select_option("#second", "TTM")
    shown = pd.read_csv(io.StringIO(downloaded(page, "pair", "CSV")))
    np.testing.assert_allclose(shown[list(names)], gains[list(names.values())], atol=5.1e-5)

    region = page.locator(".scroll:has(#leaderboard)")
    region.evaluate("part => part.scrollTo(200, 300)")
    assert region.evaluate("part => part.scrollLeft > 0 && part.scrollTop > 0")
    frame, heading, name = (x.bounding_box() for x in (region, region.locator("th").last, region.locator("td").first))
    assert heading["y"] == pytest.approx(frame["y"], abs=1)
    assert name["x"] == pytest.approx(frame["x"], abs=1)


def test_the_report_says_of_ncl_what_the_docs_say(cli, visit):
    cli("report", ROOT / "leaderboards/tab")
    page = visit()
    assert "355 series" in page.inner_text("#ncl-verdict-1")
    assert "helps 0" in page.inner_text("#ncl-verdict-1")
    assert "MSL, NAB" in page.inner_text("#ncl-verdict-2")
    assert page.locator("#ncl-2 tbody tr").count() == 5
    assert "Gain if untrained" in page.inner_text("#ncl")
    assert "p (Holm, this table)" in page.inner_text("#ncl")
    assert "UCR\tharms" in page.inner_text("#ncl-datasets")
    assert re.search(r"On UCR, it harms \w+ \(1 of 3\)", page.inner_text("#ncl-findings"))
    assert "On NAB, it helps Chronos" in page.inner_text("#ncl-findings")
    cli("report", ROOT / "leaderboards/tsb-ad-u")
    assert "on new datasets" in visit().locator("#leads li", has_text="SHADE").inner_text()


def test_other_peoples_adapters_get_a_verdict(tsb_run, cli, visit, monkeypatch):
    monkeypatch.setitem(adapters(), "Mine", Adapter(name="Mine", readout="tab_ncl.adapters.controls:Halfway"))
    tsb_run("--detector", "Toy", "Toy+Mine", "--out", "first-try")
    cli("report", "first-try")
    page = visit()
    assert "Toy+Mine" in page.inner_text("#adapter-1")
    assert "first-try: 5 series of synthetic" in page.inner_text("#about")


def test_figures_download_after_a_resize_and_print_whole(page):
    page.set_viewport_size({"width": 1200, "height": 800})
    page.wait_for_function(
        "byId('ranks').querySelector('svg').getAttribute('width') > 1100 && !byId('ranks').layout.height"
    )
    assert downloaded(page, "ranks", "SVG").startswith("<svg")
    page.evaluate("dispatchEvent(new Event('beforeprint')); document.body.style.width = '600px'")
    page.emulate_media(media="print")
    right = "(part) => part.getBoundingClientRect().right"
    assert page.locator("#ranks .xtick").last.evaluate(right) <= page.locator("body").evaluate(right) + 1


def test_a_long_table_counts_its_rows_and_sorts_to_the_top(cli, visit):
    cli("report", ROOT / "leaderboards/tab", "--detector", "Last-1", "Var-10", "Memory")
    page = visit()
    assert page.inner_text("#series-count") == "355 rows"
    region = page.locator(".scroll:has(#series)")
    region.evaluate("part => part.scrollTo(0, 2000)")
    page.locator("#series th button").nth(2).click()
    assert region.evaluate("part => part.scrollTop") == 0


def test_the_selectors_and_the_table_agree_after_back(page):
    page.select_option("#first", "Last-1")
    page.select_option("#second", "Toy+NCL")
    page.goto("about:blank")
    page.go_back()
    assert page.locator("#pair th").all_inner_texts()[2:4] == [page.input_value(x) for x in ("#first", "#second")]


def test_a_point_of_the_scatter_opens_its_own_two_detectors(short_and_long, visit):
    page = visit()
    page.select_option("#first", "Random")
    page.select_option("#second", "Var-10")
    page.locator("#scatter .scatterlayer .point").first.click(force=True)
    page.wait_for_function("chosen().length == 2")
    assert sorted(page.locator("#trace .annotation").all_text_contents()) == ["Random", "Var-10", "channel 0"]


LONG = "A-detector-with-a-very-long-name[features=encoder.2,horizon=64,learning_rate=0.001]"


@pytest.fixture
def long_names(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_results(Path("results.csv"), results({(f"{LONG}{n}", 0): [0.01 * n, 0.2, 0.3, 0.4] for n in range(60)}))
    assert cli("report", "results.csv").returncode == 0


def test_a_long_name_leaves_the_scatters_titles_whole_on_a_phone(long_names, visit):
    page = visit(viewport={"width": 390, "height": 800})
    frame = page.locator("#scatter").bounding_box()
    for title in (page.locator(f"#scatter .{axis}title").bounding_box() for axis in "xy"):
        assert frame["x"] <= title["x"] <= frame["x"] + frame["width"] - title["width"]
        assert frame["y"] <= title["y"] <= frame["y"] + frame["height"] - title["height"]


def test_turning_a_phone_upright_leaves_room_for_the_dots(long_names, visit):
    page = visit(viewport={"width": 844, "height": 390})
    page.set_viewport_size({"width": 390, "height": 844})
    page.wait_for_function("byId('accuracy')._fullLayout.width < 390 && byId('accuracy')._fullLayout._size.w > 150")


def test_opening_a_trace_keeps_its_name_in_view(short_and_long, visit):
    page = visit(viewport={"width": 390, "height": 500})
    page.get_by_role("button", name="b.csv").click()
    assert -1 <= page.locator("#trace-title").bounding_box()["y"] < 100


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_in_print_a_tables_headings_repeat_and_a_heading_stays_with_its_figure(long_names, visit):
    visit().pdf(path="report.pdf", prefer_css_page_size=True)
    pages = subprocess.check_output(["pdftotext", "-layout", "report.pdf", "-"], text=True).split("\f")
    assert sum("Series scored" in page for page in pages) >= 2
    assert not any(page.strip().endswith(("Critical difference", "Accuracy against time")) for page in pages)
    (with_the_scatter,) = (page for page in pages if "Each point is a series" in page)
    assert "VUS-PR of" in with_the_scatter
