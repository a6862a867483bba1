"""TSB-AD's own detectors, with the settings that it published."""

import io
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from importlib.metadata import version
from inspect import signature

import numpy as np
import yaml
from TSB_AD.HP_list import Optimal_Multi_algo_HP_dict, Optimal_Uni_algo_HP_dict

from tab_ncl.detectors.base import Detector, State
from tab_ncl.detectors.settings import Setting
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError

PREFIX = "TSB-AD."
_CLASH_PREFIX = "TabNCL_"

# Copied now, because `hosts.tsb_ad.register` adds our names to the originals.
_UNIVARIATE, _MULTIVARIATE = dict(Optimal_Uni_algo_HP_dict), dict(Optimal_Multi_algo_HP_dict)
_RUNNER_SEED = 2024
_PUBLISHED = "published"
_DETERMINISTIC = {"COPOD", "FFT", "HBOS", "KNN", "LOF", "MatrixProfile", "OCSVM", "PCA", "POLY", "RobustPCA", "SR"}
_ALSO_OURS = {"Chronos", "TimesFM"}


class Peer(Detector):
    """TSB-AD's functions fit and score in one call, so the training part is kept until then."""

    def _fit(self, train: np.ndarray) -> State:
        return {"train": train}

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        from TSB_AD import model_wrapper

        name = self.spec.name.removeprefix(PREFIX)
        published = _UNIVARIATE | _MULTIVARIATE if values.shape[1] > 1 else _MULTIVARIATE | _UNIVARIATE
        changed = {key: yaml.safe_load(value) for key, value in self.spec.changed(self.settings).items()}
        # Its dispatchers turn every error into "not defined", so the function is called directly.
        function = getattr(model_wrapper, f"run_{name}")
        data = (self.state["train"], values) if "data_train" in signature(function).parameters else (values,)
        with _seeded(_RUNNER_SEED + self.seed), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            scores = function(*(array.copy() for array in data), **(published[name] | changed))
        if np.size(scores) != len(values):
            raise TabNclError(f"{self.spec.name} gave {np.size(scores)} scores for {len(values)} points.")
        return np.asarray(scores, dtype=np.float64).ravel()

    def provenance(self) -> dict[str, str]:
        return {"revision": f"TSB-AD {version('TSB-AD')}"}


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """TSB-AD's detectors draw from the global generators, which the caller gets back as they were."""
    import torch

    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng():
            random.seed(seed)
            np.random.seed(seed % 2**32)
            torch.manual_seed(seed)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@cache
def peer_specs() -> dict[str, DetectorSpec]:
    """By the name that TSB-AD uses."""
    return {
        name: DetectorSpec(
            name=PREFIX * (name in _ALSO_OURS) + name,
            build=Peer,
            summary="TSB-AD's own",
            settings={
                key: Setting(_PUBLISHED, "as TSB-AD published it for one channel or for many")
                for key in _UNIVARIATE.get(name, {}) | _MULTIVARIATE.get(name, {})
            },
            random=name.removeprefix("Sub_") not in _DETERMINISTIC,
        )
        for name in _UNIVARIATE | _MULTIVARIATE
    }


def identifier(name: str) -> str:
    """A detector's name as TSB-AD spells names, and apart from those that it already uses."""
    return _CLASH_PREFIX * (name in peer_specs()) + re.sub(r"\W+", "_", name).strip("_")
