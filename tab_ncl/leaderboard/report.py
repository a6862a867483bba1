"""One self-contained HTML page about a set of results."""

import io
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib import rc_context
from matplotlib.figure import Figure

from tab_ncl.errors import TabNclError
from tab_ncl.files import folder_name, write_text
from tab_ncl.leaderboard import figures
from tab_ncl.leaderboard.formats import format_cell
from tab_ncl.leaderboard.gains import OVERALL, pairs
from tab_ncl.leaderboard.standings import per_series, rankable, scored_rows
from tab_ncl.leaderboard.tables import all_tables, describe_data
from tab_ncl.suites.folder import PREFIX
from tab_ncl.suites.registry import find_suite

_MOST_RANKED, _MOST_PAIRS, _TRACED_DETECTORS, _TRACED_SERIES = 14, 6, 3, 8


@dataclass(frozen=True)
class Section:
    title: str
    caption: str
    pictures: Sequence[str] = ()


def write_report(results: pd.DataFrame, runs: Sequence[Path], data: Path | None, path: Path) -> list[str]:
    """`runs` are folders that may hold scores. Returns why any picture was left out."""
    suite, tables = results["suite"].iloc[0], all_tables(results)
    board = tables["leaderboard"]
    sections: list[Section] = []
    omitted = []
    if "datasets" in tables:
        sections += _summaries(results, per_series(results), board)
        try:
            sections += _score_sections(results, board, runs, data)
        except TabNclError as error:
            omitted.append(f"Score distributions and traces are left out. {error}")
        tables["gains"] = tables["gains"][tables["gains"]["dataset"] == OVERALL].drop(columns="dataset")
    environment = Environment(loader=PackageLoader("tab_ncl.leaderboard", "."), autoescape=True)
    environment.filters["cell"] = format_cell
    template = environment.get_template("report.html.jinja")
    note = describe_data(suite, runs)
    write_text(path, template.render(suite=suite, note=note, tables=tables, sections=sections, omitted=omitted))
    return omitted


def _embed(figure: Figure) -> str:
    picture = io.BytesIO()
    with rc_context({"svg.hashsalt": "tab-ncl"}):
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(picture.getvalue()).decode()


def _summaries(results: pd.DataFrame, by_series: pd.DataFrame, board: pd.DataFrame) -> Iterator[Section]:
    ranked = rankable(by_series)
    leaders = ranked[[name for name in board["detector"] if name in ranked][:_MOST_RANKED]]
    if min(leaders.shape) > 1:
        caption = (
            "The leading detectors, on the series that they share. A red bar joins those that do not differ at 5%."
        )
        yield Section("Critical difference", caption, [_embed(figures.critical_difference(leaders))])
    rivals = [(ours, theirs) for ours, theirs in pairs(results) if "+" not in theirs][:_MOST_PAIRS]
    if rivals:
        caption = "VUS-PR on each series, seeds averaged. Above the line, the detector on the vertical axis wins."
        yield Section("With NCL and without", caption, [_embed(figures.head_to_head(by_series, rivals))])
    caption = "Fitting and scoring, as each detector would cost alone and with no cache."
    timed = board[board["detector"].isin(ranked.columns)]
    yield Section("Accuracy against time", caption, [_embed(figures.accuracy_against_time(timed))])


def _score_sections(
    results: pd.DataFrame, board: pd.DataFrame, runs: Sequence[Path], data: Path | None
) -> list[Section]:
    stored = _stored_scores(results, runs)
    if stored.empty:
        raise TabNclError("They need a run's own folder, which holds its scores.")
    name = results["suite"].iloc[0]
    if name.startswith(PREFIX) and data is None:
        raise TabNclError("Give the folder of series as --data.")
    suite = find_suite(str(data) if name.startswith(PREFIX) else name)
    entries = {entry.name: entry for entry in suite.entries(data) if entry.present}
    leaders = [detector for detector in board["detector"] if detector in set(stored["detector"])][:_TRACED_DETECTORS]
    stored = stored[stored["detector"].isin(leaders) & stored["series"].isin(entries)]
    # Chosen by name and not by result, a series from each dataset in turn.
    candidates = stored.drop_duplicates("series").sort_values(["dataset", "series"])
    chosen = candidates.iloc[np.argsort(candidates.groupby("dataset").cumcount().to_numpy(), kind="stable")]
    samples: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    pictures = []
    for series_name in chosen["series"][:_TRACED_SERIES]:
        series = suite.load(entries[series_name])
        lines = {"series (first channel)": series.values[series.scored_from :, 0]}
        for detector, path in stored.loc[stored["series"] == series_name, ["detector", "path"]].to_numpy():
            lines[detector] = np.load(path)
            if len(lines[detector]) != len(series.scored_labels):
                raise TabNclError(f"{series_name} has changed since it was scored.")
            samples.setdefault(detector, []).append((lines[detector], series.scored_labels))
        pictures.append(_embed(figures.traces(series_name, lines, series.scored_labels)))
    if not pictures:
        raise TabNclError("None of the scored series is under --data.")
    return [
        Section("Score distributions", "Pooled over the series below.", [_embed(figures.distributions(samples))]),
        Section("Score traces", "The first series of each dataset. Labelled anomalies are shaded.", pictures),
    ]


def _stored_scores(results: pd.DataFrame, runs: Sequence[Path]) -> pd.DataFrame:
    rows = scored_rows(results).query("seed == 0")
    found = [
        {"detector": detector, "dataset": dataset, "series": series, "path": path}
        for detector, dataset, series in rows[["detector", "dataset", "series"]].to_numpy()
        for run in runs
        if (path := run / "scores" / folder_name(detector) / "seed0" / f"{Path(series).stem}.npy").is_file()
    ]
    return pd.DataFrame(found).drop_duplicates(["detector", "series"])
