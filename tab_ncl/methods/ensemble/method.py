"""The ensemble as a method: which way of scoring suits which input."""

from dataclasses import dataclass, replace
from functools import cached_property

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.method import Method, Recipe, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.state import Arrays, flatten, rebuild
from tab_ncl.methods.ensemble.few_rows import SHORTEST_SPAN, FewRows
from tab_ncl.methods.ensemble.live import LiveTerms, fit_live, score_live
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.span import score_over_span
from tab_ncl.methods.ensemble.terms.memory import BackboneMemory

SCORE_RADIUS = (85, 512)  # rows: the least and the most that windows spread one odd row over
WINDOWS_IN_TRAINING = 8  # about how many of its longest windows a training part holds


@dataclass
class EnsembleState:
    """The training part. All else follows from it, and is computed when it is first needed."""

    method: "Ensemble"
    train: Rows

    @cached_property
    def live_terms(self) -> LiveTerms:
        return fit_live(self.train, self.method.params, self.method.encoder)

    @cached_property
    def few_rows(self) -> FewRows:
        recipe = self.method.recipe
        live = Ensemble(replace(recipe, settings=recipe.settings | {"live": True}))
        return FewRows.of(Fit.of(live, self.train), Fit(self.method, self, self.train))


class Ensemble(Method[EnsembleState]):
    """`Ensemble` or, with a backbone, `X+NCL-Ensemble`."""

    fewest_training_rows = 4
    remembers_rows = True

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.params = recipe.parameters(Parameters)
        # Over a span, scores are scaled afresh in each call, so held-out rows would say nothing more.
        self.overfits = self.params.live

    def fit(self, train: Rows) -> EnsembleState:
        return EnsembleState(self, Rows(train.values, train.standardiser, train_start=0))

    def score(self, state: EnsembleState, rows: Rows, explain: bool) -> Scores:
        if self.params.live:
            return score_live(state.live_terms, rows, explain).scores()
        if len(rows) < min(SHORTEST_SPAN, len(state.train)):
            return state.few_rows.score(rows, self.params, explain)
        return score_over_span(state.train, rows, self.params, self.encoder, explain)

    def reach(self, state: EnsembleState) -> Reach | None:
        return state.live_terms.reach if self.params.live else None

    def score_radius(self, state: EnsembleState) -> int:
        least, most = SCORE_RADIUS
        if not self.params.live:
            return most
        return min(max(len(state.train) // WINDOWS_IN_TRAINING, least), most)

    def stored(self, state: EnsembleState, train: Rows) -> Arrays:
        return flatten(state.train, "state")

    def restored(self, arrays: Arrays) -> EnsembleState:
        return EnsembleState(self, rebuild(Rows, arrays, "state"))

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        if not self.encoder:
            return []
        return BackboneMemory(1, self.encoder).workload(training_points, scored_points)
