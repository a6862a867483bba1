"""How the memory detector joins its windows with its relations, and then its channels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.method import Method, Recipe, Scores
from tab_ncl.detectors.rows import Reach, Rows, widest
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.methods.memory.windows import ChannelMemory, WindowMemory
from tab_ncl.signal.levels import drifts
from tab_ncl.signal.relations import MISFIT_ROWS, Regression


@dataclass(frozen=True)
class MemoryState:
    """Each channel's remembered `windows`, and the `relations` between channels if there are several."""

    windows: list[ChannelMemory]
    relations: Regression | None


class Memory(Method[MemoryState]):
    """`Memory` or, with a backbone, `X+NCL-Memory`."""

    state_type = MemoryState
    fewest_training_rows = 4
    remembers_rows = True

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.params = recipe.parameters(Parameters)
        self.is_causal = self.params.scaling == "fit"

    def _windows(self, channels: int) -> WindowMemory:
        return WindowMemory(self.params, self.encoder, channels)

    def fit(self, train: Rows) -> MemoryState:
        windows = self._windows(train.channels)
        memories = [windows.fit(x, keep_level=not drifts(x)) for x in train.each_channel()]
        if train.channels > 1 and self.params.relations:
            return MemoryState(memories, Regression.fit(train.table()))
        return MemoryState(memories, None)

    def score(self, state: MemoryState, rows: Rows, explain: bool) -> Scores:
        total = np.zeros(len(rows))
        by_channel = np.zeros(rows.values.shape, np.float32) if explain else None
        by_term: dict[str, np.ndarray] = {}
        linear = self.params.linear_up_to
        for channel, terms in enumerate(self._terms_by_channel(state, rows)):
            scores = np.max(list(terms.values()), 0)
            if by_channel is not None:
                by_channel[:, channel] = scores
                by_term = {name: np.maximum(by_term.get(name, own), own) for name, own in terms.items()}
            # Logarithmic, so that no channel drowns the rest; then cubed, so that quiet ones do not hide a loud one.
            total += np.logaddexp(0, linear * np.arcsinh(scores / linear)) ** 3
        return Scores(scores if rows.channels == 1 else np.cbrt(total), by_channel, by_term)

    def _terms_by_channel(self, state: MemoryState, rows: Rows) -> Iterator[dict[str, np.ndarray]]:
        """Yield for each channel the scores (T,) of its windows and of any relations, by the term's name."""
        windows = self._windows(rows.channels)
        misfits = None
        if state.relations:
            misfits = state.relations.misfits(rows.table(np.float32, self.is_causal), by_training=self.is_causal)
        for memory, x in zip(state.windows, rows.each_channel(self.is_causal), strict=True):
            terms = {"windows": windows.score(memory, x, rows.train_start, rows.first_wanted)}
            if misfits:
                terms["relations"] = next(misfits)
            yield terms

    def score_radius(self, state: MemoryState) -> int:
        return max(each.bank.length for each in state.windows[0].by_length)

    def reach(self, state: MemoryState) -> Reach | None:
        if not self.is_causal:
            return None
        reach = self._windows(len(state.windows)).reach(state.windows[0])
        if state.relations:
            return widest([reach, Reach(MISFIT_ROWS // 2, MISFIT_ROWS // 2)])
        return reach

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return self._windows(1).workload(training_points, scored_points)
