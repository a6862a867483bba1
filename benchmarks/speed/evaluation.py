"""How long it takes to add a metric to stored scores, and how the report grows with the number of detectors.

python -m benchmarks.speed.evaluation --tab TAB_FOLDER
"""

import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.pages import ROOT
from tab_ncl.benchmark.report.page import write_report
from tab_ncl.benchmark.results.merging import read_results
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results


def seconds_of_tsb_run(*words: object) -> float:
    started = perf_counter()
    subprocess.run([Path(sys.executable).with_name("tsb-run"), *map(str, words)], check=True, capture_output=True)
    return perf_counter() - started


def seconds_of_report(detectors: int, folder: Path) -> float:
    """Time the report of that many detectors with random figures on the series of TAB, without Python's start."""
    rows = read_results([ROOT / "leaderboards/tab/results/Memory.csv"])
    random = np.random.default_rng(0)
    copies = []
    for number in range(detectors):
        figures = random.random(len(rows))
        copies.append(rows.assign(detector=f"D{number}", **{"VUS-PR": figures, "VUS-PR-untied": figures}))
    started = perf_counter()
    write_report(Ranking.of(Results(pd.concat(copies, ignore_index=True))), ["generated"], None, folder / "report.html")
    return perf_counter() - started


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--tab", type=Path, required=True, help="the folder with DETECT_META.csv")
    data = parser.parse_args().tab
    with TemporaryDirectory() as folder:
        flags = ("--suite", "tab", "--data", data, "--out", f"{folder}/run", "--jobs", 2)
        scoring = seconds_of_tsb_run(*flags, "--detector", "Memory")
        adding = seconds_of_tsb_run(*flags, "--metric", "Affiliation-F")
        print(f"Memory on TAB: {scoring:.0f} s; adding Affiliation-F to its scores: {adding:.0f} s")
        seconds_of_report(2, Path(folder))  # which imports what the others need
        few, many = (seconds_of_report(count, Path(folder)) for count in (10, 100))
        print(f"report: {few:.1f} s for 10 detectors, and {many:.1f} s for 100: {many / few:.1f} times")


if __name__ == "__main__":
    main()
