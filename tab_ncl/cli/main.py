"""`tab-ncl`: the list of its commands."""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tab_ncl.cli import flags
from tab_ncl.cli.arguments import add_version_flag
from tab_ncl.cli.output import exit_code
from tab_ncl.factories import imported


class Command(NamedTuple):
    """One command of `tab-ncl`.

    Attributes:
        name: What the user types.
        handler: The function that runs it, as `module:function` in this package. It is imported only when it runs.
        add_arguments: Adds the command's arguments to its parser.
        summary: Its line in `tab-ncl --help`.
    """

    name: str
    handler: str
    add_arguments: Callable[[ArgumentParser], None]
    summary: str


COMMANDS = (
    Command("list", "listing:show", flags.for_list, "Show the backbones and detectors, or one detector's settings."),
    Command("fetch", "maintenance:fetch", flags.for_fetch, "Download a suite's data, for tsb-run to find."),
    Command("detect", "detect:detect", flags.for_detect, "Find anomalies in a file of your own."),
    Command(
        "evaluate", "research:evaluate", flags.for_evaluate, "Turn scores that were made elsewhere into result rows."
    ),
    Command("compare", "research:compare", flags.for_compare, "Test one detector against others, ours or published."),
    Command("audit", "research:audit", flags.for_audit, "Ask what a reviewer would about one detector of a run."),
    Command("plot", "research:plot", flags.for_plot, "Draw a paper's figure, on the series that the detectors share."),
    Command("tune", "research:tune", flags.for_tune, "Search a detector's settings on a Tuning list."),
    Command(
        "leaderboard",
        "results:leaderboard",
        flags.for_leaderboard,
        "Build the tables from result rows, merging shards.",
    ),
    Command("report", "results:report", flags.for_report, "Write one self-contained HTML page."),
    Command("export", "results:export", flags.for_export, "Write the files of a TSB-AD submission."),
    Command("submit", "boards:submit", flags.for_submit, "Check an entry, and put it on a board for a pull request."),
    Command("verify", "boards:verify", flags.for_verify, "Install entries, and rerun a sample of their series."),
    Command("regenerate", "boards:regenerate", flags.for_regenerate, "Run a board's detectors again as they were run."),
    Command("costs", "boards:costs", flags.for_costs, "Time a board's detectors in one run, on a fixed sample."),
    Command("publish", "boards:publish", flags.for_publish, "Write a site with the report of each board."),
    Command("cache", "maintenance:cache", flags.for_cache, "Show the feature cache, or clear it."),
    Command(
        "check-backbone", "maintenance:check_backbone", flags.for_checks, "Test your backbone against the contract."
    ),
    Command("check-adapter", "maintenance:check_adapter", flags.for_checks, "Test your adapter against the contract."),
)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="tab-ncl", description="Everything but running a benchmark, which `tsb-run` does.")
    add_version_flag(parser)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        subparser = subparsers.add_parser(command.name, help=command.summary, description=command.summary)
        subparser.set_defaults(handler=f"tab_ncl.cli.{command.handler}")
        command.add_arguments(subparser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return the exit code."""
    arguments = _parser().parse_args(argv)
    return exit_code(lambda: imported(arguments.handler)(arguments), getattr(arguments, "debug", None))
