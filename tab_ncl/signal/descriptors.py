"""Describing windows (B, L) by their amplitude and by their shape."""

from functools import lru_cache

import numpy as np

_SAMPLE = 20_000  # rows that are enough to judge a series by
_SHORTEST_HALVED = 4  # points; a shorter window has too few steps to measure


def amplitude(windows: np.ndarray, keep_level: bool) -> np.ndarray:
    """Describe windows (B, L) by what normalising them would throw away, as (B, width).

    The columns are the level, the deviation, the two extremes, the mean step, and the size of the steps at each
    halved resolution. Unless `keep_level`, the level is 0 and the extremes are measured from the window's mean.
    """
    mean = windows.mean(1)
    centred = windows - mean[:, None]
    level = mean if keep_level else np.zeros_like(mean)
    steps = np.diff(centred)
    mean_step = np.abs(steps).sum(1) / max(steps.shape[1], 1)
    columns = [level, rms(centred), centred.min(1) + level, centred.max(1) + level, mean_step]
    while centred.shape[1] >= _SHORTEST_HALVED:
        columns.append(rms(steps))
        centred = _halved(centred)
        steps = np.diff(centred)
    return np.column_stack(columns)


def roughness(windows: np.ndarray) -> np.ndarray:
    """Describe windows (B, L) by how rough they are at each scale, as (B, width).

    The columns are the deviation, the mean step, and the sizes of the first and second differences at each halved
    resolution.
    """
    steps = np.diff(windows)
    columns = [rms(windows - windows.mean(1, keepdims=True)), np.abs(steps).mean(1)]
    while windows.shape[1] >= _SHORTEST_HALVED:
        columns += [rms(steps), rms(np.diff(steps))]
        windows = _halved(windows)
        steps = np.diff(windows)
    return np.column_stack(columns)


def _halved(windows: np.ndarray) -> np.ndarray:
    """Return the windows at half the resolution, by averaging pairs of points. An odd last point is dropped."""
    return (windows[:, :-1:2] + windows[:, 1::2]) / 2


def jaggedness(x: np.ndarray, order: int) -> float:
    """Return the size of a series' differences of that order, over that of the first. It is small for a smooth flow."""
    steps = np.diff(x[:_SAMPLE])
    return float(np.abs(np.diff(steps, order - 1)).sum() / (np.abs(steps).sum() + 1e-300))


def rms(rows: np.ndarray) -> np.ndarray:
    """Return the root mean square along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", rows, rows) / rows.shape[-1])


def resample(windows: np.ndarray, points: int) -> np.ndarray:
    """Return the windows (B, L) with that many `points` each, by averaging down or interpolating up.

    Each is measured from its first point, so that a constant window is exactly zero.
    """
    from_first = windows - windows[:, :1]
    if points == windows.shape[1]:
        return from_first
    return from_first @ _resampling(windows.shape[1], points)


@lru_cache(maxsize=32)
def _resampling(length: int, points: int) -> np.ndarray:
    """Return the matrix (length, points) that resamples a window."""
    given = np.arange(length)[:, None]
    wanted = np.arange(points)
    if points > length:
        return np.maximum(1 - np.abs(given - np.linspace(0, length - 1, points)), 0)
    inside = (given >= wanted * length // points) & (given < (wanted + 1) * length / points)
    return inside / inside.sum(0)


def outline(windows: np.ndarray, most_points: int) -> np.ndarray:
    """Return the windows (B, L) averaged down to `most_points` and centred, but not scaled."""
    points = resample(windows, min(windows.shape[1], most_points))
    return points - points.mean(1, keepdims=True)


def shape(windows: np.ndarray, most_points: int, flat: float = 0.0) -> np.ndarray:
    """Return the windows (B, L) averaged down to `most_points` and z-normalised.

    `flat` is added to each deviation, so a window that is much smaller than that stays near zero.
    """
    points = outline(windows, most_points)
    size = rms(points)[:, None] + flat
    return points / np.where(size > 0, size, 1)
