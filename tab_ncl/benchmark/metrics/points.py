"""Metrics over single points. Only the anomalous points' scores are useful thresholds, so only those are tried."""

import numpy as np


def point_metrics(scores: np.ndarray, ascending: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Return AUC-PR, AUC-ROC and the best F1, over single rows. `ascending` is the sorted scores."""
    anomalous = np.sort(scores[labels])
    count = len(scores)
    positives = len(anomalous)
    below = np.searchsorted(ascending, anomalous, "left")
    not_above = np.searchsorted(ascending, anomalous, "right")
    found = positives - np.searchsorted(anomalous, anomalous, "left")
    precision = found / (count - below)
    recall = found / positives
    rank_sum = (below + not_above + 1).sum() / 2  # equal scores share their mean rank, as in Mann and Whitney's U
    return {
        "AUC-PR": precision.mean(),
        "AUC-ROC": (rank_sum - positives * (positives + 1) / 2) / (positives * (count - positives)),
        "Standard-F1": (2 * precision * recall / (precision + recall + 1e-5)).max(),  # TSB-AD adds that much
    }
