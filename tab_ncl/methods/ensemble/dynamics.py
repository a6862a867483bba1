"""Where a deterministic series leaves the law that it follows everywhere else."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.rule import passes
from tab_ncl.signal.descriptors import jaggedness
from tab_ncl.signal.relations import held_out_residuals

_FOLDS, _DRAWS, _RIDGE = 4, 3, 1e-5
_FEWEST_ROWS, _SAMPLE, _MOST_CELLS = 4000, 24_000, 128  # that a law can be learnt from; and two bounds on the cost
_ROUGHEST = 1.5  # third differences over first ones; a rougher series cannot pass the gate, and is not tried
_SMALLEST_ERROR = 1e-4  # a squared one below this is rounding


def broken_dynamics(x: np.ndarray, pieces: tuple[slice, ...], tuned: Parameters) -> np.ndarray | None:
    """The logarithm of how far a local forecast's error exceeds its usual limit, if such forecasts beat linear ones."""
    if len(x) < _FEWEST_ROWS or np.ptp(x) == 0 or jaggedness(x, 3) > _ROUGHEST:
        return None
    windows = sliding_window_view((x - x.mean()) / x.std(), tuned.past + tuned.horizon)
    sample = windows[:_SAMPLE]
    linear = np.quantile(_linear_errors(sample[:: max(len(sample) // _FEWEST_ROWS, 1)], tuned), 0.9)
    if not passes(np.sqrt(linear / _SMALLEST_ERROR), tuned.gain_needed):
        return None
    # The gate is decided on a sample, so that only a series that passes it pays for the whole.
    local = np.quantile(_local_errors(sample, 0, tuned), 0.9)
    if not (weight := passes(np.sqrt(linear / (local + _SMALLEST_ERROR)), tuned.gain_needed)):
        return None
    # The lowest, since a window at the edge of one draw's cell is badly forecast however normal it is.
    errors = np.min([_local_errors(windows, draw, tuned) for draw in range(_DRAWS)], 0)
    for piece in pieces[1:]:
        errors[max(piece.start - windows.shape[1], 0) : piece.start] = 0
    errors = uniform_filter1d(errors, 3 * tuned.horizon, origin=-tuned.horizon) + _SMALLEST_ERROR
    excess = np.log(np.maximum(errors / np.quantile(errors, tuned.usual_miss), 1))
    return weight * np.pad(excess, (tuned.past, tuned.horizon - 1))


def _ridge(inputs: np.ndarray, targets: np.ndarray, folds: np.ndarray, ridge: float) -> np.ndarray:
    """Each row's mean squared error, from a regression on the other folds."""
    return np.mean(held_out_residuals(inputs, targets, folds, ridge * max(len(inputs), 50)) ** 2, 1)


def _linear_errors(windows: np.ndarray, tuned: Parameters) -> np.ndarray:
    inputs = np.column_stack([windows[:, : tuned.past], np.ones(len(windows))])
    folds = np.arange(len(windows)) * _FOLDS // len(windows)
    return _ridge(inputs, windows[:, tuned.past :], folds, _RIDGE)


def _local_errors(windows: np.ndarray, draw: int, tuned: Parameters) -> np.ndarray:
    """Each window goes to the nearest of a few random ones, and each such cell has a quadratic forecast of its own."""
    past, count = windows[:, : tuned.past], len(windows)
    sample = past[:: max(count // _FEWEST_ROWS, 1)]
    points = past @ np.linalg.eigh(np.cov(sample.T))[1][:, ::-1][:, : tuned.directions]
    cells = min(_MOST_CELLS, max(count // tuned.windows_a_cell, 1))
    centres = points[np.random.RandomState(draw).choice(count, cells, replace=False)]
    nearest = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
    errors, (first, second) = np.empty(count), np.triu_indices(tuned.curved_directions)
    for cell in np.unique(nearest):
        rows = np.flatnonzero(nearest == cell)
        offsets = points[rows] - centres[cell]
        inputs = np.column_stack([np.ones(len(rows)), offsets, offsets[:, first] * offsets[:, second]])
        errors[rows] = _ridge(inputs, windows[rows, tuned.past :], rows * _FOLDS // count, _RIDGE)
    return errors
