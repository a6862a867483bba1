"""Detectors that are not installed: a subclass of ours, an object with PyOD's or aeon's interface, or a function."""

import inspect
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.lib.stride_tricks import sliding_window_view

from tab_ncl.catalog.third_party import ThirdParty, ThirdPartyModel
from tab_ncl.catalog.tsb_ad import mend_base_detectors
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.method import Recipe
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError
from tab_ncl.factories import imported
from tab_ncl.own_code import OwnCode
from tab_ncl.settings import Setting

_ADDRESS = re.compile(r"(.+\.py|[\w.]+):\w+")
_SEED_NAMES = ("seed", "random_state")
_RESERVED = (*_SEED_NAMES, "name", "device", "precision", "spec")
_WINDOW = Setting(1, "consecutive rows that are given to it as one", low=1, high=100_000, implicit=True, neutral=True)


def is_address(name: str) -> bool:
    return bool(_ADDRESS.fullmatch(name)) or name.endswith(".py")


def own_spec(given: Any, taken: Collection[str]) -> DetectorSpec:
    """Describe a user's own detector.

    `given` is an address or the object itself. A name that is `taken` is qualified.
    """
    code = _code_of(given)
    target = code.target()
    name = code.address.rpartition(":")[2]
    build = partial(_build, code)
    method = partial(_method, code)
    if isinstance(target, DetectorSpec):
        return replace(target, build=build, method=target.method and method, own_code=code)
    is_ours = isinstance(target, type) and issubclass(target, Detector)
    if isinstance(target, Detector):
        raise TabNclError(f"Give the name or the class of {target.spec.name} and its settings, not a made detector.")
    is_function = callable(target) and not isinstance(target, type)
    if not (is_ours or is_estimator(target) or is_function):
        raise TabNclError(f"{name} is neither a Detector, nor a function, nor has it `fit` and `decision_function`.")
    parameters = {} if is_ours else _parameters(target)
    declared = {key: Setting(value) for key, value in parameters.items() if key not in _RESERVED}
    return DetectorSpec(
        name=f"own.{name}" if name in taken else name,
        build=build,
        method=None if is_ours else method,
        summary="your own",
        settings=declared if is_ours else {"window": _WINDOW} | declared,
        random=getattr(target, "random", None) is True or bool(_seed_parameters(parameters)),
        version=2 if scores_normality(target) else 1,  # earlier records of these hold inverted scores
        own_code=code,
        variant=_variant(target) if code.pickled else {},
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


def _seed_parameters(parameters: Collection[str]) -> list[str]:
    """Return those that take a seed. A pipeline names its steps' parameters `step__parameter`."""
    return [name for name in parameters if name.rpartition("__")[2] in _SEED_NAMES]


def _variant(target: Any, prefix: str = "") -> dict[str, Any]:
    """Return how an object's parameters differ from its class's defaults, so that two of one class have two names."""
    if isinstance(target, type) or not (prefix or is_estimator(target)):
        return {}
    if isinstance(getattr(target, "steps", None), list):
        variant = {f"{prefix}steps": "+".join(name for name, _ in target.steps)}
        for name, step in target.steps:
            variant |= _variant(step, f"{prefix}{name}__")
        return variant
    variant = {}
    for name, parameter in inspect.signature(type(target)).parameters.items():
        value = getattr(target, name, parameter.default)
        is_plain = isinstance(value, int | float | str | None)
        if is_plain and name not in _SEED_NAMES and repr(value) != repr(parameter.default):
            variant[prefix + name] = value
    return variant


def is_estimator(target: Any) -> bool:
    return hasattr(target, "decision_function") or scores_normality(target) or _is_aeons(target)


def _is_aeons(target: Any) -> bool:
    kinds = (target if isinstance(target, type) else type(target)).__mro__
    return any(kind.__module__.startswith("aeon.anomaly_detection") for kind in kinds)


def scores_normality(target: Any) -> bool:
    """Whether its scores are higher for normal rows.

    That holds for scikit-learn's outlier detectors, a pipeline that ends in one, and aeon's OneClassSVM, which hands
    scikit-learn's scores on. PyOD's detectors descend from scikit-learn's, but turn their scores round.
    """
    last = target.steps[-1][1] if isinstance(getattr(target, "steps", None), list) else target
    kinds = {(kind.__module__, kind.__name__) for kind in (last if isinstance(last, type) else type(last)).__mro__}
    if any(module.startswith("aeon.") and name == "OneClassSVM" for module, name in kinds):
        return True
    return ("sklearn.base", "OutlierMixin") in kinds and not any(module.startswith("pyod.") for module, _ in kinds)


def _parameters(target: Any) -> dict[str, Any]:
    """Return the keyword parameters whose defaults can be written down.

    For an object, those that scikit-learn would see.
    """
    if isinstance(target, type) or not is_estimator(target):
        found = {name: parameter.default for name, parameter in inspect.signature(target).parameters.items()}
        found |= dict.fromkeys(_required(target) if isinstance(target, type) else {"HP"} & set(_required(target)))
    else:
        found = target.get_params() if hasattr(target, "set_params") else {}
    return {name: value for name, value in found.items() if isinstance(value, int | float | str | None)}


def _required(target: Any) -> list[str]:
    parameters = inspect.signature(target).parameters.values()
    return [each.name for each in parameters if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD]


def _build(code: OwnCode, spec: DetectorSpec, **params: Any) -> Detector:
    if spec.method:
        return Detector(spec, **params)
    target = code.target()
    return (imported(target.build) if isinstance(target, DetectorSpec) else target)(spec, **params)


def _method(code: OwnCode, recipe: Recipe) -> Any:
    target = code.target()
    if isinstance(target, DetectorSpec):
        return imported(target.method or "")(recipe)
    if _is_aeons(target):
        return _Aeon(recipe, code)
    return _Estimator(recipe, code) if is_estimator(target) else _Function(recipe, code)


class Wrapped(ThirdParty):
    def __init__(self, recipe: Recipe, code: OwnCode) -> None:
        super().__init__(recipe)
        self.code = code
        self.window = self.settings["window"] if recipe.spec.settings["window"].implicit else 1
        self.uses_torch = code.mentions("torch")

    @property
    def target(self) -> Any:
        return self.code.target()

    @contextmanager
    def isolated(self) -> Iterator[None]:
        with super().isolated(), self.code.running():
            yield

    def keywords(self) -> dict[str, Any]:
        """Return what the user's constructor or function is called with."""
        known = self.recipe.spec.settings
        parameters = _parameters(self.target)
        changed = {
            name: value for name, value in self.recipe.spec.changed(self.settings).items() if not known[name].implicit
        }
        # A parameter whose default is None says nothing of its type, so its text is read as YAML.
        changed |= {name: yaml.safe_load(changed[name]) for name in changed if known[name].default is None}
        if "HP" in parameters:  # TSB-AD's template keeps a model's settings in a dictionary NAME_HP beside it
            beside = vars(sys.modules[self.target.__module__])
            changed.setdefault("HP", next((value for name, value in beside.items() if name.endswith("_HP")), {}))
        return changed | dict.fromkeys(_seed_parameters(parameters), self.recipe.seed)

    def _windows(self, values: np.ndarray) -> np.ndarray:
        """Return a copy, with a row for each window."""
        if len(values) < self.window:
            raise TabNclError(f"window={self.window} is longer than these {len(values)} rows.")
        return sliding_window_view(values, self.window, axis=0).reshape(len(values) - self.window + 1, -1).copy()

    def _centred(self, scores: Any) -> Any:
        """Return a score for each row.

        Each window's score goes to its middle row, and the rows at either end repeat the nearest.
        """
        return (
            np.pad(np.ravel(scores), (self.window // 2, (self.window - 1) // 2), "edge") if self.window > 1 else scores
        )


class _Function(Wrapped):
    """`f(values)` or `f(train, values)`."""

    def _call(self, state: Any, rows: Rows) -> Any:
        given = [state["train"], rows.values][len(set(_required(self.target)) - {"HP"}) < 2 :]
        return self._centred(self.target(*map(self._windows, given), **self.keywords()))


class _Estimator(Wrapped, ThirdPartyModel):
    def fit(self, train: Rows) -> Any:
        with self.isolated():
            return self._fitted(train.values)

    def _unfitted(self) -> Any:
        keywords = self.keywords()
        if not isinstance(self.target, type):
            return deepcopy(self.target).set_params(**keywords) if keywords else deepcopy(self.target)
        missing = [name for name in _required(self.target) if name not in keywords]
        if missing:
            raise TabNclError(f"{self.name} has no default for {missing[0]}; give --set {missing[0]}=VALUE.")
        return self.target(**keywords)

    def _fitted(self, values: np.ndarray) -> Any:
        model = self._unfitted()
        if scores_normality(model):  # LocalOutlierFactor scores new rows only as a novelty detector
            model.set_params(**{name: True for name in model.get_params() if name.split("__")[-1] == "novelty"})
        mend_base_detectors(type(model))
        model.fit(self._windows(values))
        return model

    def _call(self, state: Any, rows: Rows) -> Any:
        try:
            scores = state.decision_function(self._windows(rows.values))
        except NotImplementedError:
            scores = None
        if scores is None:  # TSB-AD's unsupervised models score only what they were fitted on
            scores = self._fitted(rows.values).decision_scores_
        return self._centred(-scores if scores_normality(state) else scores)


class _Aeon(_Estimator):
    """One that cannot learn from normal data is fitted on the rows that it scores. Time is the axis 0."""

    def _fitted(self, values: np.ndarray) -> Any:
        model = self._unfitted()
        return model.fit(self._windows(values), axis=0) if model.get_tag("learning_type:semi_supervised") else model

    def _call(self, state: Any, rows: Rows) -> Any:
        score = state.predict if state.get_tag("learning_type:semi_supervised") else state.fit_predict
        scores = score(self._windows(rows.values), axis=0).astype(float)
        return self._centred(-scores if scores_normality(state) else scores)
