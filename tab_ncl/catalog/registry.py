"""From a name, however it is spelt, to a detector."""

from functools import cache
from typing import Any

from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.catalog.family import family
from tab_ncl.catalog.own import external_spec, is_address
from tab_ncl.catalog.tsb_ad import PREFIX, tsb_ad_specs
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.discovery import registered
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.factories import imported
from tab_ncl.names import matching, plain


@cache
def standalone_specs() -> list[DetectorSpec]:
    return list(registered("detector").values())


def detector_specs() -> list[DetectorSpec]:
    """Every detector but TSB-AD's own."""
    return [*standalone_specs(), *(spec for backbone in backbone_specs().values() for spec in family(backbone))]


def find_detector(name: Any) -> DetectorSpec:
    """Case and punctuation are forgiven. Ours win a clash with TSB-AD's, which a prefix always reaches."""
    if isinstance(name, DetectorSpec):
        return name
    if not isinstance(name, str) or (is_address(name) and plain(name.rpartition(":")[0]) != plain(PREFIX)):
        return external_spec(name, taken={*tsb_ad_specs(), *(spec.name for spec in detector_specs())})
    tsb_ad = tsb_ad_specs()
    by_name = {spec.name: spec for spec in detector_specs()}
    taken = set(map(plain, by_name))
    by_name |= {theirs: spec for theirs, spec in tsb_ad.items() if plain(theirs) not in taken}
    reachable = by_name | {PREFIX + theirs: spec for theirs, spec in tsb_ad.items()}
    if found := matching(name, reachable):
        return reachable[found[0]]
    raise TabNclError(f"There is no detector called {name!r}. {suggest(name, by_name)}")


def create(name: Any, seed: int = 0, *, device: str = "auto", precision: str = "auto", **settings: Any) -> Detector:
    """Make an unfitted detector.

    Args:
        name: A name that `tab-ncl list` shows. Or a detector of your own: an address such as `my_file.py:MyDetector`,
            a subclass of `Detector`, anything with PyOD's `fit` and `decision_function`, or a function.
        seed: For a detector that is random.
        device: Where a backbone runs: auto, cpu, cuda, cuda:1 or mps.
        precision: auto, float32 or bfloat16.
        settings: Those that `tab-ncl list NAME` shows, such as `k=8`.

    Example:
        >>> import tab_ncl
        >>> detector = tab_ncl.create("Last-1").fit([1, 2, 1, 2])
        >>> int(detector.decision_function([1, 2, 1, 9]).argmax())
        3
    """
    spec = find_detector(name)
    if spec.backbone:
        spec.backbone.require_installed()
    return imported(spec.build)(spec, seed=seed, device=device, precision=precision, **settings)
