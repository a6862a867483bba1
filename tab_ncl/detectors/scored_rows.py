"""What a stream gives back for the rows whose scores are final."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, TypeVar

import numpy as np


@dataclass(frozen=True, kw_only=True)
class ScoredRows:
    """A stream's results for T rows. All but the `score` are filled only if a threshold was given.

    Attributes:
        score: (T,): higher is more anomalous.
        flag: (T,): whether the row is an alarm.
        by_channel: (T, D): each channel's own score.
        by_term: Each term's score (T,), by its name.
        band: For a method that forecasts: each cell's expected, lowest and highest value (T, D, 3).
    """

    score: np.ndarray = field(default_factory=lambda: np.empty(0))
    flag: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    by_channel: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    by_term: dict[str, np.ndarray] = field(default_factory=dict)
    band: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.score)

    def cut(self, rows: slice) -> Self:
        """Return the results of just those rows."""
        arrays: dict[str, Any] = {name: getattr(self, name)[rows] for name in self._array_names()}
        return replace(self, by_term={name: scores[rows] for name, scores in self.by_term.items()}, **arrays)

    def _array_names(self) -> list[str]:
        return [each.name for each in fields(self) if isinstance(getattr(self, each.name), np.ndarray)]


AnyRows = TypeVar("AnyRows", bound=ScoredRows)


def joined(parts: Sequence[AnyRows]) -> AnyRows:
    """Return the parts one after another. A term that some parts lack counts as zero there."""
    filled = [part for part in parts if len(part)]
    if not filled:
        return parts[-1]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in filled]) for name in filled[0]._array_names()
    }
    terms = dict.fromkeys(name for part in filled for name in part.by_term)
    by_term = {name: np.concatenate([part.by_term.get(name, np.zeros(len(part))) for part in filled]) for name in terms}
    return replace(filled[0], by_term=by_term, **arrays)
