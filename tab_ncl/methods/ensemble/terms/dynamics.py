"""Where a deterministic series leaves the law that it follows everywhere else."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.evidence import TermSum
from tab_ncl.methods.ensemble.terms.base import USUAL_QUANTILE, SpanTerm
from tab_ncl.signal.descriptors import jaggedness
from tab_ncl.signal.relations import held_out_residuals
from tab_ncl.signal.scaling import ramp

LAGS = 40  # rows that a forecast reads,
HORIZON = 8  # and that it predicts
DIRECTIONS = 16  # the rows that it reads are projected on this many principal directions
CURVED_DIRECTIONS = 6  # the products of the first few of those are inputs too
WINDOWS_IN_A_CELL = 1000  # on average; a cell is a group of similar windows with a forecast of its own
MOST_CELLS = 128  # a bound on the cost
DRAWS = 3  # how often the cells' centres are drawn
FOLDS = 4  # stretches of time, each of which is forecast from the others
RIDGE = 1e-5  # the regression's penalty, for each window
FEWEST_ROWS = 4000  # that a law can be learnt from
GATE_WINDOWS = 24_000  # the gate is decided on these, so that only a series that passes it pays for the whole
GATE_QUANTILE = 0.9
ROUGHEST = 1.5  # third differences over first ones; a rougher series cannot pass the gate, and is not tried
GAIN_NEEDED = (5, 7)  # how many times better than a linear forecast it must be; heartbeats reach 4
SMALLEST_ERROR = 1e-4  # a squared error below this is rounding


class Dynamics(SpanTerm):
    """For a nudge to a chaotic system. It is silent unless local forecasts beat a linear one several times over."""

    name = "dynamics"

    def __init__(self, costly_share: float) -> None:
        self.weight = 20.0 * costly_share

    def score(self, sensors: list[Sensor], others: np.ndarray, evidence: TermSum) -> np.ndarray | None:
        if not self.weight:
            return None
        highest = np.zeros(len(others))
        for sensor in sensors:
            own = _excess_error(sensor.x)
            evidence.attribute(sensor.channel, self.weight * own)
            highest = np.maximum(highest, own)
        return highest


def _excess_error(x: np.ndarray) -> np.ndarray:
    """Return the logarithm of how far each row's local forecast error exceeds its usual limit."""
    if len(x) < FEWEST_ROWS or np.ptp(x) == 0 or jaggedness(x, 3) > ROUGHEST:
        return np.zeros(len(x))
    windows = sliding_window_view((x - x.mean()) / x.std(), LAGS + HORIZON)
    confidence = _determinism(windows[:GATE_WINDOWS])
    if not confidence:
        return np.zeros(len(x))
    # The lowest, since a window at the edge of one draw's cell is badly forecast however normal it is.
    errors = np.min([_local_errors(windows, draw) for draw in range(DRAWS)], 0)
    errors = uniform_filter1d(errors, 3 * HORIZON, origin=-HORIZON) + SMALLEST_ERROR
    excess = np.log(np.maximum(errors / np.quantile(errors, USUAL_QUANTILE), 1))
    return confidence * np.pad(excess, (LAGS, HORIZON - 1))


def _determinism(windows: np.ndarray) -> float:
    """Return, from 0 to 1, how clearly local forecasts beat a linear one."""
    thinned = windows[:: max(len(windows) // FEWEST_ROWS, 1)]
    linear = np.quantile(_linear_errors(thinned), GATE_QUANTILE)
    if linear < GAIN_NEEDED[0] ** 2 * SMALLEST_ERROR:
        return 0.0
    local = np.quantile(_local_errors(windows, draw=0), GATE_QUANTILE)
    return ramp(np.sqrt(linear / (local + SMALLEST_ERROR)), *GAIN_NEEDED)


def _held_out_errors(inputs: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return each row's mean squared error, from a ridge regression on the other folds."""
    penalty = RIDGE * max(len(inputs), 50)  # a cell of very few windows needs more
    return np.mean(held_out_residuals(inputs, targets, folds, penalty) ** 2, 1)


def _linear_errors(windows: np.ndarray) -> np.ndarray:
    inputs = np.column_stack([windows[:, :LAGS], np.ones(len(windows))])
    folds = np.arange(len(windows)) * FOLDS // len(windows)
    return _held_out_errors(inputs, windows[:, LAGS:], folds)


def _local_errors(windows: np.ndarray, draw: int) -> np.ndarray:
    """Return the errors of local forecasts.

    Each window goes to the nearest of a few random ones, and each such cell has a quadratic forecast of its own.
    """
    past = windows[:, :LAGS]
    count = len(windows)
    _, directions = np.linalg.eigh(np.cov(past[:: max(count // FEWEST_ROWS, 1)].T))
    points = past @ directions[:, ::-1][:, :DIRECTIONS]
    cells = min(MOST_CELLS, max(count // WINDOWS_IN_A_CELL, 1))
    centres = points[np.random.RandomState(draw).choice(count, cells, replace=False)]
    nearest = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
    first, second = np.triu_indices(CURVED_DIRECTIONS)
    errors = np.empty(count)
    for cell in np.unique(nearest):
        rows = np.flatnonzero(nearest == cell)
        offsets = points[rows] - centres[cell]
        inputs = np.column_stack([np.ones(len(rows)), offsets, offsets[:, first] * offsets[:, second]])
        errors[rows] = _held_out_errors(inputs, windows[rows, LAGS:], rows * FOLDS // count)
    return errors
