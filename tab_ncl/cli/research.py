"""`tab-ncl evaluate`, `compare`, `audit`, `plot` and `tune`."""

from argparse import Namespace
from pathlib import Path

import tab_ncl
from tab_ncl.benchmark.results.comparison import WITHOUT_TIES
from tab_ncl.benchmark.results.display import display_names
from tab_ncl.benchmark.results.formats import as_csv, as_latex, as_markdown
from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.wide import gains_from_ties, wide_table
from tab_ncl.benchmark.suites.registry import find_suite
from tab_ncl.cli.arguments import given
from tab_ncl.cli.output import note, show_frame
from tab_ncl.cli.progress import Printer, show_leaderboard
from tab_ncl.errors import TabNclError

_HEADINGS = {
    "dataset": "Dataset",
    "detector": "Detector",
    "source": "Source",
    "conditions": "Conditions",
    "series": "Series",
    WITHOUT_TIES: "Without ties",
    "lead_of_first": "Lead",
    "wins": "Wins",
    "losses": "Losses",
    "ci_low": "95% from",
    "ci_high": "to",
    "p_value": "p",
    "p_holm": "p (Holm)",
}


def evaluate(arguments: Namespace) -> int:
    flags = given(arguments)
    flags.setdefault("out", Path("results") / find_suite(flags.get("suite", "demo")).name)
    results = tab_ncl.evaluate(**flags)
    show_leaderboard(results)
    note(f"Results are in {flags['out']}.")
    return int(bool(results.attrs["problems"]))


def compare(arguments: Namespace) -> None:
    by_metric = {}
    for metric in arguments.metric.split(","):
        table = tab_ncl.compare(
            arguments.sources,
            arguments.detectors or (),
            suite=arguments.suite,
            metric=metric,
            smooth=arguments.smooth,
            by=arguments.by,
            data=arguments.data,
        )
        table["detector"] = table["detector"].map(display_names(arguments.names or (), table["detector"]))
        by_metric[metric] = table[table["dataset"] == OVERALL] if arguments.overall else table
    if arguments.wide:
        print(wide_table(by_metric, arguments.format))
        return
    if len(by_metric) > 1:
        raise TabNclError("Several metrics need --wide.")
    (table,) = by_metric.values()
    merits, tied = table[WITHOUT_TIES], gains_from_ties(table, metric)
    best = merits == merits.groupby(table["dataset"]).transform("max")
    bold = {
        (place, _HEADINGS[WITHOUT_TIES] if tied[row] else metric) for place, row in enumerate(table.index) if best[row]
    }
    table = table.drop(
        columns=[name for name, x in ((WITHOUT_TIES, tied), ("conditions", table["conditions"])) if not x.any()]
    )
    headed = table.rename(columns=_HEADINGS | ({"dataset": "Trait"} if arguments.by else {}))
    if arguments.format == "text":
        show_frame(headed)
    elif arguments.format == "csv":
        print(as_csv(table), end="")
    else:
        print((as_latex if arguments.format == "latex" else as_markdown)(headed, bold))
    note(f"The lead, wins and losses are those of {table['detector'].iloc[0]} against the detector in each row.")


def audit(arguments: Namespace) -> None:
    flags = given(arguments)
    with Printer(brief=True) as printer:
        table = tab_ncl.audit(listener=printer, **{"out": arguments.results / "audit"} | flags)
    print("\n".join(table.attrs["verdict"]))
    note(f"The tables and figures are in {arguments.out or arguments.results / 'audit'}.")


def plot(arguments: Namespace) -> None:
    flags = given(arguments)
    tab_ncl.plot(results=flags.pop("sources"), **flags)
    print(arguments.out)


def tune(arguments: Namespace) -> None:
    flags = given(arguments)
    flags.setdefault("grid", {})
    with Printer(brief=True) as printer:
        ranking = tab_ncl.tune(listener=printer, **flags)
    show_frame(ranking.loc[:, :"p_value"])
    close = int((~(ranking["p_value"][1:] < 0.05)).sum())
    print(f"{close} of the {len(ranking) - 1} runner(s)-up cannot be told from the winner at 5%.")
    print(f"To evaluate the winner: tsb-run --config {printer.plan.store.folder / 'best.yaml'}")
