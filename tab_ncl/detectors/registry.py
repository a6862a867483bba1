"""From a name, however it is spelt, to a detector."""

import re
from functools import cache
from importlib.metadata import entry_points
from typing import Any
from warnings import warn

from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.family import family
from tab_ncl.detectors.peers import PREFIX, peer_specs
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError, describe, suggest
from tab_ncl.objects import follow


@cache
def standalone_specs() -> list[DetectorSpec]:
    specs = []
    for entry in entry_points(group="tab_ncl.detectors"):
        try:
            specs.append(entry.load())
        except Exception as error:  # one broken plugin must not take the others down
            warn(f"The detector plugin {entry.name} failed to load: {describe(error)}", stacklevel=2)
    return specs


def detector_specs() -> list[DetectorSpec]:
    """Every detector but TSB-AD's own."""
    return [*standalone_specs(), *(spec for backbone in backbone_specs().values() for spec in family(backbone))]


def _plain(name: str) -> str:
    return re.sub(r"[-+_:.]", "_", name.strip().lower())


def find_detector(name: str) -> DetectorSpec:
    """Case and punctuation are forgiven. Ours win a clash with TSB-AD's, which a prefix always reaches."""
    peers = peer_specs()
    by_name = {spec.name: spec for spec in detector_specs()}
    taken = set(map(_plain, by_name))
    by_name |= {peer: spec for peer, spec in peers.items() if _plain(peer) not in taken}
    for known, spec in [*by_name.items(), *((PREFIX + peer, spec) for peer, spec in peers.items())]:
        if _plain(known) == _plain(name):
            return spec
    raise TabNclError(f"There is no detector called {name!r}. {suggest(name, by_name)}")


def create(name: str, seed: int = 0, *, device: str = "auto", precision: str = "auto", **settings: Any) -> Detector:
    """An unfitted detector, such as `create("Chronos+NCL", k=8)`. `tab-ncl list NAME` shows its settings."""
    spec = find_detector(name)
    if spec.backbone:
        spec.backbone.require_installed()
    return follow(spec.build)(spec, seed=seed, device=device, precision=precision, **settings)
