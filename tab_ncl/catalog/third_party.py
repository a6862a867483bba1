"""Running other people's detectors, which use the global generators and score all channels at once."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from warnings import warn

import numpy as np

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.state import Arrays
from tab_ncl.errors import TabNclError


class ThirdPartyDetector(Detector):
    """Many fit and score in one call, so the training part is kept until then."""

    first_seed = 0

    @abstractmethod
    def _call(self, values: np.ndarray) -> Any:
        """The scores of a copy of the values, which may be written to."""

    def _fit(self, train: np.ndarray) -> Arrays:
        return {"train": train}

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        with self.isolated():
            scores = np.asarray(self._call(values.copy()), dtype=np.float64)
        if by_channel is not None and scores.size == by_channel.size:
            by_channel[:] = scores.reshape(by_channel.shape)
        elif by_channel is not None:
            warn(f"{self.spec.name} scores all channels together, so their shares are unknown (NaN).", stacklevel=1)
            by_channel[:] = np.nan
        return scores

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Seeds the global generators, for one thread at a time, and gives them back as they were."""
        import torch

        from tab_ncl.backbones.encoder import private_random_state

        with private_random_state(self.first_seed + self.seed), torch.random.fork_rng():
            torch.manual_seed(self.first_seed + self.seed)
            yield


class ThirdPartyModel(ThirdPartyDetector):
    """One whose fit leaves a Python object."""

    def _require_storable(self, arrays: Arrays) -> None:
        raise TabNclError(f"{self.spec.name} cannot be saved: its state is a Python object, and files hold no pickles.")
