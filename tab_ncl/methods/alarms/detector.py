"""Which terms the alarms have, how each is calibrated, and how they are joined.

Every channel has an expectation. The other terms compare it with the training part: as it is if it is a plant's or a
signal's, and by its departures from the expectation if it follows the calendar, so that growth is no event.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from tab_ncl.detectors.block import Block, Explanation, Reach, Standardiser
from tab_ncl.detectors.calibration import default_rate
from tab_ncl.detectors.state import Arrays
from tab_ncl.detectors.tails import JOINED_GAP, Tail
from tab_ncl.detectors.terms import Term, TermDetector, Terms
from tab_ncl.methods.alarms.expectation import Channel, Expectation, Expected
from tab_ncl.methods.alarms.gaps import bridged, longest_usual_step, unjudged
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.relations import Relations
from tab_ncl.methods.alarms.rows import Flat, Range, Spike
from tab_ncl.methods.alarms.season import FixedSeason
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.methods.alarms.windows import Amplitude, Cycle
from tab_ncl.signal.calendar import FEWEST_CYCLES
from tab_ncl.signal.periods import cycle_of

EXPECTATION = "expectation"
_OF_VALUES = ("flat", "spike")
"""The terms that growth cannot mislead, and that therefore judge every channel as it is."""


class Alarms(TermDetector):
    remembers_windows = True
    forecasts_by_the_calendar = True

    @property
    def given(self) -> Parameters:
        return self.parameters_as(Parameters)

    @property
    def sized(self) -> dict[str, SizedTerm]:
        return {name: term for name, term in self.terms.by_name.items() if isinstance(term, SizedTerm)}

    @property
    def expectation(self) -> tuple[Expectation, Any] | None:
        """The term and its state. One that was saved in format 2 has none."""
        if not isinstance(term := self.terms.by_name.get(EXPECTATION), Expectation):
            return None
        term.circumstances = self.circumstances
        return term, self.terms.fitted[EXPECTATION]

    def _standardiser_of(self, train: np.ndarray) -> Standardiser:
        """A channel that only ever moved by rounding is measured against its level, not against that movement."""
        plain, given = Standardiser.of(train), self.given
        rounding = np.ptp(train, axis=0) <= given.rounding * np.abs(plain.mean)
        still = [tiny and len(np.unique(x)) <= given.few_values for tiny, x in zip(rounding, train.T, strict=True)]
        return Standardiser(
            plain.mean, np.where(still, np.where(plain.mean, np.abs(plain.mean) / 2, 1), plain.deviation)
        )

    def choose_terms(self) -> Terms:
        """From the sharpest to the broadest."""
        given, (rows, cycle) = self.given, self.state["layout"].tolist()
        sized: dict[str, SizedTerm] = {"spike": Spike(given), "range": Range(given), "flat": Flat(given)}
        sized |= {f"amplitude {n}": Amplitude(given, n) for n in given.lengths if given.windows_in_training * n <= rows}
        if cycle and given.windows_in_training * (length := min(cycle, given.longest_cycle)) <= rows:
            sized["cycle"] = Cycle(given, length)
        if self.channel_count > 1 and rows >= given.relation_rows:
            sized["relations"] = Relations(given)
        terms: dict[str, Term] = {}
        if "usual step" in self.state:
            terms[EXPECTATION] = Expectation(given, self.circumstances, self.backbone_encoder)
        elif given.period > 1 and FEWEST_CYCLES * given.period <= rows:
            sized["season"] = FixedSeason(given, self.circumstances.step)
        return Terms(terms | (dict(sorted(sized.items(), key=lambda item: item[1].width)) if rows >= 4 else {}))

    def _fit(self, train: np.ndarray) -> Arrays:
        given, block = self.given, self.training_block
        self.state["usual step"] = np.array(longest_usual_step(block.times, given))
        expectation = Expectation(given, self.circumstances, None)
        learnt = expectation.fit(block)
        seen_by = self._views(block, expectation.departures(learnt, block))
        cycles = [cycle_of(block.channel(n)) for n, each in enumerate(learnt.channels) if not each.by_calendar]
        self.state["layout"] = np.array([len(train), max(set(cycles) - {0} or {0}, key=cycles.count)])
        self.terms, state = self.choose_terms(), self.recognition(train)
        self.terms.fitted = {EXPECTATION: learnt}
        for name, term in self.sized.items():
            fitted = self.terms.fitted[name] = term.fit(seen_by(name))
            latest, tails, usual = seen_by(name).rows(max(len(train) - given.calibration_rows, 0)), [], []
            for index, sizes in enumerate(term.normal_sizes(fitted, latest)):
                if name not in _OF_VALUES:  # departures from the cycles that a season was fitted on are too small
                    sizes = sizes[-max(len(train) - int(learnt.channels[index].first.warming), given.sharp_rows) :]
                floor = term.floor(fitted, index)
                tails.append(astuple(tail := Tail.of(sizes, max(term.width // 2, JOINED_GAP), floor)))
                usual.append(max(given.habit_slack * np.quantile(sizes, given.habit_quantile), floor, tail.start / 2))
            state |= {f"tails {name}": np.array(tails), f"usual {name}": np.array(usual)}
        return state

    def _views(self, block: Block, departures: dict[int, np.ndarray]) -> Callable[[str], Block]:
        """What each term judges, given the departures of the channels that follow the calendar."""
        plain = seen = replace(block, values=bridged(block.values, block.blank, self.given))
        if departures:
            values, (mean, deviation) = block.values.copy(), astuple(block.standardiser)
            for index, x in departures.items():
                values[:, index] = mean[index] + deviation[index] * x
            seen = replace(block, values=bridged(values, block.blank, self.given))
        return lambda name: plain if name in _OF_VALUES else seen

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        given, highest, expected, holidays = self.given, np.zeros(len(block)), [], np.zeros(len(block), bool)

        def add(name: str, by_channel: Iterator[np.ndarray]) -> None:
            own = np.zeros(len(block))
            for channel, rarity in enumerate(by_channel):
                linear = given.linear_up_to
                rarity = np.minimum(rarity, linear * (1 + np.log(np.maximum(rarity / linear, 1))))
                np.maximum(own, rarity, out=own)
                if explanation:
                    np.maximum(explanation.by_channel[:, channel], rarity, out=explanation.by_channel[:, channel])
            np.maximum(highest, own, out=highest)
            if explanation:
                explanation.by_term[name] = own.astype(np.float32)

        if self.expectation:
            term, learnt = self.expectation
            expected, holidays = list(term.expect(learnt, block)), term.holidays(block)
            add(EXPECTATION, (each.rarity for each in expected))
            if explanation and explanation.threshold is not None:
                explanation.bands = np.stack([each.band(explanation.threshold) for each in expected], 2)
        seen_by = self._views(block, {n: x.departures for n, x in enumerate(expected) if x.channel.by_calendar})
        clear = self.threshold_for(default_rate(self.circumstances.step))
        usual_step = float(self.state.get("usual step", 1.5 * (self.circumstances.step or np.inf)))
        for name, sized in self.sized.items():
            excused = unjudged(block, holidays, usual_step, sized, given)
            explained = _spread_over(highest > clear, sized) if sized.width > 1 else np.zeros(len(block), bool)
            add(name, self._rarities(name, seen_by(name), expected, explained, excused))
        return highest

    def _rarities(
        self, name: str, block: Block, expected: list[Expected], explained: np.ndarray, excused: np.ndarray
    ) -> Iterator[np.ndarray]:
        given, term, training_rows = self.given, self.sized[name], int(self.state["layout"][0])
        first_new = 0 if block.train_start is None else max(block.train_start + training_rows, 0)
        relearns = self.circumstances.relearns and expected and first_new < len(block)
        for channel, sizes in enumerate(term.score(self.terms.fitted[name], block)):
            if expected and not _judges(name, term, expected[channel].channel, training_rows, given):
                yield np.zeros(len(block))
                continue
            if name == "spike" and expected:
                sizes = sizes / expected[channel].growth(block.standardiser.mean[channel])
            if relearns:
                recent = pd.Series(sizes).rolling(given.habit_rows).quantile(given.habit_quantile).fillna(0)
                sizes[first_new:] /= np.maximum(recent.to_numpy()[first_new:] / self.state[f"usual {name}"][channel], 1)
            rarity = Tail(*self.state[f"tails {name}"][channel]).surprise(sizes)
            rarity -= math.log(max(term.width / given.sharp_width, 1))
            if explained.any():  # sharper evidence accounts for this term's spill, which is eroded away
                rarity = np.where(explained, minimum_filter1d(rarity, 2 * term.spill + 1, mode="constant"), rarity)
            yield np.where(excused[:, channel], 0, rarity)

    def score_reach(self) -> Reach | None:
        given, back, ahead, stride = self.given, 0, 0, 1
        for name, term in self.terms.by_name.items():
            own, spill = term.reach(self.terms.fitted[name]), getattr(term, "spill", 0)
            assert own is not None
            back = max(back, own.back + given.habit_rows * self.circumstances.relearns) + spill
            ahead, stride = max(ahead, own.ahead) + spill, math.lcm(stride, own.stride)
        return Reach(back + given.bridged_rows + 1, ahead + given.bridged_rows + 1, stride)

    def _carried_past(self, history: Block, rows: int) -> Arrays | None:
        return self.expectation[0].carried_past(self.expectation[1], history, rows) if self.expectation else None

    def threshold_for(self, false_alarms: float, new_rows: bool = True) -> float:
        self._require_fitted()
        return math.log(self.given.tests * self.channel_count / false_alarms)


def _judges(name: str, term: SizedTerm, channel: Channel, training_rows: int, given: Parameters) -> bool:
    """Departures last long, so it takes many rows to know how large they get."""
    if not channel.by_calendar or name == "flat":
        return True
    needed = given.sharp_rows if term.width <= given.sharp_width else given.broad_rows
    return name != "cycle" and training_rows - channel.first.warming >= needed


def _spread_over(marks: np.ndarray, term: SizedTerm) -> np.ndarray:
    """The rows at which the term is raised by one of `marks`. Those at either end share the outermost window."""
    raised, half = maximum_filter1d(marks, 2 * term.spill + 1, mode="nearest"), min(term.width // 2, len(marks) - 1)
    raised[:half] |= raised[half]
    raised[len(marks) - half :] |= raised[-half - 1]
    return raised
