"""Running other people's detectors, which use the global generators and score all channels at once."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from warnings import warn

import numpy as np

from tab_ncl.backbones.randomness import private_random_state
from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.state import Arrays
from tab_ncl.errors import TabNclError


class ThirdParty(Method[Any]):
    """A method that runs someone else's detector. Many fit and score in one call, so by default `fit` keeps the rows.

    Attributes:
        first_seed: The seed that their code gets when ours is 0.
        uses_torch: Whether torch's generators must be seeded too.
    """

    first_seed = 0
    uses_torch = True

    @abstractmethod
    def _call(self, state: Any, rows: Rows) -> Any:
        """Return the scores of the outside code. It gets a copy of any values, since some write to them."""

    def fit(self, train: Rows) -> Any:
        return {"train": train.values}

    def score(self, state: Any, rows: Rows, explain: bool) -> Scores:
        with self.isolated():
            scores = np.asarray(self._call(state, rows), dtype=np.float64)
        if not explain:
            return Scores(scores)
        if scores.size == rows.values.size:
            return Scores(scores, scores.reshape(rows.values.shape))
        warn(f"{self.name} scores all channels together, so their shares are unknown (NaN).", stacklevel=1)
        return Scores(scores, np.full(rows.values.shape, np.nan))

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Seed the global generators, for one thread at a time, and give them back as they were."""
        if self.uses_torch:
            import_module("torch")  # so that it is seeded, though their code may import it only later
        with private_random_state(self.first_seed + self.recipe.seed):
            yield


class ThirdPartyModel(ThirdParty):
    """A `ThirdParty` method whose state is a Python object, and which therefore cannot be saved."""

    def stored(self, state: Any, train: Rows) -> Arrays:
        raise TabNclError(f"{self.name} cannot be saved: its state is a Python object, and files hold no pickles.")
