"""The pages' commands run as they are written, and their links lead somewhere."""

import os
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from tab_ncl.cli import main
from tab_ncl.cli import tsb_run as tsb_run_command
from tests.helpers import ROOT, executable, wave

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
PARSERS = {"tab-ncl": main._parser, "tsb-run": tsb_run_command._parser}
NEEDS_MORE = re.compile(
    r"tsb-ad|\btab\b|Mine|Centred|Delay|detect -|ucr-archive"
)  # real data, a plugin, or a live pipe


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in re.split(r"\n|&&|\|", block.replace("\\\n", "")))
    return [words for line in lines if (words := shlex.split(line, comments=True)) and words[0] in PARSERS]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_runs_if_it_needs_no_download(page, cli, tsb_run, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    frame = pd.DataFrame({"time": pd.date_range("2025", periods=900, freq="h"), "value": wave(900)})
    for name, rows in {"my-series": frame, "sales": frame[:744], "monday": frame[744:]}.items():
        rows.to_csv(f"{name}.csv", index=False)
    for program, *words in commands(page):
        PARSERS[program]().parse_args(words)
        if not NEEDS_MORE.search(" ".join(words)):
            quick = ["--set", "horizon=64"] * (program == "tsb-run" and "Chronos+NCL" in words)
            done = {"tab-ncl": cli, "tsb-run": tsb_run}[program](*words, *quick)
            assert done.returncode == 0, (words, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (path, anchor)


@pytest.mark.parametrize(("name", "shown"), [("benchmarking", "Chronos+NCL  0.16"), ("own-data", "in 3 event(s)")])
def test_a_tutorial_runs_and_shows_what_its_page_does(name, shown, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PATH", str(Path(executable("tsb-run")).parent), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "170")
    monkeypatch.setenv("TERM", "dumb")
    notebook = nbformat.read(ROOT / f"docs/tutorials/{name}.ipynb", as_version=4)

    def printed():
        return "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))

    assert shown in printed()
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert shown in printed()
    assert "Error" not in printed()  # a command that fails does not stop a notebook
