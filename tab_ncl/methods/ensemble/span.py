"""Scoring a whole span, which is a second reference and the scale of every term.

With z for a z-score over the span, and each term with its weight:

    sensor = memory + amplitude + shape + cycle + texture - surroundings + points + spikes
    score = z(mean of z(sensor)) + z(highest z(sensor)) + joint + relations + switches
            + dynamics + level + bursts + lasting + episodes + remoteness
"""

from typing import TYPE_CHECKING

from tab_ncl.detectors.method import Scores
from tab_ncl.detectors.rows import Rows
from tab_ncl.methods.ensemble.channels import Roles, Sensor, sensors_in
from tab_ncl.methods.ensemble.evidence import TermSum
from tab_ncl.methods.ensemble.formula import sensor_terms
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.scales import Shares, SpanScale, total_of
from tab_ncl.methods.ensemble.terms.base import LiveTerm
from tab_ncl.methods.ensemble.terms.bursts import Bursts
from tab_ncl.methods.ensemble.terms.dynamics import Dynamics
from tab_ncl.methods.ensemble.terms.lasting import Episodes, Lasting, Level
from tab_ncl.methods.ensemble.terms.points import Points, Spikes
from tab_ncl.methods.ensemble.terms.remoteness import Remoteness
from tab_ncl.methods.ensemble.terms.together import channels_terms
from tab_ncl.methods.ensemble.terms.windows import Surroundings

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

WeightedTerms = list[tuple[LiveTerm, float]]


def score_over_span(train: Rows, rows: Rows, params: Parameters, encoder: "Encoder | None", explain: bool) -> Scores:
    """Score `rows` with both the training part and those rows themselves as references."""
    roles = Roles.of(train.values, rows.values)
    sensors = sensors_in(train, rows, roles)
    terms = sensor_terms(params, roles, encoder)
    evidence = TermSum(rows, SpanScale(), explain)
    evidence.add_sensors((sensor.channel, _sensor_shares(sensor, terms, roles, params)) for sensor in sensors)
    for term in channels_terms(train, roles, params.reference, params.without):
        term.add_to(evidence, rows)
    _add_span_terms(evidence, sensors, roles, params)
    if params.without != Remoteness.name:
        Remoteness().add_to(evidence, sensors)
    return evidence.scores()


def _sensor_shares(sensor: Sensor, terms: WeightedTerms, roles: Roles, params: Parameters) -> Shares:
    """Return each term's weighted scores (T,) for one sensor."""
    shares = {term.name: weight * term.over_span(sensor) for term, weight in terms}
    if sensor.waviness and roles.costly_share and params.without != Surroundings.name:
        of_windows = {name: scores for name, scores in shares.items() if name not in (Points.name, Spikes.name)}
        correction = Surroundings().correction(sensor, total_of(of_windows, len(sensor.x)))
        shares[Surroundings.name] = roles.costly_share * correction
    return shares


def _add_span_terms(evidence: TermSum, sensors: list[Sensor], roles: Roles, params: Parameters) -> None:
    """Add the terms that need the sum of all the others."""
    total = evidence.total
    unit = max(total.std(), 1)  # these terms are weighted as additions to a z-score
    others = total / unit
    for term in (Dynamics(roles.costly_share), Level(), Bursts(), Lasting(), Episodes()):
        if term.name == params.without:
            continue
        scores = term.score(sensors, others, evidence)
        if scores is not None:
            evidence.add(term.name, unit * term.weight * scores)
