"""Each series and its stored scores, thinned to fit the page."""

import math
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.benchmark.results.location import score_folders
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.store import stored_scores
from tab_ncl.benchmark.runs.stored import options_of, series_at_hand
from tab_ncl.benchmark.suites.base import Series
from tab_ncl.errors import TabNclError, describe
from tab_ncl.signal.events import runs

BYTES = 7_500_000
"""The points of all the traces together. Each takes a byte, and this keeps a full suite's page under 25 MB."""
_MOST_POINTS = 10_000  # of one line
_MOST_CHANNELS = 3  # of one series
_MOST_EVENTS = 400  # in one series; more are merged with their neighbours
_BINS = 20  # of a distribution of scores
_SAMPLE = 4000  # rows of each class that a distribution is taken from
_QUANTILES = (0.002, 0.02, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.98, 0.995, 0.999)


@dataclass
class Traces:
    """The series and scores that the report can draw.

    Attributes:
        by_series: Each series' channels, events and scores, in the form that the page's script reads.
        distributions: For each detector: how many anomalous rows lie in each twentieth of their series' normal scores.
        omitted: Sentences on what is left out, and why.
    """

    by_series: dict[str, dict[str, Any]] = field(default_factory=dict)
    distributions: dict[str, np.ndarray] = field(default_factory=dict)
    omitted: list[str] = field(default_factory=list)


def collect_traces(results: Results, data: Path | None) -> Traces:
    """Return the series that are at hand, each with the scores of every detector's first seed."""
    try:
        at_hand = series_at_hand(results, options_of(results, data))
    except TabNclError as error:
        return Traces(omitted=[f"Score distributions and traces are left out. {error}"])
    traces = Traces()
    folders = [folder for folder in score_folders(results.folders) if (folder / "scores").is_dir()]
    if not folders:
        traces.omitted.append("Scores are left out of the traces: they need a run's own folder, which holds them.")
    finished = results.rows[results.rows["status"] == "ok"].sort_values("seed").drop_duplicates(["detector", "series"])
    scored = {name: rows.to_dict("records") for name, rows in finished.groupby("series")} if folders else {}
    training_rows = results.rows.groupby("series")["train_rows"].max()
    lines = sum(map(len, scored.values())) + _MOST_CHANNELS * len(training_rows)
    points = min(BYTES // lines, _MOST_POINTS)
    problems = {}
    for name, training in training_rows.items():
        try:
            if name not in at_hand:
                raise TabNclError("it is not under --data")
            series = at_hand[name].suite.load(at_hand[name].entry)
        except (ValueError, OSError) as error:
            problems[name] = describe(error)
            continue
        traces.by_series[name] = _trace(series, None if pd.isna(training) else int(training), points)
        for row in scored.get(name, []):
            detector = row["detector"]
            stored = stored_scores(row, folders)
            if stored is None or stored.scores.shape != series.scored_labels.shape:
                problems[f"{detector} on {name}"] = "its score file is missing or damaged, or the series has changed"
                continue
            traces.by_series[name]["scores"][detector] = _thinned(stored.scores, series.scored_from, points)
            shares = _distribution(stored.scores, series.scored_labels)
            traces.distributions[detector] = traces.distributions.get(detector, 0) + shares
    if problems:
        first, reason = next(iter(problems.items()))
        traces.omitted.append(f"{len(problems)} trace(s) are left out, such as {first}: {reason}.")
    return traces


def _trace(series: Series, training_rows: int | None, points: int) -> dict[str, Any]:
    """Return what the report draws of a series: its anomalies, and a few channels thinned to about `points` values."""
    values = series.values
    # The channels with most distinct values: in a spacecraft's series, all but one are commands.
    richness = [-len(np.unique(column[:: len(column) // 2000 + 1])) for column in values.T]
    shown = sorted(np.argsort(richness, kind="stable")[:_MOST_CHANNELS].tolist())
    events = np.column_stack(runs(series.labels))
    has_too_many_events = len(events) > _MOST_EVENTS
    if has_too_many_events:
        width = math.ceil(len(values) / (2 * _MOST_EVENTS))
        coarse_labels = np.logical_or.reduceat(series.labels, np.arange(0, len(values), width))
        events = np.column_stack(runs(coarse_labels)) * width
    return {
        "rows": len(values),
        "training": training_rows or series.train_length,
        "channelCount": values.shape[1],
        "channels": {f"channel {index}": _thinned(values[:, index], 0, points) for index in shown},
        "events": events.tolist(),
        "eventsMerged": has_too_many_events,
        "scores": {},
    }


def _thinned(line: np.ndarray, start: int, points: int) -> dict[str, Any]:
    """Return a line in 256 levels: every row or, to lose no spike, the lowest and highest of each `width` rows."""
    line = np.nan_to_num(line, posinf=0, neginf=0)
    width = 1
    if len(line) > points:
        width = math.ceil(2 * len(line) / max(points, 2))
        starts = np.arange(0, len(line), width)
        line = np.column_stack([np.minimum.reduceat(line, starts), np.maximum.reduceat(line, starts)]).ravel()
    # Levels are spread over the quantiles as well as over the range, so that one huge peak leaves the rest its detail.
    low = float(line.min())
    rises = np.append(np.quantile(line, _QUANTILES), np.linspace(line.min(), line.max(), 7))
    knots = np.unique([float(f"{rise:.5g}") for rise in rises - low])
    levels = np.round(np.interp(line - low, knots, np.linspace(0, 255, len(knots)))).astype(np.uint8)
    return {
        "start": start,
        "width": width,
        "low": low,
        "knots": knots.tolist(),
        "levels": b64encode(levels.tobytes()).decode(),
    }


def _distribution(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the share of the anomalous rows whose score lies in each twentieth of the normal rows' scores."""
    normal, anomalous = (np.sort(part[:: len(part) // _SAMPLE + 1]) for part in (scores[~labels], scores[labels]))
    ranks = (np.searchsorted(normal, anomalous, "left") + np.searchsorted(normal, anomalous, "right")) / 2
    return np.histogram(ranks / len(normal), _BINS, (0, 1))[0] / len(anomalous)
