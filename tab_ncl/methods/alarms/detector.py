"""Which terms the alarms have, how each is calibrated, and how they are joined."""

import math
from collections.abc import Mapping
from dataclasses import astuple
from typing import cast

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from tab_ncl.detectors.block import Block, Explanation, Reach, Standardiser
from tab_ncl.detectors.calibration import DEFAULT_RATE
from tab_ncl.detectors.state import Arrays
from tab_ncl.detectors.tails import JOINED_GAP, Tail
from tab_ncl.detectors.terms import TermDetector, Terms
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.relations import Relations
from tab_ncl.methods.alarms.rows import Flat, Range, Spike
from tab_ncl.methods.alarms.season import FEWEST_CYCLES, Season
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.methods.alarms.windows import Amplitude, Cycle
from tab_ncl.signal.periods import cycle_of


class Alarms(TermDetector):
    fewest_training_rows = 4
    remembers_windows = True

    @property
    def given(self) -> Parameters:
        return self.parameters_as(Parameters)

    def _standardiser_of(self, train: np.ndarray) -> Standardiser:
        """A channel that only ever moved by rounding is measured against its level, not against that movement."""
        plain = Standardiser.of(train)
        rounding = np.ptp(train, axis=0) <= np.maximum(self.given.rounding * np.abs(plain.mean), 1e-14)
        still = [tiny and len(np.unique(x)) <= self.given.few_values for tiny, x in zip(rounding, train.T, strict=True)]
        units = np.where(np.abs(plain.mean) > 1e-14, np.abs(plain.mean) / 2, 1)
        return Standardiser(plain.mean, np.where(still, units, plain.deviation))

    def _fit(self, train: np.ndarray) -> Arrays:
        cycles = [cycle_of(x) for x in train.T]
        self.state["layout"] = np.array([len(train), max(set(cycles) - {0} or {0}, key=cycles.count)])
        state = super()._fit(train)
        block = self.training_block.rows(max(len(train) - self.given.calibration_rows, 0))
        for name, term in self.sized.items():
            fitted, apart = self.terms.fitted[name], max(term.width // 2, JOINED_GAP)
            tails = (
                Tail.of(x, apart, term.floor(fitted, index)) for index, x in enumerate(term.normal_sizes(fitted, block))
            )
            state[f"tails {name}"] = np.array([astuple(tail) for tail in tails])
        return state

    @property
    def sized(self) -> Mapping[str, SizedTerm]:
        return cast(Mapping[str, SizedTerm], self.terms.by_name)

    def choose_terms(self) -> Terms:
        """From the sharpest to the broadest."""
        given, (rows, cycle) = self.given, self.state["layout"].tolist()
        terms: dict[str, SizedTerm] = {"spike": Spike(given), "range": Range(given), "flat": Flat(given)}
        terms |= {f"amplitude {n}": Amplitude(given, n) for n in given.lengths if given.windows_in_training * n <= rows}
        if cycle and given.windows_in_training * (length := min(cycle, given.longest_cycle)) <= rows:
            terms["cycle"] = Cycle(given, length)
        if given.period > 1 and (FEWEST_CYCLES - 0.5) * given.period <= rows:
            terms["season"] = Season(given, self.circumstances.step)
        if self.channel_count > 1 and rows >= given.relation_rows:
            terms["relations"] = Relations(given)
        return Terms(dict(sorted(terms.items(), key=lambda item: item[1].width)))

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        evidence, linear = self.terms.evidence(block), self.given.linear_up_to
        highest, clear = np.zeros(len(block)), self.threshold_for(DEFAULT_RATE)
        for name, term in self.sized.items():
            # A broad false alarm costs more rows than a sharp one, so broad terms get less of the rate.
            breadth = math.log(max(term.width / self.given.sharp_width, 1))
            # Where sharper evidence is clear, it explains this term's spill, which is then eroded away.
            span = term.spill * 2 + 1
            explained = maximum_filter1d(highest, span, mode="nearest") > clear if term.width > 1 else None
            own = np.zeros(len(block))
            for channel, (sizes, tail) in enumerate(zip(evidence[name], self.state[f"tails {name}"], strict=True)):
                rarity = Tail(*tail).surprise(sizes) - breadth
                if explained is not None and explained.any():
                    rarity = np.where(explained, minimum_filter1d(rarity, span, mode="nearest"), rarity)
                rarity = np.minimum(rarity, linear * (1 + np.log(np.maximum(rarity / linear, 1))))
                np.maximum(own, rarity, out=own)
                if explanation:
                    np.maximum(explanation.by_channel[:, channel], rarity, out=explanation.by_channel[:, channel])
            np.maximum(highest, own, out=highest)
            if explanation:
                explanation.by_term[name] = own.astype(np.float32)
        return highest

    def score_reach(self) -> Reach | None:
        back = ahead = 0
        stride = 1
        for name, term in self.sized.items():
            own = term.reach(self.terms.fitted[name])
            assert own is not None
            back, ahead = (max(so_far, more) + term.spill for so_far, more in ((back, own.back), (ahead, own.ahead)))
            stride = math.lcm(stride, own.stride)
        return Reach(back, ahead, stride)

    def threshold_for(self, false_alarms: float, new_rows: bool = True) -> float:
        self._require_fitted()
        return math.log(self.given.tests * self.channel_count / false_alarms)
