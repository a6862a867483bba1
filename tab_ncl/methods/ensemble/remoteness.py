"""What z-scores lose: how much of the span is far from the training part, and how far."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from tab_ncl.detectors.block import Block
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.signal.levels import drifts


def beyond_training(train: Block, span: Block, given: Parameters) -> np.ndarray:
    """How many training deviations the furthest sensor keeps outside its range in training."""
    furthest = np.zeros(len(span))
    for normal, x in zip(train.each_channel(), span.each_channel(), strict=True):
        if not drifts(normal):
            outside = np.maximum(np.maximum(x - normal.max(), normal.min() - x), 0)
            furthest = np.maximum(furthest, uniform_filter1d(outside, given.lasting_smoothing))
    return furthest


def remoteness(scores: np.ndarray, distances: np.ndarray, given: Parameters) -> np.ndarray:
    """Weighted. The largest distance goes to the highest score, and so on down, so the scores keep their order.

    It stops at the score below which most rows are not far.
    """
    is_far = distances > given.usual_distance
    if not is_far.any():
        return np.zeros(len(scores))
    descending = np.argsort(-scores)
    count = np.append(0, np.where(is_far[descending], 1, -1).cumsum()).argmax()
    highest = scores[descending[:count]][::-1]
    far = np.maximum(np.sort(distances)[len(scores) - count :], given.usual_distance)
    raised = np.append(0, np.log(far / given.usual_distance))[np.searchsorted(highest, scores, "right")]
    return given.weight("remoteness") * raised
