"""A whole detector: one that scores and flags, and can be saved."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tab_ncl.detectors.flagger import Flagger
from tab_ncl.detectors.scorer import State
from tab_ncl.detectors.storage import write_detector
from tab_ncl.detectors.stream import History
from tab_ncl.errors import TabNclError, describe
from tab_ncl.terms.block import Standardiser


class Detector(Flagger):
    """Subclasses write `_score`, and `_fit` if they learn. What they learn goes in `self.state`, which is saved."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted detector to the one file `path`, which `tab_ncl.load` reads."""
        self._require_fitted()
        state = {"training_scores": self.decision_scores_, "threshold": np.array(self.threshold_)} | self._stored()
        if history := self.recent_history:
            state["history/values"], state["history/position"] = history.values, np.array(history.position)
            state["history/unit"] = history.standardiser.deviation
            state |= {} if history.slots is None else {"history/slots": history.slots}
        self._require_storable(state)
        provenance = self.provenance()
        description = {
            "detector": self.spec.name,
            "address": self.spec.address,
            "seed": self.seed,
            "settings": self.settings,
            "channels": self.channels,
            "revision": provenance.get("revision"),
            "precision": provenance.get("precision", self.precision),
            "notes": self.saved_notes,
        }
        write_detector(Path(path), description, state)

    def _stored(self) -> State:
        return self.state

    def _require_storable(self, state: State) -> None:
        """What a subclass keeps outside `state` is not saved, so a copy that has only `state` must score alike."""
        advice = "Return all that `_fit` learns as a dictionary of numeric arrays."
        for name, value in state.items():
            if not isinstance(name, str) or np.asarray(value).dtype.kind not in "biuf":
                raise TabNclError(f"{self.spec.name} cannot be saved: {name!r} is not a numeric array. {advice}")
        if self._train is None or type(self).__module__.startswith("tab_ncl."):
            return
        copy = self.__sklearn_clone__()
        copy.restore_saved({name: np.array(value) for name, value in state.items()}, None, {})
        try:
            scores = copy.decision_function(self._train)
        except Exception as error:
            raise TabNclError(
                f"{self.spec.name} cannot be saved: a copy fails with {describe(error)}. {advice}"
            ) from error
        if not (self.spec.random or np.allclose(scores, self.decision_scores_)):
            raise TabNclError(f"{self.spec.name} cannot be saved: a copy scores differently. {advice}")

    def restore_saved(self, state: State, channels: list[str] | None, notes: dict[str, Any]) -> None:
        """Become the fitted detector that `save` wrote."""
        self.state = {name: array for name, array in state.items() if not name.startswith("history/")}
        self.channels, self.saved_notes = channels, notes
        if "history/values" in state:
            standardiser = Standardiser(state["mean"], state["history/unit"])
            self.recent_history = History(
                state["history/values"], int(state["history/position"]), standardiser, state.get("history/slots")
            )
