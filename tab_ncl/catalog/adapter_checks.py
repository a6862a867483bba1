"""`check-adapter`: what every adapter must do, tried on a generated series."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tab_ncl.catalog.loading import load
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors.base import Detector
from tab_ncl.errors import TabNclError, describe

_TRAINING_ROWS, _ROWS = 700, 800
_ROUNDING = {"rtol": 1e-3, "atol": 1e-5}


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
    problems = {}
    values = np.sin(np.arange(_ROWS)[:, None] / [8, 5]) + np.random.default_rng(0).normal(0, 0.1, (_ROWS, 2))
    unfitted = create(spec, precision="float32", **settings or {})

    def fitted(rows: np.ndarray = values[:_TRAINING_ROWS], **changed: Any) -> Detector:
        return create(spec, **unfitted.get_params() | changed).fit(rows)

    first = cache(fitted)
    scores = cache(lambda: first().decision_function(values))

    def alike(detector: Detector) -> bool:
        return np.allclose(detector.decision_function(values), scores(), **_ROUNDING)  # type: ignore[arg-type]

    def survives_saving() -> bool:
        with TemporaryDirectory() as folder:
            first().save(path := Path(folder) / "saved.safetensors")
            return alike(
                load(
                    path, **{key: x for key, x in unfitted.settings.items() if key in ("checkout", "trust_remote_code")}
                )
            )

    def streams() -> bool:
        if first().fit_.reach is None:
            return True
        stream = first().stream()
        pieces = np.array_split(values[_TRAINING_ROWS:], 3)
        found = np.concatenate([*map(stream.update, pieces), stream.flush()])
        return np.allclose(found, scores()[_TRAINING_ROWS:], **_ROUNDING)  # type: ignore[arg-type]

    checks: dict[str, tuple[Callable[[], Any], str]] = {
        "finite scores": (lambda: len(scores()), ""),
        "one seed, one result": (lambda: alike(fitted()), "two fits differ; draw only from `self.seed`"),
        "says whether it is random": (
            lambda: spec.random or alike(fitted(seed=1)),
            "the seed matters; drop random=False",
        ),
        "saved and loaded": (survives_saving, "it then scores differently; `restore` must undo what `fit` returns"),
        "streams": (streams, "rows score differently in pieces; `smoothing` must say how far `point_scores` looks"),
        "a short constant series": (lambda: len(fitted(np.ones(8)).decision_function(values[:9, 0])), ""),
    }
    if "shots" in spec.settings:
        checks["has an untrained twin"] = (
            lambda: "epochs" in spec.settings and len(fitted(epochs=0).decision_function(values)),
            "it has `shots` but no setting `epochs`, which `audit` sets to 0",
        )
    for title, (passes, why) in checks.items():
        try:
            problems[title] = "" if passes() else why
        except Exception as error:  # plugins raise what they like
            if debug:
                raise
            problems[title] = str(error) if isinstance(error, TabNclError) else describe(error)
    return problems
