"""Choosing a series' windows, describing them, and giving their scores back to the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

Describe = Callable[[np.ndarray], np.ndarray]
"""From windows (B, L), or (B, channels, L), to descriptions (B, width)."""

_VALUES_AT_ONCE = 2**16  # what stays in the CPU's cache
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def scattered(count: int, out_of: int) -> np.ndarray:
    """Return `count` ascending positions below `out_of`: one from each of `count` equal stretches.

    The place within each stretch is irregular, so that the positions lock onto no period, and yet it needs no seed.
    """
    if count >= out_of:
        return np.arange(out_of)
    stretches = np.arange(count)
    jitter = stretches**2 * _GOLDEN_RATIO % 1
    return ((stretches + jitter) * out_of / count).astype(int)


@dataclass(frozen=True)
class WindowGrid:
    """The scored windows of `length` rows in a series of `rows`, of which `overlap` cover each row."""

    rows: int
    length: int
    overlap: int

    @property
    def stride(self) -> int:
        return max(self.length // self.overlap, 1)

    @cached_property
    def ends(self) -> np.ndarray:
        """Where the windows end: at each stride, and then at the last row."""
        return np.append(np.arange(self.length, self.rows + 1, self.stride), self.rows)

    def onto_rows(self, scores: np.ndarray) -> np.ndarray:
        """Give each row the mean score of the windows that cover it, interpolated so that no rows tie."""
        covering = self.length // self.stride
        means = np.convolve(np.pad(scores, covering - 1, "edge"), np.full(covering, 1 / covering), "valid")
        first_centre = (self.length - 1 - (covering - 1) * self.stride) / 2
        return np.interp(np.arange(self.rows), first_centre + self.stride * np.arange(len(means)), means)


def described(x: np.ndarray, length: int, ends: np.ndarray, describe: Describe) -> np.ndarray:
    """Return the descriptions of the windows of `x`, (T,) or (T, channels), that stop just before `ends`."""
    step = max(_VALUES_AT_ONCE // (length * x[0].size), 1)
    offsets = np.arange(-length, 0)[:, None]
    # Time is outermost in memory, so that a sum along each window is one vector operation across the windows.
    descriptions = []
    for start in range(0, len(ends), step):
        windows = np.moveaxis(x[offsets + ends[start : start + step]], 0, -1)
        descriptions.append(describe(windows))
    return np.concatenate(descriptions)


def tiled_scores(x: np.ndarray, length: int, score: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return scores (T,) from windows that do not overlap, but for a last one that ends with the series.

    `score` takes windows (B, L, ...), and gives (B, L). A series shorter than a window has its first row repeated.
    """
    padded = np.concatenate([np.repeat(x[:1], max(length - len(x), 0), 0), x])
    starts = np.append(np.arange(len(padded) // length) * length, len(padded) - length)
    scores = score(padded[starts[:, None] + np.arange(length)])
    left_over = len(padded) % length  # the rows that only the last window covers
    by_row = np.append(scores[:-1], scores[-1, length - left_over :])
    return by_row[-len(x) :]
