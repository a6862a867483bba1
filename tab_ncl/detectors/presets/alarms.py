"""`Ensemble-Alarms`: the ensemble's kinds of evidence, each calibrated by itself. See docs/alarms.md.

A sum of terms ranks well, but it smears a blip over its longest window and dilutes what only one term sees. Here a
score is the rarest single piece of evidence: the natural logarithm of the rows from one such event to the next.
"""

import math
from collections.abc import Mapping
from dataclasses import astuple
from typing import cast

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from tab_ncl.alarms.calibration import DEFAULT_RATE
from tab_ncl.alarms.tails import JOINED_GAP, Tail
from tab_ncl.detectors.presets.base import Evidence, Preset
from tab_ncl.detectors.scorer import Explanation, State
from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach, Standardiser
from tab_ncl.terms.flat_run import FlatRun
from tab_ncl.terms.relation_size import RelationSize
from tab_ncl.terms.season import FEWEST_CYCLES, Season
from tab_ncl.terms.sized import SizedTerm
from tab_ncl.terms.spike_size import SpikeSize
from tab_ncl.terms.value_range import ValueRange
from tab_ncl.terms.window_novelty import WindowNovelty
from tab_ncl.terms.window_shape import cycle_of

_LENGTHS, _WINDOWS_IN_TRAINING = (8, 32, 128), 10
_LONGEST_OUTLINE = 128
_CALIBRATION_ROWS = 100_000
_TESTS = 0.85
"""How many independent tests the terms of one channel amount to, found by simulation."""
_LINEAR_UP_TO = 30
_ROUNDING, _FEW_VALUES = 1e-5, 16


class Alarms(Preset):
    fewest_training_rows = 4
    remembers_windows = True

    def _standardiser_of(self, train: np.ndarray) -> Standardiser:
        """A channel that only ever moved by rounding is measured against its level, not against that movement."""
        plain = Standardiser.of(train)
        rounding = np.ptp(train, axis=0) <= np.maximum(_ROUNDING * np.abs(plain.mean), 1e-14)
        still = [tiny and len(np.unique(x)) <= _FEW_VALUES for tiny, x in zip(rounding, train.T, strict=True)]
        units = np.where(np.abs(plain.mean) > 1e-14, np.abs(plain.mean) / 2, 1)
        return Standardiser(plain.mean, np.where(still, units, plain.deviation))

    def _fit(self, train: np.ndarray) -> State:
        cycles = [cycle_of(x) for x in train.T]
        self.state["layout"] = np.array([len(train), max(set(cycles) - {0} or {0}, key=cycles.count)])
        state = super()._fit(train)
        dropped = max(len(train) - _CALIBRATION_ROWS, 0)
        slots = None if self._slots is None else self._slots[dropped:]
        block = Block(train[dropped:], self.standardiser, -dropped, slots=slots)
        for name, term in self.sized.items():
            fitted, apart = self.fitted[name], max(term.width // 2, JOINED_GAP)
            tails = (
                Tail.of(x, apart, term.floor(fitted, index)) for index, x in enumerate(term.normal_sizes(fitted, block))
            )
            state[f"tails {name}"] = np.array([astuple(tail) for tail in tails])
        return state

    @property
    def sized(self) -> Mapping[str, SizedTerm]:
        return cast(Mapping[str, SizedTerm], self.terms)

    def choose_terms(self, channels: int) -> dict[str, Term]:
        """From the sharpest to the broadest."""
        (rows, cycle), period = self.state["layout"].tolist(), self.settings["period"]
        terms: dict[str, SizedTerm] = {"spike": SpikeSize(), "range": ValueRange(), "flat": FlatRun()}
        terms |= {f"amplitude {n}": WindowNovelty(n) for n in _LENGTHS if _WINDOWS_IN_TRAINING * n <= rows}
        if cycle and _WINDOWS_IN_TRAINING * (length := min(cycle, _LONGEST_OUTLINE)) <= rows:
            terms["cycle"] = WindowNovelty(length, outline=True)
        if period > 1 and (FEWEST_CYCLES - 0.5) * period <= rows:
            terms["season"] = Season(period)
        if channels > 1 and rows >= 128:
            terms["relations"] = RelationSize()
        return dict(sorted(terms.items(), key=lambda item: item[1].width))

    def join(self, evidence: Evidence, block: Block, explanation: Explanation | None) -> np.ndarray:
        highest, clear = np.zeros(len(block)), self.threshold_for(DEFAULT_RATE)
        for name, term in self.sized.items():
            # A broad false alarm costs more rows than a sharp one, so broad terms get less of the rate.
            handicap = math.log(max(term.width / 8, 1))
            # Where sharper evidence is clear, it explains this term's smear, which is then eroded away.
            span = _smear(term) * 2 + 1
            explained = maximum_filter1d(highest, span, mode="nearest") > clear if term.width > 1 else None
            own = np.zeros(len(block))
            for channel, (sizes, tail) in enumerate(zip(evidence[name], self.state[f"tails {name}"], strict=True)):
                rarity = Tail(*tail).surprise(sizes) - handicap
                if explained is not None and explained.any():
                    rarity = np.where(explained, minimum_filter1d(rarity, span, mode="nearest"), rarity)
                rarity = np.minimum(rarity, _LINEAR_UP_TO * (1 + np.log(np.maximum(rarity / _LINEAR_UP_TO, 1))))
                np.maximum(own, rarity, out=own)
                if explanation:
                    np.maximum(explanation.by_channel[:, channel], rarity, out=explanation.by_channel[:, channel])
            np.maximum(highest, own, out=highest)
            if explanation:
                explanation.by_term[name] = own.astype(np.float32)
        return highest

    def _reach(self) -> Reach | None:
        back = ahead = 0
        stride = 1
        for name, term in self.sized.items():
            own = term.reach(self.fitted[name])
            assert own is not None
            back, ahead = (max(so_far, more) + _smear(term) for so_far, more in ((back, own.back), (ahead, own.ahead)))
            stride = math.lcm(stride, own.stride)
        return Reach(back, ahead, stride)

    def threshold_for(self, false_alarms: float, new_rows: bool = True) -> float:
        self._require_fitted()
        return math.log(_TESTS * len(self.state["mean"]) / false_alarms)


def _smear(term: SizedTerm) -> int:
    """How many rows to either side of an odd row the term is raised."""
    return term.width * 3 // 4 + 1 if term.width > 1 else 0
