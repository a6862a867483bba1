"""`tsb-run`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from tab_ncl.cli.output import exit_code


def add_backbone_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set", dest="settings", nargs="+", action="extend", default=[], metavar="KEY=VALUE",
        help="change a setting; `tab-ncl list NAME` shows them",
    )  # fmt: skip
    parser.add_argument("--device", metavar="D", help="auto (default), cpu, cuda, cuda:1 or mps")
    parser.add_argument("--precision", metavar="P", help="auto (default: bfloat16 where faster), float32 or bfloat16")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="tsb-run", description="Score a benchmark suite and write its leaderboard.")
    add = parser.add_argument
    add("--detector", dest="detectors", nargs="+", action="extend", metavar="NAME", help="such as Chronos+NCL")
    add("--suite", help="demo (default), tab, tsb-ad-u, tsb-ad-m, either with -tuning, or a folder of labelled files")
    add("--data", metavar="DIR", help="the folder with DETECT_META.csv or TSB-AD-U/ (default: what `fetch` stored)")
    add("--dataset", dest="datasets", nargs="+", action="extend", metavar="NAME", help="only these datasets")
    add("--series", metavar="GLOB", help="only the series whose file name matches")
    add("--file-list", metavar="CSV", help="only the series in its file_name column")
    add("--train-size", metavar="N", help="for a folder: training rows, or a fraction of them (default: 0.25)")
    add("--out", metavar="DIR", help="default: results/SUITE; what it already holds is not run again")
    add("--seeds", metavar="N", help="seeds for random detectors (default: 3)")
    add("--config", type=Path, metavar="YAML", help="a run file; flags win over it")
    add_backbone_arguments(parser)
    add("--jobs", metavar="N", help="worker processes (default: one a core)")
    cache = parser.add_mutually_exclusive_group()
    cache.add_argument(
        "--cache-dir", metavar="DIR", help="where features are cached; `tab-ncl cache` shows the default"
    )
    cache.add_argument("--no-cache", action="store_true", default=None, help="neither read nor write features")
    add("--cache-gb", metavar="GB", help="the cache's budget (default: 10)")
    add("--shard", metavar="I/N", help="run part I of N; `tab-ncl leaderboard` merges the parts")
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster")
    add("--ray-gpus", metavar="SHARE", help="the share of a GPU that each Ray job takes (default: 0)")
    add("--reference-metrics", action="store_true", default=None, help="use TSB-AD's own, slow get_metrics")
    add("--dry-run", action="store_true", default=None, help="show the work and estimate its time")
    return parser


def _run(arguments: Namespace) -> int:
    from tab_ncl.cli.running import run
    from tab_ncl.detectors.settings import parse_assignments
    from tab_ncl.runs.options import build_options

    flags = vars(arguments) | {"settings": parse_assignments(arguments.settings)}
    if arguments.cache_dir:
        flags["no_cache"] = False
    return run(build_options({name: value for name, value in flags.items() if name != "config"}, arguments.config))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    return exit_code(lambda: _run(arguments))
