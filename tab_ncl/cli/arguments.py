"""Flags that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from importlib.metadata import version
from typing import Any

MANY: dict[str, Any] = {"nargs": "+", "action": "extend"}
"""A flag that takes several values, and may be repeated."""
SWITCH: dict[str, Any] = {"action": "store_true", "default": None}
"""A flag without a value. It is None when absent, so that it does not overrule a run file."""


def add_detector_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--set", dest="settings", **MANY, metavar="KEY=VALUE", help="change a setting; `tab-ncl list NAME` shows them")
    add("--device", metavar="D", help="auto (default: CUDA, or else the CPU), cpu, cuda, cuda:1 or mps")
    add("--precision", metavar="P", help="auto (default: bfloat16 where faster), float32 or bfloat16")
    add("--debug", **SWITCH, help="run in this process and raise the first crash, so that breakpoint() and pdb work")


def add_reading_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading your own files").add_argument
    add("--delimiter", metavar="CHAR", help="such as , or ; or tab")
    add("--decimal", choices=(".", ","), metavar="CHAR", help=". or ,")
    add("--date-order", choices=("dmy", "mdy"), help="whether 06/05/2024 has its day or its month first")
    add("--time-format", metavar="FORMAT", help="how times are written, such as %%d.%%m.%%Y %%Hh%%M")
    add("--timezone", metavar="NAME", help="the local clock for times in UTC, such as Europe/Berlin")
    add("--encoding", metavar="NAME", help="for text that is not UTF-8, UTF-16 or Windows-1252")
    add("--header", action=BooleanOptionalAction, help="whether the first row of the table holds names")
    add("--time-column", metavar="NAME", help="a name, a number from 1, or none")
    add("--label-column", metavar="NAME", help="a name, a number from 1, or none")
    add("--channels", **MANY, metavar="NAME", help="score only these columns, as they are written")


def add_series_flags(parser: ArgumentParser, default_suite: str = "demo") -> None:
    add = parser.add_argument
    add("--suite", help=f"one that `tab-ncl list` shows, such as tab, or a folder (default: {default_suite})")
    add("--data", metavar="DIR", help="the folder with DETECT_META.csv or TSB-AD-U/ (default: what `fetch` stored)")
    add("--dataset", dest="datasets", **MANY, metavar="NAME", help="only these datasets")
    add("--series", **MANY, metavar="GLOB", help="only the series whose file name matches")
    add("--file-list", metavar="CSV", help="only the series in its file_name column")
    add("--train-size", metavar="N", help="for a folder: training rows, or a fraction of them (default: 0.25)")
    add("--out", metavar="DIR", help="default: results/SUITE; what it already holds is not run again")
    add("--metric", dest="metrics", **MANY, metavar="NAME", help="further metrics, which stored scores get too")
    add("--reference-metrics", **SWITCH, help="use TSB-AD's own, slow get_metrics")
    add_reading_flags(parser)


def add_execution_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--seeds", metavar="N", help="seeds for random detectors (default: 3)")
    add_detector_flags(parser)
    add("--jobs", metavar="N", help="worker processes (default: one a core, or one a GPU for detectors on CUDA)")
    add("--timeout", metavar="MINUTES", help="fail a detector that takes longer than this on one series")
    cache = parser.add_mutually_exclusive_group()
    cache.add_argument(
        "--cache-dir", metavar="DIR", help="where features are cached; `tab-ncl cache` shows the default"
    )
    cache.add_argument("--no-cache", **SWITCH, help="neither read nor write features")
    add("--cache-gb", metavar="GB", help="the cache's budget (default: 10)")
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster")
    add("--ray-gpus", metavar="SHARE", help="the share of a GPU that each Ray job takes (default: 0)")
    add("--force", **SWITCH, help="compute again even what is stored or cached")


def given(arguments: Namespace) -> dict[str, Any]:
    """Return the flags that the user gave, as keywords for the Python API."""
    from tab_ncl.settings import parse_assignments

    flags = {name: value for name, value in vars(arguments).items() if value is not None and name != "handler"}
    for name in ("settings", "grid"):
        if name in flags:
            flags[name] = parse_assignments(flags[name])
    return flags


def add_version_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"tab-ncl {version('tab-ncl')}")
