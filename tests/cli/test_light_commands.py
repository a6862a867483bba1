import os
import re

import pytest

import tab_ncl
from tests.helpers import ROOT, command


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("tsb-run --help", "--detector"),
        ("tab-ncl --help", "check-backbone"),
        ("tab-ncl list", "architecture only"),
        ("tab-ncl list ttm_ncl", "shots"),
        ("tab-ncl leaderboard results/demo", "Last-1"),
    ],
)
def test_they_never_import_torch(arguments, expected, tsb_run):
    tsb_run("--detector", "Last-1")
    result = command(*arguments.split(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONPATH": ""})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert expected in result.stdout
    assert "tab_ncl" in imported
    assert "torch" not in imported


@pytest.mark.parametrize("program", ["tsb-run", "tab-ncl"])
def test_the_version_is_the_changelogs_newest(program):
    headings = re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())
    assert command(program, "--version").stdout == f"tab-ncl {headings[0]}\n"
    assert tab_ncl.__version__ == headings[0]


def test_a_numpy_detector_never_imports_torch(tmp_path):
    detector = f"{ROOT}/docs/examples/my_detector.py:MyDetector"
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONPATH": ""}
    result = command("tsb-run", "--detector", detector, "--jobs", 1, "--out", tmp_path, env=environment)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "tab_ncl.benchmark.runs.scoring" in imported
    assert "torch" not in imported
