"""Each series and its stored scores, thinned to fit the page."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.benchmark.results.provenance import separate_makes
from tab_ncl.benchmark.suites.base import Series
from tab_ncl.benchmark.suites.folder import PREFIX
from tab_ncl.benchmark.suites.registry import find_suite
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import read_array, result_path
from tab_ncl.signal.events import runs

BYTES = 7_500_000
_MOST_POINTS, _MOST_CHANNELS, _MOST_EVENTS = 10_000, 3, 400
_BINS, _SAMPLE = 20, 4000
_QUANTILES = (0.002, 0.02, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.98, 0.995, 0.999)


@dataclass
class Traces:
    by_series: dict[str, dict[str, Any]] = field(default_factory=dict)
    distributions: dict[str, np.ndarray] = field(default_factory=dict)
    """For each detector: in which twentieth of their series' normal scores the anomalous rows' scores lie."""
    omitted: list[str] = field(default_factory=list)


def collect_traces(results: pd.DataFrame, folders: Sequence[Path], data: Path | None) -> Traces:
    traces, stored, name = Traces(), _stored_scores(results, folders), results["suite"].iloc[0]
    if not stored:
        traces.omitted.append("Scores are left out of the traces: they need a run's own folder, which holds them.")
    try:
        if name.startswith(PREFIX) and data is None:
            raise TabNclError("Give the folder of series as --data.")
        suite = find_suite(str(data) if name.startswith(PREFIX) else name)
        entries = {entry.name: entry for entry in suite.entries(data) if entry.present}
    except TabNclError as error:
        return Traces(omitted=[f"Score distributions and traces are left out. {error}"])
    training_rows = results.groupby("series")["train_rows"].max()
    points = min(BYTES // sum(len(stored.get(each, ())) + _MOST_CHANNELS for each in training_rows.index), _MOST_POINTS)
    problems = {}
    for series_name, rows in training_rows.items():
        try:
            if series_name not in entries:
                raise TabNclError("it is not under --data")
            series = suite.load(entries[series_name])
        except (ValueError, OSError) as error:
            problems[series_name] = describe(error)
            continue
        trace = traces.by_series[series_name] = _trace(series, None if pd.isna(rows) else int(rows), points)
        for detector, path in stored.get(series_name, {}).items():
            scores = read_array(path)
            if scores is None or scores.shape != series.scored_labels.shape:
                problems[f"{detector} on {series_name}"] = "its score file is damaged, or the series has changed"
                continue
            trace["scores"][detector] = _thinned(scores, series.scored_from, points)
            traces.distributions[detector] = traces.distributions.get(detector, 0) + _distribution(
                scores, series.scored_labels
            )
    if problems:
        first, reason = next(iter(problems.items()))
        traces.omitted.append(f"{len(problems)} trace(s) are left out, such as {first}: {reason}.")
    return traces


def _stored_scores(results: pd.DataFrame, folders: Sequence[Path]) -> dict[str, dict[str, Path]]:
    """By series and detector, for each one's first seed."""
    rows = separate_makes(results.assign(label=results["detector"])).query("status == 'ok'")
    stored: dict[str, dict[str, Path]] = {}
    for row in rows.sort_values("seed").drop_duplicates(["detector", "series"]).itertuples():
        for folder in folders:
            scores, record = (
                result_path(folder, kind, row.label, row.seed, row.series) for kind in ("scores", "records")
            )
            if scores.is_file() and (
                row.detector == row.label or (record.is_file() and json.dumps(row.configuration) in record.read_text())
            ):
                stored.setdefault(row.series, {})[row.detector] = scores
    return stored


def _trace(series: Series, training_rows: int | None, points: int) -> dict[str, Any]:
    values = series.values
    # The channels with most distinct values: in a spacecraft's series, all but one are commands.
    richness = [-len(np.unique(column[:: len(column) // 2000 + 1])) for column in values.T]
    shown = sorted(np.argsort(richness, kind="stable")[:_MOST_CHANNELS].tolist())
    events = np.column_stack(runs(series.labels))
    if len(events) > _MOST_EVENTS:
        width = -(-len(values) // (2 * _MOST_EVENTS))
        events = np.column_stack(runs(np.logical_or.reduceat(series.labels, np.arange(0, len(values), width)))) * width
    return {
        "rows": len(values),
        "training": training_rows or series.train_length,
        "channelCount": values.shape[1],
        "channels": {f"channel {index}": _thinned(values[:, index], 0, points) for index in shown},
        "events": events.tolist(),
        "eventsMerged": bool(len(runs(series.labels)[0]) > _MOST_EVENTS),
        "scores": {},
    }


def _thinned(line: np.ndarray, start: int, points: int) -> dict[str, Any]:
    """In 256 levels: every row or, so that no spike is lost, the lowest and highest of each `width` rows."""
    line, width = (
        np.nan_to_num(line, posinf=0, neginf=0),
        1 if len(line) <= points else -(-2 * len(line) // max(points, 2)),
    )
    if width > 1:
        starts = np.arange(0, len(line), width)
        line = np.column_stack([np.minimum.reduceat(line, starts), np.maximum.reduceat(line, starts)]).ravel()
    # Levels are spread over the quantiles as well as over the range, so that one huge peak leaves the rest its detail.
    low, rises = float(line.min()), np.append(np.quantile(line, _QUANTILES), np.linspace(line.min(), line.max(), 7))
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
    normal, anomalous = (np.sort(part[:: len(part) // _SAMPLE + 1]) for part in (scores[~labels], scores[labels]))
    ranks = (np.searchsorted(normal, anomalous, "left") + np.searchsorted(normal, anomalous, "right")) / 2
    return np.histogram(ranks / len(normal), _BINS, (0, 1))[0] / len(anomalous)
