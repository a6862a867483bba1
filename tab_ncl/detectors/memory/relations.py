"""How far each channel is from what the others predict for it."""

import numpy as np

from tab_ncl.detectors.baselines import centred_mean

_RIDGE = 0.05
_SMOOTHING = 32
_SMALLEST_SPREAD = 0.02  # in training deviations


def regression(train: np.ndarray) -> np.ndarray:
    """A matrix (D, D) whose column c turns standardised rows into channel c's residual."""
    precision = np.linalg.inv(train.T @ train / len(train) + _RIDGE * np.eye(train.shape[1]))
    return precision / precision.diagonal()


def misfit(residual: np.ndarray) -> np.ndarray:
    return centred_mean(np.abs(residual), _SMOOTHING)


def usual_misfit(train: np.ndarray) -> np.ndarray:
    """Each channel's mean and spread (D, 2). Each half is predicted from the other, as new data will be from both."""
    first, second = np.array_split(train, 2)
    residuals = np.concatenate([first @ regression(second), second @ regression(first)])
    return np.array([(term.mean(), term.std() + _SMALLEST_SPREAD) for term in map(misfit, residuals.T)])
