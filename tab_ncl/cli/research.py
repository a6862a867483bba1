"""`tab-ncl evaluate`, `compare`, `audit`, `plot` and `tune`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

import tab_ncl
from tab_ncl.benchmark.results.comparison import deciding_column, gains_from_ties
from tab_ncl.benchmark.results.display import display_names
from tab_ncl.benchmark.results.formats import as_csv, as_latex, as_markdown
from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.statistics import DATASETS_TEST, FEWEST_UNITS, LEVEL
from tab_ncl.benchmark.results.wide import wide_table
from tab_ncl.benchmark.suites.registry import DEFAULT_SUITE, find_suite
from tab_ncl.cli.arguments import given
from tab_ncl.cli.output import note, show_frame
from tab_ncl.cli.progress import Printer, show_leaderboard
from tab_ncl.errors import TabNclError

_HEADINGS = {
    "detector": "Detector",
    "source": "Source",
    "conditions": "Conditions",
    "series": "Series",
    "lead_of_first": "Lead",
    "wins": "Wins",
    "losses": "Losses",
    "ci_low": "95% from",
    "ci_high": "to",
    "p_holm": "p (Holm)",
    "ci_low_datasets": "New datasets: from",
    "ci_high_datasets": "up to",
    "p_datasets": "p, new datasets",
}


def evaluate(arguments: Namespace) -> int:
    flags = given(arguments)
    flags.setdefault("out", Path("results") / find_suite(flags.get("suite", DEFAULT_SUITE)).name)
    results = tab_ncl.evaluate(**flags)
    show_leaderboard(results)
    note(f"Results are in {flags['out']}.")
    return 1 if results.attrs["problems"] else 0


def compare(arguments: Namespace) -> None:
    by_metric = {}
    metrics = arguments.metric.split(",") if arguments.metric else [None]
    for metric in metrics:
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
        by_metric[table.attrs["metric"]] = table[table["dataset"] == OVERALL] if arguments.overall else table
    if arguments.wide:
        print(wide_table(by_metric, arguments.format))
        return
    if len(by_metric) > 1:
        raise TabNclError("Several metrics need --wide.")
    (table,) = by_metric.values()
    _show_comparison(table, arguments.format, "Trait" if arguments.by else "Dataset")
    note(f"The lead, wins and losses are those of {table['detector'].iloc[0]} against the detector in each row.")
    note("p is for these series. For Holm's correction, the rows of `all` are one family, and the others are another.")
    if table.attrs["datasets"] < FEWEST_UNITS:
        note(f"{table.attrs['datasets']} dataset(s) are too few to speak for new ones; that needs {FEWEST_UNITS}.")


def _show_comparison(table: pd.DataFrame, output_format: str, groups_heading: str) -> None:
    """Print the table that `compare` returned. `groups_heading` heads the column of datasets or traits."""
    has_ties = gains_from_ties(table).any()
    bold = _best_cells(table, has_ties)
    table = table.drop(columns=_empty_columns(table, has_ties))
    headed = table.rename(columns=_HEADINGS | {"dataset": groups_heading})
    if output_format == "text":
        show_frame(headed)
    elif output_format == "csv":
        print(as_csv(table), end="")
    elif output_format == "latex":
        print(as_latex(headed, bold))
    else:
        print(as_markdown(headed, bold))


def _best_cells(table: pd.DataFrame, has_ties: bool) -> set[tuple[int, str]]:
    """Return the row and the column of the best figure in each dataset."""
    cells = set()
    for _, part in table.reset_index(drop=True).groupby("dataset", observed=True):
        column = deciding_column(part) if has_ties else table.attrs["metric"]
        merits = table.attrs["sign"] * part[column]
        cells |= {(place, column) for place in part.index[merits == merits.max()]}
    return cells


def _empty_columns(table: pd.DataFrame, has_ties: bool) -> list[str]:
    """Return the columns that say nothing about these detectors."""
    empty = []
    if table.attrs["untied"] and not has_ties:
        empty.append(table.attrs["untied"])
    if not table["conditions"].any():
        empty.append("conditions")
    if table["p_datasets"].isna().all():
        empty += DATASETS_TEST
    return empty


def audit(arguments: Namespace) -> None:
    flags = given(arguments)
    flags.setdefault("out", arguments.results[0] / "audit")
    with Printer(brief=True) as printer:
        table = tab_ncl.audit(listener=printer, **flags)
    print("\n".join(table.attrs["verdict"]))
    note(f"The tables and figures are in {flags['out']}.")


def plot(arguments: Namespace) -> None:
    flags = given(arguments)
    tab_ncl.plot(results=flags.pop("sources"), **flags)
    print(arguments.out)


def tune(arguments: Namespace) -> None:
    flags = given(arguments)
    flags.setdefault("grid", {})
    with Printer(brief=True) as printer:
        ranking = tab_ncl.tune(listener=printer, **flags)
    show_frame(ranking.loc[:, :"p_datasets"].drop(columns=["ci_low_datasets", "ci_high_datasets"]))
    close = int((ranking["p"][1:] >= LEVEL).sum())
    print(f"{close} of the {len(ranking) - 1} runner(s)-up cannot be told from the winner at 5%.")
    print(f"To evaluate the winner: tsb-run --config {printer.plan.store.folder / 'best.yaml'}")
