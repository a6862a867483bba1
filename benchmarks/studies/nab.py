"""NAB's own score of a live detector (Lavin and Ahmad 2015), with its standard profile."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.signal.events import runs

_FALSE_POSITIVE = 0.11


def labelled_files(clone: Path) -> Iterator[tuple[Path, np.ndarray]]:
    """Each raw file, and which of its rows are in a label window."""
    for name, windows in json.loads((clone / "labels/combined_windows.json").read_text()).items():
        path = clone / "data" / name
        times = pd.to_datetime(pd.read_csv(path)["timestamp"])
        yield path, sum((times.between(*window).to_numpy() for window in windows), np.zeros(len(times), bool))


def probation(rows: int) -> int:
    """The first rows, which a detector may learn from and which do not count."""
    return min(int(0.15 * rows), 750)


def _sigmoid(position: np.ndarray | float) -> np.ndarray:
    return np.where(np.asarray(position) > 3, -1, 2 / (1 + np.exp(5 * np.minimum(position, 3))) - 1)


def live_score(files: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """From each file's scores and labels: 0 for no detections and 100 for perfect ones, at the best threshold."""
    parts = []
    windows = 0
    for scores, labels in files:
        worth = np.full(len(scores), -_FALSE_POSITIVE)
        window = np.full(len(scores), -1)
        for start, end in zip(*runs(labels), strict=True):
            worth[start:end] = 1 + _sigmoid(np.arange(start - end, 0) / (end - start)) / _sigmoid(-1.0)  # 1 is no miss
            worth[end:] = _FALSE_POSITIVE * _sigmoid(np.arange(1, len(scores) - end + 1) / (end - start - 1))
            window[start:end] = windows
            windows = windows + 1
        parts.append(pd.DataFrame({"score": scores, "worth": worth, "window": window})[probation(len(scores)) :])
    rows = pd.concat(parts, ignore_index=True).sort_values("score", ascending=False)
    # Only a window's earliest detection counts, so each one adds what it improves on those above it.
    best = rows.groupby("window")["worth"].cummax()
    added = (best - best.groupby(rows["window"]).shift(fill_value=0)).where(rows["window"] >= 0, rows["worth"])
    return 100 * max(added.cumsum().groupby(rows["score"]).last().max(), 0) / (2 * windows)
