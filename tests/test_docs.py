"""The pages' commands run as they are written, and their links lead somewhere."""

import re
import shlex

import pandas as pd
import pytest

from tab_ncl.cli import main
from tab_ncl.cli import tsb_run as tsb_run_command
from tests.helpers import ROOT, wave

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PARSERS = {"tab-ncl": main._parser, "tsb-run": tsb_run_command._parser}
NEEDS_MORE = re.compile(r"tsb-ad|\btab\b|Mine|Centred|detect -|tune")  # real data, a plugin, or a live pipe


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in re.split(r"\n|&&|\|", block.replace("\\\n", "")))
    return [words for line in lines if (words := shlex.split(line, comments=True)) and words[0] in PARSERS]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_runs_if_it_needs_no_download(page, cli, tsb_run, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    frame = pd.DataFrame({"time": pd.date_range("2025", periods=900, freq="h"), "value": wave(900)})
    for name, rows in {"plant": frame, "my-series": frame, "january": frame[:744], "next-rows": frame[744:]}.items():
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
