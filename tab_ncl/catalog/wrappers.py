"""Methods that run a user's function or estimator."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import yaml
from numpy.lib.stride_tricks import sliding_window_view

from tab_ncl.catalog.interfaces import (
    TSB_AD_SETTINGS,
    parameters_of,
    required_parameters,
    scores_normality,
    seed_parameters,
)
from tab_ncl.catalog.third_party import ThirdParty, ThirdPartyModel
from tab_ncl.catalog.tsb_ad import mend_base_detectors
from tab_ncl.detectors.method import Recipe
from tab_ncl.detectors.rows import Rows
from tab_ncl.errors import TabNclError
from tab_ncl.own_code import OwnCode


class Wrapped(ThirdParty):
    """A user's function or estimator as a method.

    Attributes:
        code: The snapshot that it runs from.
        window: How many consecutive rows it is given as one. That is 1 if it has a parameter `window` of its own.
    """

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
        keywords = {}
        for name, value in self.recipe.spec.changed(self.settings).items():
            if known[name].implicit:
                continue
            # A default of None says nothing of the parameter's type, so the user's text is read as YAML.
            keywords[name] = yaml.safe_load(value) if known[name].default is None else value

        parameters = parameters_of(self.target)
        if TSB_AD_SETTINGS in parameters:  # the template keeps them in a dictionary NAME_HP beside the model
            module = vars(sys.modules[self.target.__module__])
            keywords.setdefault(TSB_AD_SETTINGS, next((module[name] for name in module if name.endswith("_HP")), {}))
        for name in seed_parameters(parameters):
            keywords[name] = self.recipe.seed
        return keywords

    def _windows(self, values: np.ndarray) -> np.ndarray:
        """Return a copy of `values` (T, D) with a row for each sliding window, as (T - window + 1, D x window)."""
        if len(values) < self.window:
            raise TabNclError(f"window={self.window} is longer than these {len(values)} rows.")
        return sliding_window_view(values, self.window, axis=0).reshape(len(values) - self.window + 1, -1).copy()

    def _centred(self, scores: Any) -> Any:
        """Give each window's score to its middle row. The rows at either end repeat the nearest score."""
        if self.window == 1:
            return scores
        return np.pad(np.ravel(scores), (self.window // 2, (self.window - 1) // 2), "edge")


class FunctionMethod(Wrapped):
    """A user's function, `f(values)` or `f(train, values)`."""

    def _call(self, state: Any, rows: Rows) -> Any:
        arrays = [rows.values]
        takes_train = len(set(required_parameters(self.target)) - {TSB_AD_SETTINGS}) >= 2
        if takes_train:
            arrays.insert(0, state["train"])
        windows = [self._windows(array) for array in arrays]
        return self._centred(self.target(*windows, **self.keywords()))


class EstimatorMethod(Wrapped, ThirdPartyModel):
    """A user's class or object with `fit` and `decision_function`."""

    def fit(self, train: Rows) -> Any:
        with self.isolated():
            return self._fitted(train.values)

    def _unfitted(self) -> Any:
        keywords = self.keywords()
        if not isinstance(self.target, type):
            model = deepcopy(self.target)
            return model.set_params(**keywords) if keywords else model
        missing = [name for name in required_parameters(self.target) if name not in keywords]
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


class AeonMethod(EstimatorMethod):
    """One of aeon's detectors. If it cannot learn from normal data, it is fitted on the rows that it scores."""

    def _fitted(self, values: np.ndarray) -> Any:
        model = self._unfitted()
        if model.get_tag("learning_type:semi_supervised"):
            return model.fit(self._windows(values), axis=0)
        return model

    def _call(self, state: Any, rows: Rows) -> Any:
        score = state.predict if state.get_tag("learning_type:semi_supervised") else state.fit_predict
        scores = score(self._windows(rows.values), axis=0).astype(float)
        return self._centred(-scores if scores_normality(state) else scores)
