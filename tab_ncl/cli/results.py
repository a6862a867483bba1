"""`tab-ncl leaderboard`, `report` and `export`."""

from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from tab_ncl.benchmark.results.display import only_detectors
from tab_ncl.benchmark.results.provenance import outdated, superseded
from tab_ncl.benchmark.results.reruns import rerun_commands
from tab_ncl.benchmark.results.rows import laid_over, read_results
from tab_ncl.benchmark.results.tables import differing_tables, mixture, show_columns, write_evidence, write_tables
from tab_ncl.benchmark.runs.parts import joined
from tab_ncl.cli.output import note, show_frame
from tab_ncl.errors import TabNclError


def leaderboard(arguments: Namespace) -> int:
    if arguments.sources:
        return _build(arguments.sources, arguments.out, arguments)
    folders = sorted(path.parent for path in Path("leaderboards").glob("*/results"))
    if not folders or arguments.out:
        raise TabNclError("Name the folders that hold the results, as in `tab-ncl leaderboard results/demo`.")
    return max(_build([folder], None, arguments) for folder in folders)


def _build(sources: list[Path], out: Path | None, arguments: Namespace) -> int:
    if out is None and (len(sources) > 1 or sources[0].is_file()):
        raise TabNclError("Give --out, the folder for the merged rows and their tables.")
    folder = out or sources[0]
    results = read_results(sources, [outcome.record.row() for outcome in joined(sources)])
    results = laid_over(results, out) if out else results
    if arguments.check or arguments.stale:
        stale = outdated(results) if arguments.stale else superseded(results)
        problems = [f"{folder}: {name} is stale: {why}." for name, why in stale.items()]
        if arguments.check and (differing := differing_tables(results, folder)):
            problems.append(f"{folder}: {', '.join(differing)} differ(s) from the rows.")
        print(*problems or [f"{folder}: up to date."], sep="\n")
        if stale:
            note("These commands run just those rows again. Add --data where the series are not those of `fetch`.")
            print(*rerun_commands(results, stale, folder), sep="\n")
        return int(bool(problems))
    if out:
        write_evidence(results, out, arguments.by_detector or (out / "results").is_dir())
    board = write_tables(results, folder)
    show_frame(board[show_columns(board)])
    note(f"{mixture(results)} Tables are in {folder}.".lstrip())
    return 0


def report(arguments: Namespace) -> None:
    from tab_ncl.benchmark.report.page import write_report

    results = read_results(arguments.sources)
    if arguments.detectors:
        results = only_detectors(results, arguments.detectors)
    for reason in write_report(results, arguments.sources, arguments.data, arguments.out):
        note(reason)
    print(arguments.out)


def export(arguments: Namespace) -> None:
    from tab_ncl.benchmark.results import submission

    by_suite = defaultdict(list)  # one submission holds both of TSB-AD's lists
    for source in arguments.sources:
        by_suite[read_results([source])["suite"].iloc[0]].append(source)
    for sources in by_suite.values():
        results, names = read_results(sources), arguments.names or ()
        print(*submission.export(results, arguments.detector, arguments.seed, arguments.out, names), sep="\n")
    note(f"To put it into a clone of TSB-AD: python {arguments.out / 'apply.py'} CLONE")
