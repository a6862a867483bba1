"""`tab-ncl`."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tab_ncl.cli.output import exit_code
from tab_ncl.cli.run import add_backbone_arguments
from tab_ncl.objects import follow

_RESULTS = "run folders, leaderboard folders or results files, all of one suite"


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="tab-ncl", description="Everything but running a benchmark, which `tsb-run` does.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(handler=f"tab_ncl.cli.{handler}")
        return subparser

    add = command("list", "listing:show", "Show the backbones and detectors, or one detector's settings.").add_argument
    add("name", nargs="?", metavar="DETECTOR")

    add = command("fetch", "upkeep:fetch", "Download a suite's data, for tsb-run to find.").add_argument
    add("suite", metavar="SUITE")
    add("--url", help="another address of the archive, or a zip file on disk")
    add("--data", type=Path, metavar="DIR", help="unpack here, and not where tsb-run looks by default")

    detect = command("detect", "detect:detect", "Find anomalies in a CSV or Parquet file of your own.")
    _add_detect_arguments(detect.add_argument)
    add_backbone_arguments(detect)

    add = command(
        "leaderboard", "boards:leaderboard", "Build the tables from result rows, merging shards."
    ).add_argument
    add("sources", nargs="*", type=Path, metavar="DIR", help=f"{_RESULTS} (default: each of leaderboards/*)")
    add("--out", type=Path, metavar="DIR", help="where merged rows and tables go (default: a lone source itself)")
    add("--by-detector", action="store_true", help="write results/DETECTOR.csv, and not results.csv")
    add("--check", action="store_true", help="write nothing, and fail if a table differs from the rows")

    add = command("report", "boards:report", "Write one self-contained HTML page.").add_argument
    add("sources", nargs="+", type=Path, metavar="DIR", help=_RESULTS)
    add("--data", type=Path, metavar="DIR", help="the suite's data, for the score traces")
    add("--out", type=Path, default=Path("report.html"), metavar="FILE", help="default: report.html")

    add = command("export", "boards:export", "Write the files of a TSB-AD submission.").add_argument
    add("sources", nargs="+", type=Path, metavar="DIR", help=_RESULTS)
    add("--detector", metavar="NAME", help="default: each one in the results")
    add("--seed", type=int, default=0, help="default: 0")
    add("--out", type=Path, default=Path("submission"), metavar="DIR", help="default: submission")

    add = command("cache", "upkeep:cache", "Show the feature cache, or clear it.").add_argument
    add("action", nargs="?", choices=("show", "clear"), default="show")
    add("--cache-dir", type=Path, metavar="DIR")

    add = command("check-backbone", "upkeep:check", "Test a backbone against the contract.").add_argument
    add("name", metavar="NAME")
    add("--set", dest="settings", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="as checkpoint=DIR")
    add("--device", default="cpu", metavar="D")
    return parser


def _add_detect_arguments(add: Callable[..., Any]) -> None:
    add("file", type=Path, metavar="FILE")
    add(
        "--train-size", type=float, metavar="N", help="rows at the start that are normal, or a fraction (default: 0.25)"
    )
    add("--train", type=Path, metavar="FILE", help="a separate file of normal data")
    add("--detector", metavar="NAME", help="default: Chronos+NCL-Memory; Memory needs no download")
    add("--seed", type=int)
    add("--out", type=Path, metavar="CSV", help="a score and a flag for each row")
    add("--plot", type=Path, metavar="IMAGE", help="a picture of the series, scores and flags: .png, .svg or .pdf")
    add("--top", type=int, default=5, metavar="N", help="intervals to print (default: 5)")
    add("--threshold", type=float, help="flag scores above this (default: set on the training part)")
    add("--save", type=Path, metavar="FILE", help="save the fitted detector")
    add("--load", type=Path, metavar="FILE", help="use a saved detector, and fit nothing")
    add("--delimiter", metavar="CHAR", help="such as , or ; or tab")
    add("--decimal", choices=(".", ","), metavar="CHAR", help=". or ,")
    add("--header", action=BooleanOptionalAction, help="whether the first row of the table holds names")
    add("--time-column", metavar="NAME", help="a name, a number from 1, or none")
    add("--label-column", metavar="NAME", help="a name, a number from 1, or none")
    add("--channels", nargs="+", action="extend", default=[], metavar="NAME", help="score only these columns")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    return exit_code(lambda: follow(arguments.handler)(arguments))
