"""Where a deterministic series leaves the law that it follows everywhere else."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.signal.descriptors import jaggedness
from tab_ncl.signal.relations import held_out_residuals
from tab_ncl.signal.scaling import ramp

_FOLDS = 4
_SMALLEST_ERROR = 1e-4  # a squared one below this is rounding


def broken_dynamics(x: np.ndarray, given: Parameters) -> np.ndarray:
    """The logarithm of how far a local forecast's error exceeds its usual limit, if such forecasts beat linear ones."""
    silent = np.zeros(len(x))
    if len(x) < given.dynamics_rows or np.ptp(x) == 0:
        return silent
    windows = sliding_window_view((x - x.mean()) / x.std(), given.lags + given.horizon)
    sample = windows[: given.dynamics_sample]
    linear = np.quantile(_linear_errors(sample[:: max(len(sample) // given.dynamics_rows, 1)], given), 0.9)
    if linear < given.gain_needed[0] ** 2 * _SMALLEST_ERROR or jaggedness(x, 3) > given.roughest_dynamics:
        return silent
    # The gate is decided on a sample, so that only a series that passes it pays for the whole.
    local = np.quantile(_local_errors(sample, 0, given), 0.9)
    if not (weight := ramp(np.sqrt(linear / (local + _SMALLEST_ERROR)), *given.gain_needed)):
        return silent
    # The lowest, since a window at the edge of one draw's cell is badly forecast however normal it is.
    errors = np.min([_local_errors(windows, draw, given) for draw in range(given.draws)], 0)
    errors = uniform_filter1d(errors, 3 * given.horizon, origin=-given.horizon) + _SMALLEST_ERROR
    excess = np.log(np.maximum(errors / np.quantile(errors, given.usual_miss), 1))
    return weight * np.pad(excess, (given.lags, given.horizon - 1))


def _ridge(inputs: np.ndarray, targets: np.ndarray, folds: np.ndarray, ridge: float) -> np.ndarray:
    """Each row's mean squared error, from a regression on the other folds."""
    return np.mean(held_out_residuals(inputs, targets, folds, ridge * max(len(inputs), 50)) ** 2, 1)


def _linear_errors(windows: np.ndarray, given: Parameters) -> np.ndarray:
    inputs = np.column_stack([windows[:, : given.lags], np.ones(len(windows))])
    folds = np.arange(len(windows)) * _FOLDS // len(windows)
    return _ridge(inputs, windows[:, given.lags :], folds, given.dynamics_ridge)


def _local_errors(windows: np.ndarray, draw: int, given: Parameters) -> np.ndarray:
    """Each window goes to the nearest of a few random ones, and each such cell has a quadratic forecast of its own."""
    past, count = windows[:, : given.lags], len(windows)
    sample = past[:: max(count // given.dynamics_rows, 1)]
    points = past @ np.linalg.eigh(np.cov(sample.T))[1][:, ::-1][:, : given.directions]
    cells = min(given.most_cells, max(count // given.windows_a_cell, 1))
    centres = points[np.random.RandomState(draw).choice(count, cells, replace=False)]
    nearest = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
    errors, (first, second) = np.empty(count), np.triu_indices(given.curved_directions)
    for cell in np.unique(nearest):
        rows = np.flatnonzero(nearest == cell)
        offsets = points[rows] - centres[cell]
        inputs = np.column_stack([np.ones(len(rows)), offsets, offsets[:, first] * offsets[:, second]])
        errors[rows] = _ridge(inputs, windows[rows, given.lags :], rows * _FOLDS // count, given.dynamics_ridge)
    return errors
