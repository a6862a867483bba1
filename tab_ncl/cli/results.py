"""`tab-ncl leaderboard`, `report` and `export`."""

from argparse import Namespace
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from tab_ncl.benchmark.boards.opening import boards_here
from tab_ncl.benchmark.boards.stale import find_stale
from tab_ncl.benchmark.results.display import only_detectors
from tab_ncl.benchmark.results.location import RunNotes, score_folders
from tab_ncl.benchmark.results.merging import is_board, read_results, upsert
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.tables import differing_tables, write_rows, write_tables
from tab_ncl.benchmark.runs.parts import joined_results
from tab_ncl.cli.output import note
from tab_ncl.cli.progress import show_ranking
from tab_ncl.errors import TabNclError


def leaderboard(arguments: Namespace) -> int:
    """Build or check the tables of the given folders, or of every board if none is given."""
    if arguments.sources:
        return _leaderboard_of(arguments.sources, arguments.out, arguments)
    if arguments.out:
        raise TabNclError("Name the folders that hold the results, as in `tab-ncl leaderboard results/demo`.")
    return max([_leaderboard_of([board], None, arguments) for board in boards_here()])


def _leaderboard_of(sources: list[Path], out: Path | None, arguments: Namespace) -> int:
    """Merge the sources' rows into `out`, if it is given, and build or check their tables. Return the exit code."""
    if out is None and (len(sources) > 1 or sources[0].is_file()):
        raise TabNclError("Give --out, the folder for the merged rows and their tables.")
    folder = out or sources[0]
    rows = read_results(sources, [outcome.record.row() for outcome in joined_results(sources)])
    if out:
        rows = upsert(rows, out)
    if arguments.check or arguments.stale:
        return _check(Results(rows, [folder]), folder, arguments)
    if out:
        write_rows(rows, out, arguments.by_detector or is_board(out))
        _remember_runs(sources, out)
    results = Results(rows, [folder])
    write_tables(results, folder, arguments.rank_by)
    show_ranking(Ranking.of(results, arguments.rank_by))
    note(f"Tables are in {folder}.")
    return 0


def _remember_runs(sources: list[Path], out: Path) -> None:
    """Note in a merged folder where its scores are, for `audit` and `report`. A board is shared, and has no paths."""
    if is_board(out):
        return
    runs = [folder.resolve() for folder in score_folders([out, *sources]) if (folder / "records").is_dir()]
    merged_from = [str(folder) for folder in dict.fromkeys(runs) if folder != out.resolve()]
    replace(RunNotes.read(out), merged_from=merged_from).write(out)


def _check(results: Results, folder: Path, arguments: Namespace) -> int:
    """Print what is out of date in a folder's rows or tables, and return 1 if anything is."""
    problems = [f"{name} is stale: {reason}." for name, reason in results.superseded.items()]
    commands: list[str] = []
    if arguments.stale or problems:
        staleness = find_stale(results, folder, arguments.data)
        problems = staleness.problems
        commands = staleness.commands
        for sentence in staleness.notes:
            note(f"{folder}: {sentence}")
    if arguments.check:
        differing = differing_tables(results, folder, arguments.rank_by)
        if differing:
            problems.append(f"{', '.join(differing)} differ(s) from the rows.")
    for sentence in problems or ["up to date."]:
        print(f"{folder}: {sentence}")
    if commands:
        note("These commands run just those rows again.")
        print(*commands, sep="\n")
    return 1 if problems else 0


def report(arguments: Namespace) -> None:
    from tab_ncl.benchmark.report.page import write_report

    results = Results.read(arguments.sources)
    if arguments.detectors:
        results = only_detectors(results, arguments.detectors)
    names = [source.resolve().name for source in arguments.sources]
    for reason in write_report(Ranking.of(results, arguments.rank_by), names, arguments.data, arguments.out):
        note(reason)
    print(arguments.out)


def export(arguments: Namespace) -> None:
    from tab_ncl.benchmark.results import submission

    by_suite = defaultdict(list)  # one submission holds both of TSB-AD's lists
    for source in arguments.sources:
        by_suite[read_results([source])["suite"].iloc[0]].append(source)
    for sources in by_suite.values():
        results = Results.read(sources)
        names = arguments.names or ()
        print(*submission.export(results, arguments.detector, arguments.seed, arguments.out, names), sep="\n")
    note(f"To put it into a clone of TSB-AD: python {arguments.out / 'apply.py'} CLONE")
