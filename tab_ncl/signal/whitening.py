"""Linear maps under which the distance between two descriptions says how unusual their difference is."""

import numpy as np

from tab_ncl.signal.descriptors import rms

# These keep descriptions that hardly vary from being magnified into noise.
_SMALLEST_VARIANCE, _SMALLEST_RADIUS, _SMALLEST_UNIT = 1e-6, 1e-2, 1e-3


def whitening(centred: np.ndarray, least_variance: float) -> np.ndarray:
    """Return a map (d, d) that stretches the directions in which `centred` (N, d) varies least, as NormSpace would
    weigh them.

    `least_variance` is added to each direction's, and so limits the stretch.
    """
    variance, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return directions / np.sqrt(np.maximum(variance, 0) + least_variance)


def unit_whitening(descriptions: np.ndarray, ridge: float, mixed_units: bool = False) -> np.ndarray:
    """Return a map that whitens (N, d) to a radius of about 1, so that two kinds of description can be weighed against
    each other.

    Args:
        ridge: The limit on the stretch, as a share of the mean variance.
        mixed_units: Whether each column is first put in units of its own deviation.
    """
    centred = descriptions - descriptions.mean(0)
    units = rms(centred.T) + _SMALLEST_UNIT if mixed_units else np.ones(centred.shape[1])
    centred /= units
    whiten = whitening(centred, ridge * np.mean(centred**2) + _SMALLEST_VARIANCE)
    return whiten / (np.linalg.norm(centred @ whiten) / len(centred) ** 0.5 + _SMALLEST_RADIUS) / units[:, None]
