"""Linear maps under which the distance between two descriptions says how unusual their difference is."""

import numpy as np

from tab_ncl.signal.descriptors import rms

# These keep descriptions that hardly vary from being magnified into noise.
_SMALLEST_VARIANCE = 1e-6
_SMALLEST_RADIUS = 1e-2
_SMALLEST_UNIT = 1e-3


def whitening(centred: np.ndarray, least_variance: float) -> np.ndarray:
    """Return a map (d, d) that gives `centred` (N, d) about the same variance in every direction.

    `least_variance` is added to each direction's variance, and so limits how far a quiet direction is stretched.
    """
    variance, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return directions / np.sqrt(np.maximum(variance, 0) + least_variance)


def unit_whitening(descriptions: np.ndarray, ridge: float, mixed_units: bool = False) -> np.ndarray:
    """Return a map (d, d) that whitens descriptions to a radius of about 1, so that two kinds of them weigh alike.

    Args:
        descriptions: (N, d).
        ridge: Limits the stretch of quiet directions. It is added to each one's variance, as a share of the mean
            variance.
        mixed_units: Whether each column is first put in units of its own deviation.
    """
    centred = descriptions - descriptions.mean(0)
    units = rms(centred.T) + _SMALLEST_UNIT if mixed_units else np.ones(centred.shape[1])
    centred /= units
    whiten = whitening(centred, ridge * np.mean(centred**2) + _SMALLEST_VARIANCE)
    radius = np.linalg.norm(centred @ whiten) / len(centred) ** 0.5
    return whiten / (radius + _SMALLEST_RADIUS) / units[:, None]
