"""The arguments of each command of `tab-ncl`. `main.py` lists the commands."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from tab_ncl.cli.arguments import (
    MANY,
    SWITCH,
    add_detector_flags,
    add_execution_flags,
    add_reading_flags,
    add_series_flags,
)

_RESULTS = "run folders, leaderboard folders or results files, all of one suite"
_NAMES: dict[str, Any] = MANY | {
    "dest": "names",
    "metavar": "DETECTOR=NAME",
    "help": "a display name, as in Chronos+NCL=Ours",
}
_RANK_BY: dict[str, Any] = {"metavar": "METRIC", "help": "default: the one that the suite's protocol ranks by"}
_BOARD: dict[str, Any] = {"type": Path, "metavar": "BOARD", "help": "a board's folder, such as leaderboards/tab"}
_BOARDS: dict[str, Any] = _BOARD | {"nargs": "*", "help": "default: each of leaderboards/*"}
_DATA: dict[str, Any] = {"type": Path, "metavar": "DIR", "help": "the suite's data (default: what `fetch` stored)"}


def for_list(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="DETECTOR")


def for_fetch(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", metavar="SUITE")
    add("--url", help="another address of the archive, or a zip file on disk")
    add("--data", type=Path, metavar="DIR", help="unpack here, and not where tsb-run looks by default")


def for_detect(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="FILE", help="a table, or - to feed a loaded detector from standard input")
    add("--train-size", type=float, metavar="N", help="rows at the start that are normal, or a fraction of them")
    add("--train", metavar="FILE", help="a file of normal data; without either, the whole file is its own reference")
    add("--detector", metavar="NAME", help="default: Ensemble-Alarms, which downloads nothing")
    add("--seed", type=int)
    add(
        "--false-alarms", metavar="RATE", help="events in normal data: 0.001 a row, 1/5000 or 2/week (default: by step)"
    )
    add("--holidays", action="append", metavar="COUNTRY|FILE", help="DE, US-CA, or a file of dates; several add up")
    add("--only", choices=("rise", "drop"), help="flag values only in that direction")
    add("--min-change", metavar="SHARE", help="flag values only this far from the expected one, such as 20%%")
    add("--min-size", type=float, metavar="X", help="flag values only this far from it, in the data's own units")
    add("--ignore", metavar="FILE", help="spans that raise nothing and teach nothing, such as an edited --events")
    add("--until", metavar="TIME", help="rows are due up to then, or `now`; a period that is not over raises no drop")
    add("--relearn", action=BooleanOptionalAction, help="whether a lasting change becomes the new normal")
    add("--fail-on-event", action="store_true", help="exit with 1 if there is an event")
    add("--threshold", type=float, help="flag exactly the scores above this")
    add("--id-column", metavar="NAME", help="score each series of a long file by itself")
    add("--resample", nargs="?", const="auto", metavar="STEP", help="even the steps first, to 5min or the usual step")
    add("--out", metavar="CSV", help="each row's score, flag, expected value and band")
    add("--events", metavar="CSV", help="each event's times, kind and channels, and what was observed and expected")
    add("--plot", metavar="IMAGE", help="a picture of the series, scores and flags: .png, .svg or .pdf")
    add("--top", type=int, default=5, metavar="N", help="events to print (default: 5)")
    add("--save", metavar="FILE", help="save each series' detector, with its history up to the last row")
    add("--load", metavar="FILE", help="use a saved detector, and fit nothing")
    add_detector_flags(parser)
    add_reading_flags(parser)


def for_evaluate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("scores", type=Path, metavar="DIR", help="with a SERIES.npy or SERIES.csv for each series")
    add("--name", required=True, help="what to call the detector")
    add("--seed", type=int, help="the seed that made these scores (default: 0)")
    add("--add", **SWITCH, help="add to an earlier import of that name, and do not replace it")
    add_series_flags(parser)


def for_compare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="*", type=Path, metavar="DIR", help=_RESULTS)
    add("--detector", dest="detectors", **MANY, metavar="NAME", help="the first is tested against each other one")
    add("--suite", help="without DIR: the suite whose committed and published figures to compare")
    add("--metric", help="default: the suite's headline; with --wide, several with commas between")
    add("--wide", action="store_true", help="a paper's table: a row a detector, and a column a dataset or metric")
    add("--name", **_NAMES)
    add("--format", choices=("text", "markdown", "latex", "csv"), default="text")
    add("--overall", action="store_true", help="leave out the rows for each dataset")
    add("--smooth", type=int, metavar="ROWS", help="first give every detector's stored scores this moving mean")
    add("--by", metavar="TRAIT", help="in place of datasets: length, training, anomaly-length, or one of TAB's traits")
    add("--data", type=Path, metavar="DIR", help="the suite's data, for --smooth and --by")


def for_audit(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", nargs="+", type=Path, metavar="DIR", help="a run's folder, or its shards' folders")
    add("--detector", required=True, metavar="NAME")
    add("--base", metavar="NAME", help="what it builds on (default: its backbone, or its first rival)")
    add("--data", type=Path, metavar="DIR", help="the suite's data, if it has moved since the run")
    add("--train-size", metavar="N", help="for a folder, as in the run")
    add("--out", type=Path, metavar="FOLDER", help="for the tables and figures (default: DIR/audit)")
    add("--jobs", metavar="N", help="worker processes (default: one a core)")
    add_reading_flags(parser)


def for_plot(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("figure", choices=("critical-difference", "scatter", "variances", "correlation", "sensitivity", "cost"))
    add("sources", nargs="*", type=Path, metavar="DIR", help=_RESULTS)
    add("--detector", dest="detectors", **MANY, metavar="NAME", help="yours, committed or published (default: yours)")
    add("--suite", help="without DIR: the suite whose committed and published figures to draw")
    add("--metric", help="default: the suite's own; for correlation, several with commas between (default: all)")
    add("--name", **_NAMES)
    add("--setting", metavar="NAME", help="for sensitivity, such as shots or noise (default: the one that was swept)")
    add("--out", type=Path, required=True, metavar="FILE", help="a .pdf, .svg or .png")


def for_tune(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--detector", required=True, metavar="NAME")
    add("--grid", **MANY, metavar="KEY=VALUES", help="such as k=8,16,24 or learning_rate=1e-5..1e-2")
    add("--budget", type=int, metavar="N", help="try N candidates drawn at random, not the whole grid")
    add_series_flags(parser, "tsb-ad-u-tuning")
    add_execution_flags(parser)


def for_leaderboard(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="*", type=Path, metavar="DIR", help=f"{_RESULTS} (default: each of leaderboards/*)")
    add("--out", type=Path, metavar="DIR", help="where merged rows and tables go (default: a lone source itself)")
    add("--by-detector", action="store_true", help="write results/DETECTOR.csv, and not results.csv")
    add("--check", action="store_true", help="write nothing, and fail if a table differs from the rows")
    add("--stale", action="store_true", help="write nothing, and fail if today's code or data would not give a row")
    add("--data", type=Path, metavar="DIR", help="for --stale: the suite's data, to check its series too")
    add("--rank-by", **_RANK_BY)


def for_report(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="DIR", help=_RESULTS)
    add("--detector", dest="detectors", **MANY, metavar="NAME", help="only these, on the series that they share")
    add("--data", type=Path, metavar="DIR", help="the suite's data, for the score traces")
    add("--rank-by", **_RANK_BY)
    add("--out", type=Path, default=Path("report.html"), metavar="FILE", help="default: report.html")


def for_export(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="DIR", help=_RESULTS)
    add("--detector", metavar="NAME", help="default: each one in the results")
    add("--name", **_NAMES)
    add("--seed", type=int, default=0, help="default: 0")
    add("--out", type=Path, default=Path("submission"), metavar="DIR", help="default: submission")


def for_submit(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="DIR", help="the run that holds it, or its shards")
    add("--detector", required=True, metavar="NAME")
    add("--to", required=True, **_BOARD)
    add("--authors", metavar="TEXT", help="who made it")
    add("--code", metavar="ADDRESS", help="where its source is")
    add("--paper", metavar="ADDRESS", help="where it is described, if anywhere")
    add("--licence", metavar="NAME", help="of its code")
    add("--install", metavar="REQUIREMENT", help="what pip must install to run it, such as my-detector==1.0")
    add("--tuned-on", metavar="TEXT", help="which series its settings were chosen on")


def for_verify(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("boards", **_BOARDS)
    add("--detector", dest="detectors", **MANY, metavar="NAME", help="the entries to check")
    add("--since", metavar="COMMIT", help="or those that have changed since this commit")
    add("--seed", type=int, help="chooses the sample (default: a random one)")
    add("--sample", type=int, metavar="N", help="the series in the sample (default: 8)")
    add("--data", **_DATA)


def for_regenerate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("board", **_BOARD)
    add("--detector", dest="detectors", **MANY, metavar="NAME", help="default: all that can run here")
    add("--out", type=Path, required=True, metavar="DIR", help="for the run; `leaderboard DIR --out BOARD` merges it")
    add("--shard", metavar="I/N", help="run part I of N")
    add("--time-limit", type=float, metavar="MINUTES", help="then stop, keep what is done, and exit with 3")
    add("--jobs", metavar="N", help="worker processes (default: one a core)")
    add("--data", **_DATA)


def for_costs(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("board", **_BOARD)
    add("--data", **_DATA)


def for_publish(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("boards", **_BOARDS)
    add("--out", type=Path, default=Path("site"), metavar="DIR", help="default: site")


def for_cache(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("show", "clear"), default="show")
    add("--cache-dir", type=Path, metavar="DIR")


def for_checks(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME")
    add("--set", dest="settings", **MANY, default=[], metavar="KEY=VALUE", help="such as checkpoint=DIR")
    add("--device", default="cpu", metavar="D")
    add("--debug", **SWITCH, help="raise a crash as it is, for a debugger")
