"""Scoring with the training part as the only reference and scale, so that the ensemble can stream.

sensor = memory + shape + cycle + points + spikes
score = pooled sensors + highest sensor + joint + relations + switches
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tab_ncl.detectors.rows import Reach, Rows, widest
from tab_ncl.methods.ensemble.channels import Roles
from tab_ncl.methods.ensemble.evidence import TermSum
from tab_ncl.methods.ensemble.formula import sensor_terms
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.scales import LiveScale, Shares
from tab_ncl.methods.ensemble.terms.base import ChannelsTerm, FittedTerm
from tab_ncl.methods.ensemble.terms.together import channels_terms

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder


class WeightedFit(NamedTuple):
    name: str
    weight: float
    fitted: FittedTerm


@dataclass(frozen=True)
class LiveTerms:
    """Every term, fitted on the training part."""

    by_sensor: dict[int, list[WeightedFit]]
    together: list[ChannelsTerm]

    @property
    def reach(self) -> Reach:
        of_sensors = [term.fitted.reach for terms in self.by_sensor.values() for term in terms]
        return widest([*of_sensors, *(term.reach for term in self.together)])


def fit_live(train: Rows, params: Parameters, encoder: "Encoder | None") -> LiveTerms:
    roles = Roles.of(train.values, train.values)
    terms = sensor_terms(params, roles, encoder)
    by_sensor = {}
    for channel in roles.sensors:
        x = train.channel(channel)
        by_sensor[channel] = [WeightedFit(term.name, weight, term.fit(x)) for term, weight in terms]
    return LiveTerms(by_sensor, channels_terms(train, roles, params.reference, params.without))


def score_live(terms: LiveTerms, rows: Rows, explain: bool) -> TermSum:
    """Return the sum of the fitted terms on those rows. If `explain`, it keeps each channel's part."""
    evidence = TermSum(rows, LiveScale(), explain)
    evidence.add_sensors((channel, _sensor_shares(fits, rows, channel)) for channel, fits in terms.by_sensor.items())
    for term in terms.together:
        term.add_to(evidence, rows)
    return evidence


def _sensor_shares(fits: list[WeightedFit], rows: Rows, channel: int) -> Shares:
    x = rows.channel(channel)
    return {term.name: term.weight * term.fitted.score(x, rows.train_start) for term in fits}
