"""Scored rows together with the training part, as one series."""

from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.rows import Rows


def _agree(train: Rows, values: np.ndarray) -> bool:
    """A test of robustness may have put faults into the training part alone."""
    return np.allclose(train.values, values, atol=train.standardiser.deviation / 100)


@dataclass(frozen=True)
class Span:
    rows: Rows
    training: slice
    wanted: slice
    """The rows that were asked for."""
    pieces: tuple[slice, ...]
    """Unbroken stretches. The training part is put before rows that lack it. No window crosses that seam."""

    @classmethod
    def of(cls, train: Rows, rows: Rows) -> "Span":
        start, count = rows.train_start, len(train)
        if (
            start is not None
            and start >= 0
            and start + count <= len(rows)
            and _agree(train, rows.values[start : start + count])
        ):
            return cls(rows, slice(start, start + count), slice(None), (slice(0, len(rows)),))
        if start is not None and start <= 0 and len(rows) - start < count:
            return cls(train, slice(0, count), slice(-start, len(rows) - start), (slice(0, count),))
        both = Rows(np.concatenate([train.values, rows.values]), train.standardiser, 0)
        first, later = slice(0, count), slice(count, len(both))
        return cls(both, first, later, (first, later))
