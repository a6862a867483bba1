"""Which terms each sensor gets, and with what weight."""

from typing import TYPE_CHECKING

from tab_ncl.methods.ensemble.channels import Roles
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.terms.base import LiveTerm
from tab_ncl.methods.ensemble.terms.memory import BACKBONE_SHARE, BackboneMemory, Memory
from tab_ncl.methods.ensemble.terms.points import Points, Spikes
from tab_ncl.methods.ensemble.terms.windows import Amplitude, Cycle, Shape, Texture

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder


def sensor_terms(params: Parameters, roles: Roles, encoder: "Encoder | None") -> list[tuple[LiveTerm, float]]:
    """Return each term of a sensor with its weight. Among many sensors, the costly terms fade out."""
    costly_share = roles.costly_share
    shares: list[tuple[LiveTerm, float]] = [(Points(), 1.0)]
    if params.live:
        # Against the training part alone, `amplitude` says what `memory` does, so it only takes over as that fades.
        shares.append((Amplitude(Amplitude.few_lengths, params.reference), 1 - costly_share))
    else:
        lengths = Amplitude.all_lengths if costly_share else Amplitude.few_lengths
        shares.append((Amplitude(lengths, params.reference), 1.0))
    shares += [(term, costly_share) for term in _costly_terms(params, len(roles.sensors), encoder)]
    return [(term, share * term.weight) for term, share in shares if share and term.name != params.without]


def _costly_terms(params: Parameters, sensors: int, encoder: "Encoder | None") -> list[LiveTerm]:
    """Return the terms of one sensor that fade out when a series has many sensors, because they are slow."""
    terms: list[LiveTerm] = [Shape(params.reference, params.live), Cycle(params.reference, params.live), Spikes()]
    if encoder and params.without != BackboneMemory.name:
        terms.append(Memory(sensors, params.live, weight=1 - BACKBONE_SHARE))
        terms.append(BackboneMemory(sensors, encoder))
    else:
        terms.append(Memory(sensors, params.live, weight=1.0))
    if not params.live:
        terms.append(Texture(params.reference))
    return terms
