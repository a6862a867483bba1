"""From a signal to how rare its latest rows are, by its means over several lengths and on either side."""

from dataclasses import dataclass, field, replace

import numpy as np

from tab_ncl.detectors.state import stored_as

SIZES = np.append(0, np.geomspace(0.05, 1e6, 100))
"""The sizes of a signal at which its log return period is tabulated."""
SIDES = np.array([[-1], [1]])
"""A signal (T,) times this is (2, T): how far each row is below zero, and how far above."""


@dataclass(frozen=True)
class Evidence:
    """The calibration of one signal, which is about standard normal if nothing is wrong.

    A log return period is the natural logarithm of the number of rows from one event of some size to the next.

    Attributes:
        lengths: The numbers of rows that the signal is averaged over, rising from 1.
        caps: For each length, the most that one row adds to a mean, so that a good part of the window must be off.
        log_periods: (lengths, sides, SIZES): the log return period of each size of each mean. A length that only shows
            whether a longer mean still holds has zeros.
        echo_limit: A row beyond this size is an alarm by itself. It is left out of later rows' means, where it would
            echo.
    """

    lengths: np.ndarray
    caps: np.ndarray
    log_periods: np.ndarray = field(metadata=stored_as("rarities"))
    echo_limit: float = field(default=np.inf, metadata=stored_as("forced_flags"))

    @classmethod
    def of_single_rows(cls, log_periods: np.ndarray) -> "Evidence":
        """Return the evidence of a signal that is not averaged, from its table (sides, SIZES)."""
        return cls(np.ones(1, int), np.full(1, np.inf), np.array([log_periods], np.float32))

    def weighted(self, weight: float) -> "Evidence":
        return replace(self, log_periods=weight * self.log_periods)

    def _sums_before(self, signal: np.ndarray, rows: int) -> list[np.ndarray]:
        """For each length, sum the capped signal over the window of each of the last `rows`, less that row."""
        ends = np.arange(len(signal) - rows, len(signal))
        signal = np.where(np.abs(signal) > self.echo_limit, 0, signal)
        sums = [np.zeros(rows)]  # a window of one row holds nothing else
        for length, cap in zip(self.lengths[1:], self.caps[1:], strict=True):
            totals = np.append(0, np.clip(signal, -cap, cap).cumsum())
            starts = np.maximum(ends - length + 1, 0)
            sums.append(totals[ends] - totals[starts])
        return sums

    def log_return_periods(self, signal: np.ndarray, rows: int, still_shows: float) -> np.ndarray:
        """Return the highest log return period, over all lengths and both sides, of each of the last rows.

        Args:
            signal: The rows to judge, after the recent rows that their means need.
            rows: How many rows are to be judged.
            still_shows: A long mean counts only as far as each shorter one reaches this share of it. That ends an
                event soon after its fault.
        """
        latest = signal[-rows:]
        highest = np.zeros(rows)
        lowest_shorter = np.full((2, rows), np.inf)
        sums = self._sums_before(signal, rows)
        for length, cap, before, tables in zip(self.lengths, self.caps, sums, self.log_periods, strict=True):
            means = SIDES * (before + np.clip(latest, -cap, cap)) / length
            still_shown = np.minimum(means, lowest_shorter / still_shows)
            for sizes, table in zip(still_shown, tables, strict=True):
                if table.any():
                    highest = np.maximum(highest, np.interp(sizes, SIZES, table))
            lowest_shorter = np.minimum(lowest_shorter, means)
        return highest

    def limits(self, signal: np.ndarray, rows: int, still_shows: float, threshold: float) -> np.ndarray:
        """Return the lowest and highest signal (2, rows) that each row could have had, and stayed under `threshold`.

        This inverts `log_return_periods`, and has its other parameters.
        """
        sums = self._sums_before(signal, rows)
        nearest = np.full((2, rows), np.inf)
        for index, tables in enumerate(self.log_periods):
            alarming = np.array([[_size_at(threshold, table)] for table in tables])
            # This length raises an alarm once its own mean is that large, and each shorter mean still shows it.
            needed = np.full((2, rows), -np.inf)
            for shorter in range(index + 1):
                share = 1 if shorter == index else still_shows
                own = self.lengths[shorter] * alarming * share - SIDES * sums[shorter]
                needed = np.maximum(needed, np.where(own < self.caps[shorter], own, np.inf))
            nearest = np.minimum(nearest, needed)
        return SIDES * nearest


def _size_at(log_period: float, table: np.ndarray) -> float:
    """Return the size that has that log return period in the `table`, or infinity if none has."""
    if table[-1] > log_period:
        return float(np.interp(log_period, table, SIZES))
    return np.inf
