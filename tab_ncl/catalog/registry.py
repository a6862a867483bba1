"""From a name, however it is spelt, to a detector."""

from functools import cache
from itertools import chain
from typing import Any

from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.catalog.family import family
from tab_ncl.catalog.own import is_address, own_spec
from tab_ncl.catalog.tab import PREFIX as TAB_PREFIX
from tab_ncl.catalog.tab import tab_specs
from tab_ncl.catalog.tsb_ad import PREFIX as TSB_AD_PREFIX
from tab_ncl.catalog.tsb_ad import tsb_ad_specs
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.discovery import registered
from tab_ncl.errors import TSB_AD_INSTALL, TabNclError, suggest
from tab_ncl.factories import imported
from tab_ncl.names import matching, normalised_name


@cache
def standalone_specs() -> list[DetectorSpec]:
    """Return the registered detectors that have no backbone."""
    return list(registered("detector").values())


def detector_specs() -> list[DetectorSpec]:
    """Return every detector but the suites' own."""
    return [*standalone_specs(), *(spec for backbone in backbone_specs().values() for spec in family(backbone))]


def suites_own_specs() -> dict[str, dict[str, DetectorSpec]]:
    """Return TSB-AD's and TAB's own detectors, by the suite's prefix and then by the name that the suite uses."""
    taken = {*tsb_ad_specs(), *(spec.name for spec in standalone_specs())}
    return {TSB_AD_PREFIX: tsb_ad_specs(), TAB_PREFIX: tab_specs(taken)}


def installed_spec(name: str) -> DetectorSpec | None:
    """Return the installed detector whose rows carry exactly that name."""
    backbones = [spec for spec in backbone_specs().values() if name.startswith(spec.name)]
    of_suites = (spec for specs in suites_own_specs().values() for spec in specs.values())
    candidates = chain(*map(family, backbones), standalone_specs(), of_suites)
    return next((spec for spec in candidates if spec.name == name), None)


def find_detector(name: Any) -> DetectorSpec:
    """Return the spec of a detector, given its name, its address, its spec, or a user's own object.

    Case and punctuation in a name are forgiven. Where names clash, ours win and then TSB-AD's, and a prefix such as
    `TAB.` always reaches a suite's.
    """
    if isinstance(name, DetectorSpec):
        return name
    by_name = {spec.name: spec for spec in detector_specs()}
    of_suites = suites_own_specs()
    if _is_users_own(name):
        return own_spec(name, taken={*tsb_ad_specs(), *by_name})

    prefixed = {prefix + theirs: spec for prefix, specs in of_suites.items() for theirs, spec in specs.items()}
    for known in (by_name, *of_suites.values(), prefixed):
        found = matching(name, known)
        if found:
            return known[found[0]]
    advice = suggest(name, [*by_name, *(spec.name for spec in prefixed.values())])
    if not tsb_ad_specs():
        advice += f" TSB-AD's own detectors need that package. {TSB_AD_INSTALL}"
    raise TabNclError(f"There is no detector called {name!r}. {advice}")


def _is_users_own(name: Any) -> bool:
    """Whether it is an object or an address. `TAB:DLinear` looks like an address, but is a suite's detector."""
    if not isinstance(name, str):
        return True
    before_colon = normalised_name(name.rpartition(":")[0])
    return is_address(name) and before_colon not in (normalised_name(TSB_AD_PREFIX), normalised_name(TAB_PREFIX))


def create(name: Any, seed: int = 0, *, device: str = "auto", precision: str = "auto", **settings: Any) -> Detector:
    """Make an unfitted detector.

    Args:
        name: A name that `tab-ncl list` shows. Or a detector of your own: an address such as `my_file.py:MyDetector`,
            a subclass of `Detector`, anything with PyOD's `fit` and `decision_function`, or a function.
        seed: For a detector that is random.
        device: Where a backbone runs: auto, cpu, cuda, cuda:1 or mps.
        precision: auto, float32 or bfloat16.
        settings: Those that `tab-ncl list NAME` shows, such as `k=8`.

    Examples:
        >>> import tab_ncl
        >>> detector = tab_ncl.create("Last-1").fit([1, 2, 1, 2])
        >>> int(detector.decision_function([1, 2, 1, 9]).argmax())
        3
    """
    spec = find_detector(name)
    if spec.backbone:
        spec.backbone.require_installed()
    return imported(spec.build)(spec, seed=seed, device=device, precision=precision, **settings)
