"""The backbone's error as a detector: its windows, and what lets several adapters share one pass."""

from collections.abc import Hashable, Sequence
from typing import cast

import numpy as np

from tab_ncl.adapters.readout import Readout
from tab_ncl.adapters.spec import adapters
from tab_ncl.backbones.windows import Layout, Workload
from tab_ncl.detectors.block import Block, Explanation, Reach, mean_over_channels
from tab_ncl.detectors.terms import TermDetector, Terms
from tab_ncl.factories import imported
from tab_ncl.methods.foundation.error import BackboneError, shared_pass


class ErrorDetector(TermDetector):
    @property
    def layout(self) -> Layout:
        assert self.spec.backbone is not None
        context, task = self.settings["context"], self.spec.backbone.task
        task = task if self.settings.get("reconstruction", True) else "forecast"
        if self.settings.get("target") == "input":
            return Layout(context, context, reconstructs=True, forecasts=False, repeats_forecast=True)
        horizon = self.settings["horizon"] if task == "forecast" else min(self.settings["horizon"], context)
        return Layout(context, horizon, reconstructs=task != "forecast", forecasts=task != "reconstruction")

    def choose_terms(self) -> Terms:
        readout = imported((self.spec.adapter and adapters()[self.spec.adapter].readout) or Readout)
        return Terms({"error": BackboneError(readout(self.settings, self.seed, self.layout, self.backbone_encoder))})

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        return mean_over_channels(self.terms.evidence(block)["error"], explanation.by_channel if explanation else None)

    def score_reach(self) -> Reach | None:
        # A channel that was constant in training is measured by all its later departures.
        return super().score_reach() if self.state["deviation"].all() else None

    def _held_out_scores(self, train: np.ndarray) -> np.ndarray:
        return np.empty(0)  # all but a few training windows are new to it already

    @property
    def term(self) -> BackboneError:
        return cast(BackboneError, (self.terms if self.state else self.choose_terms()).by_name["error"])

    @property
    def pass_key(self) -> Hashable:
        return self.term.pass_key

    @property
    def averages_channels(self) -> bool:
        return not self.term.mixes_channels

    @property
    def trainable_parameters(self) -> int:
        return self.term.readout.trainable_parameters

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return [Workload(self.layout.context, len(self.layout.ends(scored_points)))]

    def score_pass(
        self, sharing: Sequence["ErrorDetector"], block: Block, channels: range
    ) -> list[tuple[np.ndarray, float]]:
        terms = [detector.term.load(detector.terms.fitted["error"]) for detector in sharing]
        totals = [np.zeros(len(block)) for _ in terms]
        for of_channel in shared_pass(terms, block, channels):
            for total, scores in zip(totals, of_channel, strict=True):
                total += scores
        return [(total / block.channels, term.own_seconds) for total, term in zip(totals, terms, strict=True)]
