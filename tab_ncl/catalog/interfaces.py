"""Inspecting someone else's class, object or function: which interface it has, and what its parameters are."""

import inspect
from collections.abc import Collection
from typing import Any

SEED_NAMES = ("seed", "random_state")
TSB_AD_SETTINGS = "HP"
"""The parameter by which a model that follows TSB-AD's template takes all its settings."""


def is_estimator(target: Any) -> bool:
    """Whether a class or object has PyOD's, scikit-learn's or aeon's interface."""
    return hasattr(target, "decision_function") or scores_normality(target) or is_from_aeon(target)


def _is_pipeline(target: Any) -> bool:
    return isinstance(getattr(target, "steps", None), list)


def _ancestors(target: Any) -> tuple[type, ...]:
    """Return a class, or an object's class, and all the classes that it inherits from."""
    return (target if isinstance(target, type) else type(target)).__mro__


def is_from_aeon(target: Any) -> bool:
    return any(kind.__module__.startswith("aeon.anomaly_detection") for kind in _ancestors(target))


def scores_normality(target: Any) -> bool:
    """Whether a detector's scores are higher for normal rows, so that they must be negated.

    That holds for scikit-learn's outlier detectors, a pipeline that ends in one, and aeon's OneClassSVM, which hands
    scikit-learn's scores on. PyOD's detectors descend from scikit-learn's, but turn their scores round themselves.
    """
    if _is_pipeline(target):
        _, target = target.steps[-1]
    kinds = {(kind.__module__, kind.__name__) for kind in _ancestors(target)}
    if any(module.startswith("aeon.") and name == "OneClassSVM" for module, name in kinds):
        return True
    is_from_pyod = any(module.startswith("pyod.") for module, _ in kinds)
    return ("sklearn.base", "OutlierMixin") in kinds and not is_from_pyod


def parameters_of(target: Any) -> dict[str, Any]:
    """Return the parameters that can be settings, with their defaults: those that are numbers, text or None."""
    found = {}
    if isinstance(target, type) or not is_estimator(target):
        found = {name: parameter.default for name, parameter in inspect.signature(target).parameters.items()}
        for name in required_parameters(target):
            # What a function requires is the series, but what a constructor requires, the user must set.
            if isinstance(target, type) or name == TSB_AD_SETTINGS:
                found[name] = None
    elif hasattr(target, "set_params"):
        found = target.get_params()
    return {name: value for name, value in found.items() if isinstance(value, int | float | str | None)}


def required_parameters(target: Any) -> list[str]:
    """Return the positional parameters of a class or function that have no default."""
    parameters = inspect.signature(target).parameters.values()
    return [each.name for each in parameters if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD]


def seed_parameters(parameters: Collection[str]) -> list[str]:
    """Return the parameters that take a seed. A pipeline names its steps' parameters `step__parameter`."""
    return [name for name in parameters if name.rpartition("__")[2] in SEED_NAMES]


def variant_of(target: Any, prefix: str = "") -> dict[str, Any]:
    """Return how an object's parameters differ from its class's defaults, so that two of one class have two names."""
    if isinstance(target, type) or not (prefix or is_estimator(target)):
        return {}
    if _is_pipeline(target):
        variant = {f"{prefix}steps": "+".join(name for name, _ in target.steps)}
        for name, step in target.steps:
            variant |= variant_of(step, f"{prefix}{name}__")
        return variant
    variant = {}
    for name, parameter in inspect.signature(type(target)).parameters.items():
        value = getattr(target, name, parameter.default)
        is_plain = isinstance(value, int | float | str | None)
        if is_plain and name not in SEED_NAMES and repr(value) != repr(parameter.default):
            variant[prefix + name] = value
    return variant
