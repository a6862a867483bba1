"""Equal scores, which some metrics reward."""

import numpy as np

MANY_TIES = 0.05  # of the rows, that share the top score


def has_ties(ascending: np.ndarray) -> bool:
    return not np.diff(ascending).all()


def untied_ranks(scores: np.ndarray) -> np.ndarray:
    """Return each score's rank from 0, with equal scores in a seeded random order."""
    shuffled = np.random.RandomState(0).permutation(len(scores))  # the legacy generator's stream never changes
    order = shuffled[np.argsort(scores[shuffled], kind="stable")]
    ranks = np.empty(len(scores))
    ranks[order] = np.arange(len(scores))
    return ranks


def suspicion(scores: np.ndarray) -> str:
    """Return why a metric may flatter these scores: `constant` or `tied-top`. Otherwise, the empty string."""
    tied = np.count_nonzero(scores == scores.max())
    if tied == len(scores):
        return "constant"
    if tied > max(MANY_TIES * len(scores), 1):
        return "tied-top"
    return ""
