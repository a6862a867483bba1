"""How the memory detector joins its windows with its relations, and then its channels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.methods.memory.windows import ChannelMemory, WindowMemory
from tab_ncl.signal.relations import MISFIT_ROWS, cross_fitted, misfit, regression
from tab_ncl.signal.scaling import z_scores


@dataclass(frozen=True)
class Regression:
    matrix: np.ndarray
    baseline: np.ndarray
    """(D, 2): the mean and spread of each channel's misfit."""


@dataclass(frozen=True)
class Remembered:
    windows: list[ChannelMemory]
    relations: Regression | None


class Memory(Method[Remembered]):
    state_type = Remembered
    fewest_training_rows = 4
    remembers_rows = True

    @property
    def windows(self) -> WindowMemory:
        return WindowMemory(self.recipe.parameters(Parameters), self.encoder)

    def fit(self, train: Rows) -> Remembered:
        tuned, relations = self.windows.tuned, None
        if train.channels > 1 and tuned.relations:
            misfits = map(misfit, cross_fitted(table := train.table(), folds=2).T)
            baseline = [(sizes.mean(), sizes.std() + tuned.smallest_misfit_spread) for sizes in misfits]
            relations = Regression(regression(table), np.array(baseline))
        return Remembered(self.windows.fit(train), relations)

    def _misfits(self, relations: Regression, rows: Rows) -> Iterator[np.ndarray]:
        causal = self.settings["scaling"] == "fit"
        residuals = relations.matrix.T.astype(np.float32) @ rows.table(np.float32, causal).T
        for residual, baseline in zip(residuals, relations.baseline, strict=True):
            yield z_scores(misfit(residual), baseline if causal else None)

    def score(self, state: Remembered, rows: Rows, explain: bool) -> Scores:
        evidence = {"windows": self.windows.score(state.windows, rows)}
        evidence |= {"relations": self._misfits(state.relations, rows)} if state.relations else {}
        total, linear, by_term = np.zeros(len(rows)), self.windows.tuned.linear_up_to, dict[str, np.ndarray]()
        by_channel = np.zeros(rows.values.shape, np.float32) if explain else None
        for channel, own in enumerate(zip(*evidence.values(), strict=True)):
            scores = np.max(own, 0)
            if by_channel is not None:
                by_channel[:, channel] = scores
                by_term = {name: np.maximum(by_term.get(name, x), x) for name, x in zip(evidence, own, strict=True)}
            # Logarithmic, so that no channel drowns the rest; then cubed, so that quiet ones do not hide a loud one.
            total += np.logaddexp(0, linear * np.arcsinh(scores / linear)) ** 3
        return Scores(scores if rows.channels == 1 else np.cbrt(total), by_channel, by_term)

    def spill(self, state: Remembered) -> int:
        return max(each.bank.length for each in state.windows[0].by_length)

    def reach(self, state: Remembered) -> Reach | None:
        furthest = max(self.spill(state), MISFIT_ROWS // 2 * bool(state.relations))
        reach = Reach(furthest, furthest, self.windows.common_stride(state.windows[0]))
        return reach if self.settings["scaling"] == "fit" else None

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return self.windows.workload(training_points, scored_points)
