"""Adding up the terms' scores, while keeping each term's and each channel's part."""

from collections.abc import Iterable

import numpy as np

from tab_ncl.detectors.method import Scores
from tab_ncl.detectors.rows import Rows
from tab_ncl.methods.ensemble.scales import Scale, Shares, total_of

LEADING_SENSOR_WEIGHT = 0.3  # so that one fault among many sensors is not averaged away


class TermSum:
    """The running sum for some rows. Each channel's part is kept only if the scores are to be explained."""

    def __init__(self, rows: Rows, scale: Scale, explain: bool) -> None:
        self.rows = len(rows)
        self.channels = rows.channels
        self.scale = scale
        self.by_term: Shares = {}
        self.by_channel = np.zeros(rows.values.shape, np.float32) if explain else None
        self.forced_flags = np.zeros(len(rows), bool)

    @property
    def total(self) -> np.ndarray:
        return total_of(self.by_term, self.rows)

    def add(self, term: str, scores: np.ndarray) -> None:
        self.by_term[term] = self.by_term.get(term, 0) + scores

    def attribute(self, channel: int, scores: np.ndarray) -> None:
        """Note a channel's own scores, for `explain`."""
        if self.by_channel is not None:
            self.by_channel[:, channel] += scores

    def add_sensors(self, sensors: Iterable[tuple[int, Shares]]) -> None:
        """Add the sensors' mean, and a bonus for the highest. Each sensor is a channel and its weighted terms."""
        sums: Shares = {}
        highest = np.full(self.rows, -np.inf)
        count = 0
        for channel, weighted in sensors:
            shares = self.scale.parts_of_sum(weighted, 1)
            for term, scores in shares.items():
                sums[term] = sums.get(term, 0) + scores
            own = total_of(shares, self.rows)
            self.attribute(channel, own)
            highest = np.maximum(highest, own)
            count += 1
        for term, scores in self.scale.parts_of_sum(sums, count).items():
            self.add(term, scores)
        if count > 1:
            self.add("leading channel", LEADING_SENSOR_WEIGHT * self.scale.term(highest))

    def scores(self) -> Scores:
        return Scores(self.total, self.by_channel, self.by_term, forced_flags=self.forced_flags)
