"""Detectors that are not installed: a subclass of ours, an object with PyOD's or aeon's interface, or a function."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tab_ncl.catalog.interfaces import (
    SEED_NAMES,
    is_estimator,
    is_from_aeon,
    parameters_of,
    scores_normality,
    seed_parameters,
    variant_of,
)
from tab_ncl.catalog.wrappers import AeonMethod, EstimatorMethod, FunctionMethod
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.method import Recipe
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError
from tab_ncl.factories import imported
from tab_ncl.own_code import OwnCode
from tab_ncl.settings import Setting

_ADDRESS = re.compile(r"(.+\.py|[\w.]+):\w+")
_RESERVED = (*SEED_NAMES, "name", "device", "precision", "spec")  # `create` takes these itself
_WINDOW = Setting(1, "consecutive rows that are given to it as one", low=1, high=100_000, implicit=True, neutral=True)


def is_address(name: str) -> bool:
    """Whether a detector's name points at code, as `my_file.py:MyDetector` and `module:NAME` do."""
    return bool(_ADDRESS.fullmatch(name)) or name.endswith(".py")


def own_spec(given: Any, taken: Collection[str]) -> DetectorSpec:
    """Describe a user's own detector.

    Args:
        given: Its address, or the class, function or object itself.
        taken: The names of the installed detectors. If its own is among them, it gets the prefix `own.`.
    """
    code = _code_of(given)
    target = code.target()
    name = code.address.rpartition(":")[2]
    build = partial(_build, code)
    method = partial(_method, code)
    if isinstance(target, DetectorSpec):
        return replace(target, build=build, method=method if target.method else None, own_code=code)
    if isinstance(target, Detector):
        raise TabNclError(f"Give the name or the class of {target.spec.name} and its settings, not a made detector.")

    spec = DetectorSpec(
        name=f"own.{name}" if name in taken else name,
        build=build,
        summary="your own",
        random=getattr(target, "random", None) is True,
        own_code=code,
    )
    if isinstance(target, type) and issubclass(target, Detector):
        return spec

    is_function = callable(target) and not isinstance(target, type)
    if not (is_estimator(target) or is_function):
        raise TabNclError(f"{name} is neither a Detector, nor a function, nor has it `fit` and `decision_function`.")
    parameters = parameters_of(target)
    declared = {key: Setting(value) for key, value in parameters.items() if key not in _RESERVED}
    return replace(
        spec,
        method=method,
        settings={"window": _WINDOW} | declared,
        random=spec.random or bool(seed_parameters(parameters)),
        version=2 if scores_normality(target) else 1,  # earlier records of these hold inverted scores
        variant=variant_of(target) if code.pickled else {},
    )


def _code_of(given: Any) -> OwnCode:
    if not isinstance(given, str):
        return OwnCode.of(given, getattr(given, "__name__", type(given).__name__).strip("<>"))
    if not _ADDRESS.fullmatch(given):
        raise TabNclError(f"Say which object in {given} is the detector, as in {given}:MyDetector.")
    location, _, name = given.rpartition(":")
    if location.endswith(".py"):
        return OwnCode.at(f"{Path(location).expanduser().resolve()}:{name}")
    return OwnCode.at(given)


def _build(code: OwnCode, spec: DetectorSpec, **params: Any) -> Detector:
    """Make the detector. A user's subclass comes from `code`, so that a worker gets it from the snapshot too."""
    if spec.method:
        return Detector(spec, **params)
    detector_type = code.target()
    if isinstance(detector_type, DetectorSpec):
        detector_type = imported(detector_type.build)
    return detector_type(spec, **params)


def _method(code: OwnCode, recipe: Recipe) -> Any:
    """Make the method that runs the user's code, by the interface that this has."""
    target = code.target()
    if isinstance(target, DetectorSpec):
        return imported(target.method or "")(recipe)
    if is_from_aeon(target):
        return AeonMethod(recipe, code)
    if is_estimator(target):
        return EstimatorMethod(recipe, code)
    return FunctionMethod(recipe, code)
