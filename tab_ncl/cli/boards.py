"""`tab-ncl submit`, `verify`, `regenerate`, `costs` and `publish`."""

import secrets
import shlex
import time
from argparse import Namespace

import tab_ncl
from tab_ncl.benchmark.boards import verifying
from tab_ncl.benchmark.boards.opening import boards_here, open_board
from tab_ncl.benchmark.boards.regenerating import regeneration
from tab_ncl.benchmark.boards.timing import write_costs
from tab_ncl.benchmark.results.costs import TIMES
from tab_ncl.benchmark.results.display import one_label
from tab_ncl.benchmark.results.tables import write_tables
from tab_ncl.cli.arguments import given
from tab_ncl.cli.output import note, show_frame
from tab_ncl.cli.progress import OUT_OF_TIME, Printer
from tab_ncl.errors import TabNclError


def submit(arguments: Namespace) -> None:
    flags = given(arguments)
    print(*tab_ncl.submit(flags.pop("sources"), **flags), sep="\n")
    note(f"The tables in {arguments.to} are updated too. Commit that folder, and open a pull request.")


def verify(arguments: Namespace) -> int:
    """Rerun a sample of each named entry, update its board's tables, and return 1 if any entry does not hold."""
    if bool(arguments.detectors) == bool(arguments.since):
        raise TabNclError("Name the entries to check with either --detector or --since.")
    seed = secrets.randbelow(2**32) if arguments.seed is None else arguments.seed
    count = verifying.SAMPLE_SERIES if arguments.sample is None else arguments.sample
    if count < 1 or seed < 0:
        raise TabNclError("--sample is 1 or more, and --seed is 0 or more.")
    verdicts = []
    for folder in arguments.boards or boards_here():
        board = open_board(folder)
        if arguments.since:
            names = verifying.changed_since(folder, board, arguments.since)
        else:
            names = [one_label(name, board.detectors) for name in arguments.detectors]
        for name in names:
            verdicts.append(verifying.verify(folder, board, name, arguments.data, seed, count))
            print(f"{folder}: {verdicts[-1].sentence}")
        if names:
            write_tables(board, folder)
    note(f"Checked {len(verdicts)} entry(s), with seed {seed}.")
    return 0 if all(verdict.passed for verdict in verdicts) else 1


def regenerate(arguments: Namespace) -> int:
    """Run a board's detectors again. Return 1 if a result failed, and `OUT_OF_TIME` if the time limit stopped it."""
    board = open_board(arguments.board)
    started = time.monotonic()
    failures = 0
    for options in regeneration(board, arguments.board, arguments.detectors or (), arguments.data):
        if arguments.time_limit is not None:
            minutes_used = (time.monotonic() - started) / 60
            options["time_limit"] = max(arguments.time_limit - minutes_used, 0)
        with Printer(brief=True) as printer:
            tab_ncl.run(**options, out=arguments.out, shard=arguments.shard, jobs=arguments.jobs, listener=printer)
        failures += printer.failures
        if printer.jobs_left:
            note("The time limit is up. Running the same command again goes on.")
            return OUT_OF_TIME
    merge = shlex.join(["tab-ncl", "leaderboard", str(arguments.out), "--out", str(arguments.board)])
    note(f"{failures} result(s) failed. To update the board, with the folders of any other shards: {merge}")
    return 1 if failures else 0


def costs(arguments: Namespace) -> None:
    board = open_board(arguments.board)
    with Printer(brief=True) as printer:
        table = write_costs(board, arguments.board, arguments.data, printer)
    write_tables(board, arguments.board)
    show_frame(table[["detector", *TIMES]])


def publish(arguments: Namespace) -> None:
    from tab_ncl.benchmark.report.page import write_site

    print(write_site(arguments.boards or boards_here(), arguments.out))
