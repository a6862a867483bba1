"""`tsb-run`."""

import atexit
import gc
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import tab_ncl
from tab_ncl.cli.arguments import MANY, SWITCH, add_execution_flags, add_series_flags, add_version_flag, given
from tab_ncl.cli.output import exit_code


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="tsb-run", description="Score a benchmark suite and write its leaderboard.")
    add_version_flag(parser)
    add = parser.add_argument
    add("--detector", dest="detectors", **MANY, metavar="NAME", help="such as Chronos+NCL, or my_file.py:MyDetector")
    add("--config", metavar="YAML", help="a run file; flags win over it")
    add_series_flags(parser)
    add_execution_flags(parser)
    robustness = parser.add_argument_group("robustness; each takes several values, and its rows are never official")
    harder = robustness.add_argument
    harder("--contaminate", **MANY, metavar="SHARE", help="put seeded faults into this share of the training rows")
    harder("--train-share", **MANY, metavar="SHARE", help="train on only the last share of the training part")
    harder("--noise", **MANY, metavar="SIZE", help="add seeded noise of this many training deviations to the series")
    add("--shard", metavar="I/N", help="run part I of N; `tab-ncl leaderboard` merges the parts")
    add("--time-limit", metavar="MINUTES", help="then stop, keep what is done, and exit with 3")
    add("--dry-run", **SWITCH, help="show the work and estimate its time")
    return parser


def _run(arguments: Namespace) -> int:
    from tab_ncl.cli.progress import Printer

    with Printer() as printer:
        table = tab_ncl.run(listener=printer, **given(arguments))
    return printer.conclude(table)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the benchmark that the arguments describe, and return the exit code."""
    arguments = _parser().parse_args(argv)
    atexit.register(gc.freeze)  # or Python searches all of torch for garbage on its way out
    return exit_code(lambda: _run(arguments), arguments.debug)
