"""`check-adapter`: what every adapter must do, tried on a generated series."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tab_ncl.catalog.loading import NEVER_FROM_A_FILE, load
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors.base import Detector
from tab_ncl.errors import TabNclError, describe

_TRAINING_ROWS = 700  # more than the longest default context
_ROWS = 800


def check_adapter(name: str, settings: Mapping[str, Any] | None = None, debug: bool = False) -> dict[str, str]:
    """Test an adapter against the contract, as `tab-ncl check-adapter` does.

    Args:
        name: The adapter's, which is then tried on Chronos, or `X+NAME` for another backbone.
        settings: Those of the detector `X+NAME`.
        debug: Whether a crash is raised as it is.

    Returns:
        For each check, what is wrong, or the empty string.

    Examples:
        >>> import tab_ncl
        >>> any(tab_ncl.check_adapter("Halfway", {"horizon": 32}).values())
        False
    """
    spec = find_detector(name if "+" in name else f"Chronos+{name}")
    checks = _Checks(create(spec, precision="float32", **settings or {}))
    named: dict[str, Callable[[], str]] = {
        "finite scores": checks.finite,
        "one seed, one result": checks.repeatable,
        "says whether it is random": checks.declares_randomness,
        "saved and loaded": checks.survives_saving,
        "streams": checks.streams,
        "a short constant series": checks.constant_series,
    }
    if "shots" in spec.settings:
        named["has an untrained control"] = checks.untrained_control

    problems = {}
    for title, check in named.items():
        try:
            problems[title] = check()
        except Exception as error:  # plugins raise what they like
            if debug:
                raise
            problems[title] = str(error) if isinstance(error, TabNclError) else describe(error)
    return problems


class _Checks:
    """Each check is a method that returns what is wrong, or the empty string. Scores that are not finite raise."""

    def __init__(self, unfitted: Detector) -> None:
        self.spec = unfitted.spec
        self.params = unfitted.get_params()
        waves = np.sin(np.arange(_ROWS)[:, None] / [8, 5])
        self.values = waves + np.random.default_rng(0).normal(0, 0.1, waves.shape)
        self.train = self.values[:_TRAINING_ROWS]

    def _create(self, **changed: Any) -> Detector:
        return create(self.spec, **self.params | changed)

    @cached_property
    def detector(self) -> Detector:
        return self._create().fit(self.train)

    @cached_property
    def scores(self) -> np.ndarray:
        return self.detector.decision_function(self.values)

    def _scores_alike(self, other: Detector) -> bool:
        return _are_close(other.decision_function(self.values), self.scores)

    def finite(self) -> str:
        self.scores  # noqa: B018  (computing them checks them)
        return ""

    def repeatable(self) -> str:
        if self._scores_alike(self._create().fit(self.train)):
            return ""
        return "two fits differ; draw only from `self.seed`"

    def declares_randomness(self) -> str:
        if self.spec.random or self._scores_alike(self._create(seed=1).fit(self.train)):
            return ""
        return "the seed matters; drop random=False"

    def survives_saving(self) -> str:
        consent = {name: self.params[name] for name in NEVER_FROM_A_FILE if name in self.params}
        with TemporaryDirectory() as folder:
            path = Path(folder) / "saved.safetensors"
            self.detector.save(path)
            if self._scores_alike(load(path, **consent)):
                return ""
        return "it then scores differently; `restore` must undo what `fit` returns"

    def streams(self) -> str:
        """Check that rows which arrive in pieces get the scores of the whole series."""
        if self.detector.fit_.reach is None:
            return ""
        stream = self.detector.stream()
        pieces = [stream.update(rows) for rows in np.array_split(self.values[_TRAINING_ROWS:], 3)]
        pieces.append(stream.flush())
        if _are_close(np.concatenate(pieces), self.scores[_TRAINING_ROWS:]):
            return ""
        return "rows score differently in pieces; `smoothing` must say how far `point_scores` looks"

    def constant_series(self) -> str:
        self._create().fit(np.ones(8)).decision_function(self.values[:9, 0])
        return ""

    def untrained_control(self) -> str:
        if "epochs" not in self.spec.settings:
            return "it has `shots` but no setting `epochs`, which `audit` sets to 0"
        self._create(epochs=0).fit(self.train).decision_function(self.values)
        return ""


def _are_close(found: np.ndarray, expected: np.ndarray) -> bool:
    return np.allclose(found, expected, rtol=1e-3, atol=1e-5)
