"""Detectors that are not installed: a subclass of ours, an object with PyOD's interface, or a function."""

import inspect
import re
from collections.abc import Collection
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from tab_ncl.catalog.sources import IN_MEMORY, digest_of_object, import_address
from tab_ncl.catalog.third_party import ThirdPartyDetector
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.state import Arrays
from tab_ncl.errors import TabNclError
from tab_ncl.factories import imported
from tab_ncl.settings import Setting

_ADDRESS = re.compile(r"(.+\.py|[\w.]+):\w+")
_SEED_NAMES = ("seed", "random_state")
_RESERVED = (*_SEED_NAMES, "name", "device", "precision", "spec")


def is_address(name: str) -> bool:
    return bool(_ADDRESS.fullmatch(name)) or name.endswith(".py")


def external_spec(given: Any, taken: Collection[str]) -> DetectorSpec:
    """`given` is an address or the object itself. A name that is `taken` is qualified."""
    if isinstance(given, str):
        if not _ADDRESS.fullmatch(given):
            raise TabNclError(f"Say which object in {given} is the detector, as in {given}:MyDetector.")
        module, _, name = given.rpartition(":")
        address = f"{Path(module).expanduser().resolve()}:{name}" if module.endswith(".py") else given
        target, source = import_address(address)
    else:
        name = getattr(given, "__name__", type(given).__name__).strip("<>")
        target, address, source = given, f"{IN_MEMORY}:{name}", digest_of_object(given)
    build = partial(_build, given if address.startswith(IN_MEMORY) else address)
    if isinstance(target, DetectorSpec):
        return replace(target, build=build, address=address, source_digest=source)
    is_ours = isinstance(target, type) and issubclass(target, Detector)
    if isinstance(target, Detector):
        raise TabNclError(f"Give the name or the class of {target.spec.name} and its settings, not a made detector.")
    if not (is_ours or hasattr(target, "decision_function") or (callable(target) and not isinstance(target, type))):
        raise TabNclError(f"{name} is neither a Detector, nor a function, nor has it `fit` and `decision_function`.")
    parameters = {} if is_ours else _parameters(target)
    return DetectorSpec(
        name=f"own.{name}" if name in taken else name,
        build=build,
        summary="your own",
        settings={key: Setting(value) for key, value in parameters.items() if key not in _RESERVED},
        random=getattr(target, "random", None) is True or any(key in parameters for key in _SEED_NAMES),
        address=address,
        source_digest=source,
    )


def _parameters(target: Any) -> dict[str, Any]:
    """The keyword parameters whose defaults can be written down. For an object, those that scikit-learn would see."""
    if isinstance(target, type) or not hasattr(target, "decision_function"):
        found = {name: parameter.default for name, parameter in inspect.signature(target).parameters.items()}
    else:
        found = target.get_params() if hasattr(target, "set_params") else {}
    return {name: value for name, value in found.items() if isinstance(value, int | float | str | None)}


def _build(given: Any, spec: DetectorSpec, **params: Any) -> Detector:
    target = import_address(given)[0] if isinstance(given, str) else given
    if isinstance(target, DetectorSpec):
        return imported(target.build)(spec, **params)
    if isinstance(target, type) and issubclass(target, Detector):
        return target(spec, **params)
    return (_Estimator if hasattr(target, "decision_function") else _Function)(spec, target=target, **params)


class _Wrapped(ThirdPartyDetector):
    def __init__(self, spec: DetectorSpec, *args: Any, target: Any = None, **params: Any) -> None:
        super().__init__(spec, *args, **params)
        self.target = imported(spec.build)(spec).target if target is None else target

    def _keywords(self) -> dict[str, Any]:
        changed = self.spec.changed(self.settings)
        # A parameter whose default is None says nothing of its type, so its text is read as YAML.
        untyped = {name: yaml.safe_load(changed[name]) for name in changed if self.spec.settings[name].default is None}
        return changed | untyped | {name: self.seed for name in _SEED_NAMES if name in _parameters(self.target)}


class _Function(_Wrapped):
    """`f(values)` or `f(train, values)`."""

    def _call(self, values: np.ndarray) -> Any:
        parameters = inspect.signature(self.target).parameters.values()
        required = sum(each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
        return self.target(*[self.state["train"].copy()] * (required > 1), values, **self._keywords())


class _Estimator(_Wrapped):
    def _fit(self, train: np.ndarray) -> Arrays:
        with self.isolated():
            if isinstance(self.target, type):
                self.model = self.target(**self._keywords())
            else:
                self.model = deepcopy(self.target)
                if keywords := self._keywords():
                    self.model.set_params(**keywords)
            self.model.fit(train.copy())
        return {}

    def _call(self, values: np.ndarray) -> Any:
        return self.model.decision_function(values)

    def _require_storable(self, state: Arrays) -> None:
        raise TabNclError(f"{self.spec.name} cannot be saved: its state is a Python object, and files hold no pickles.")
