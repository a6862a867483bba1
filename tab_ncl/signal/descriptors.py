"""Describing windows (B, L) by their amplitude and by their shape."""

from functools import lru_cache

import numpy as np

_SAMPLE = 20_000  # rows that are enough to judge a series by


def amplitude(windows: np.ndarray, keep_level: bool) -> np.ndarray:
    """Return what normalising a window throws away: level, range, and the size of steps at each halved resolution."""
    mean = windows.mean(1)
    centred = windows - mean[:, None]
    level = mean * keep_level
    steps = np.diff(centred)
    mean_step = np.abs(steps).sum(1) / max(steps.shape[1], 1)
    columns = [level, rms(centred), centred.min(1) + level, centred.max(1) + level, mean_step]
    while (length := centred.shape[1]) >= 4:
        columns.append(rms(steps))
        centred = (centred[:, : length - 1 : 2] + centred[:, 1::2]) / 2
        steps = np.diff(centred)
    return np.column_stack(columns)


def roughness(windows: np.ndarray) -> np.ndarray:
    """Return the deviation and the mean step, then the size of the first and second differences at each halved
    resolution.
    """
    steps = np.diff(windows)
    columns = [rms(windows - windows.mean(1, keepdims=True)), np.abs(steps).mean(1)]
    while (length := windows.shape[1]) >= 4:
        columns += [rms(steps), rms(np.diff(steps))]
        windows = (windows[:, : length - 1 : 2] + windows[:, 1::2]) / 2
        steps = np.diff(windows)
    return np.column_stack(columns)


def jaggedness(x: np.ndarray, order: int) -> float:
    """Return the size of a series' differences of that order, over that of the first. It is small for a smooth flow."""
    steps = np.diff(x[:_SAMPLE])
    return float(np.abs(np.diff(steps, order - 1)).sum() / (np.abs(steps).sum() + 1e-300))


def rms(rows: np.ndarray) -> np.ndarray:
    """Return the root mean square along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", rows, rows) / rows.shape[-1])


def resample(windows: np.ndarray, points: int) -> np.ndarray:
    """Average the windows down, or interpolate them up.

    They are measured from the first point, so that a constant window is exactly zero.
    """
    rows = windows - windows[:, :1]
    return rows if points == windows.shape[1] else rows @ _resampling(windows.shape[1], points)


@lru_cache(maxsize=32)
def _resampling(length: int, points: int) -> np.ndarray:
    given = np.arange(length)[:, None]
    wanted = np.arange(points)
    if points > length:
        return np.maximum(1 - np.abs(given - np.linspace(0, length - 1, points)), 0)
    inside = (given >= wanted * length // points) & (given < (wanted + 1) * length / points)
    return inside / inside.sum(0)


def outline(windows: np.ndarray, most_points: int) -> np.ndarray:
    """Return the course of each window about its own mean, at its true size."""
    points = resample(windows, min(windows.shape[1], most_points))
    return points - points.mean(1, keepdims=True)


def shape(windows: np.ndarray, most_points: int, flat: float = 0.0) -> np.ndarray:
    """Return the outline at a deviation of 1. One that is much smaller than `flat` stays near zero."""
    points = outline(windows, most_points)
    size = rms(points)[:, None] + flat
    return points / np.where(size > 0, size, 1)
