"""Telling sensors from switches."""

import numpy as np

from tab_ncl.methods.ensemble.parameters import Parameters

SENSOR, SWITCH, BUSY_SWITCH = range(3)


def roles_of(train: np.ndarray, values: np.ndarray, given: Parameters) -> np.ndarray:
    """Sensors take over two values. A busy switch has a rhythm, so it can be predicted from the sensors."""
    roles, moves = [], []
    for own, scored in zip(train.T, values.T, strict=True):
        low, high = min(own.min(), scored.min()), max(own.max(), scored.max())
        balanced = given.busy_share < (own == high).mean() < 1 - given.busy_share
        busy = balanced and np.count_nonzero(np.diff(own)) >= given.busy_flips
        between = any(((x > low) & (x < high)).any() for x in (own, scored))
        roles.append(SENSOR if between else BUSY_SWITCH if busy else SWITCH)
        moves.append(high > low)
    return np.array(roles) if SENSOR in roles else np.where(np.array(moves) | (not any(moves)), SENSOR, SWITCH)
