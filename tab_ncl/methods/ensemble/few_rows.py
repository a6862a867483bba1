"""Scoring rows that are too few to be a reference for themselves."""

from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.calibration import DEFAULT_RATE
from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.method import Scores
from tab_ncl.detectors.rows import Rows
from tab_ncl.methods.ensemble.channels import Roles, sensors_in
from tab_ncl.methods.ensemble.live import score_live
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.terms.remoteness import FLAGGED_DISTANCE, Remoteness, ranges_beyond_training

SHORTEST_SPAN = 256  # rows
SMALLEST_SPREAD = 0.1  # live scores that hardly vary are not magnified


@dataclass(frozen=True)
class FewRows:
    """Live scores, moved to the scale of a span's scores so that the same threshold holds for both.

    Attributes:
        live: The live ensemble, fitted on the same training part.
        centre: Its mean score on normal rows, which is taken away.
        factor: What the rest is multiplied by.
    """

    live: Fit
    centre: float
    factor: float

    @classmethod
    def of(cls, live: Fit, span: Fit) -> "FewRows":
        """Work out how live scores map onto a span's, from the two kinds of ensemble fitted on the same rows."""
        normal = np.concatenate([live.training_scores, live.held_out_scores])
        centre = normal.mean()
        factor = span.training_scores.std() / (normal.std() + SMALLEST_SPREAD)
        live_margin = live.threshold_for(DEFAULT_RATE) - centre
        span_threshold = span.threshold_for(DEFAULT_RATE)
        if live_margin > 0 and span_threshold > 0:  # what is usual live must stay under the span's threshold
            factor = min(factor, span_threshold / live_margin)
        return cls(live, centre, factor)

    def score(self, rows: Rows, params: Parameters, explain: bool) -> Scores:
        evidence = score_live(self.live.state.live_terms, rows, explain)
        shift = self.centre / len(evidence.by_term)
        evidence.by_term = {name: self.factor * (scores - shift) for name, scores in evidence.by_term.items()}
        train = self.live.training
        sensors = sensors_in(train, rows, Roles.of(train.values, rows.values))
        if params.without != Remoteness.name:
            # Rows that are too few for a window have little other evidence, so here a lone row counts.
            furthest = np.zeros(len(rows))
            for sensor in sensors:
                distance = ranges_beyond_training(sensor)
                evidence.attribute(sensor.channel, Remoteness.floor * np.log1p(distance))
                furthest = np.maximum(furthest, distance)
            evidence.add(Remoteness.name, Remoteness.floor * np.log1p(furthest))
            evidence.forced_flags |= furthest > 2 * FLAGGED_DISTANCE
        return evidence.scores()
