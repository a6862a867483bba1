"""TSB-AD's own detectors, with the settings that it published."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from importlib.metadata import version
from inspect import signature
from typing import Any

import numpy as np
import yaml
from TSB_AD.HP_list import Optimal_Multi_algo_HP_dict, Optimal_Uni_algo_HP_dict

from tab_ncl.catalog.third_party import ThirdPartyDetector
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError, describe
from tab_ncl.names import identifier_of
from tab_ncl.settings import Setting

PREFIX = "TSB-AD."
_CLASH_PREFIX = "TabNCL_"

# Copied now, because `hosts.tsb_ad.register` adds our names to the originals.
_UNIVARIATE, _MULTIVARIATE = dict(Optimal_Uni_algo_HP_dict), dict(Optimal_Multi_algo_HP_dict)
_RUNNER_SEED = 2024
_PUBLISHED = "published"
_ROWS_FOR_ITS_WINDOWS = 625  # several hold out a fifth of the rows, and cut windows of up to 125 from that
_DETERMINISTIC = {"COPOD", "FFT", "HBOS", "KNN", "LOF", "MatrixProfile", "OCSVM", "PCA", "POLY", "RobustPCA", "SR"}
_ALSO_OURS = {"Chronos", "TimesFM"}


class TsbAdDetector(ThirdPartyDetector):
    first_seed = _RUNNER_SEED

    def _call(self, values: np.ndarray) -> Any:
        from TSB_AD import model_wrapper

        name = self.spec.name.removeprefix(PREFIX)
        published = _UNIVARIATE | _MULTIVARIATE if values.shape[1] > 1 else _MULTIVARIATE | _UNIVARIATE
        changed = {key: yaml.safe_load(value) for key, value in self.spec.changed(self.settings).items()}
        # Its dispatchers turn every error into "not defined", so the function is called directly.
        function = getattr(model_wrapper, f"run_{name}")
        train = [self.state["train"].copy()] * ("data_train" in signature(function).parameters)
        causes = _likely_causes(values, self.state["train"] if train else values)
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                scores = np.ravel(function(*train, values, **(published[name] | changed)))
        except Exception as error:
            raise TabNclError(
                f"{self.spec.name} failed on this series{causes}. TSB-AD said: {describe(error)}"
            ) from error
        if len(scores) != len(values) or not np.isfinite(scores).all():
            found = f"{np.isfinite(scores).sum():,} finite scores for {len(values):,} rows"
            raise TabNclError(f"{self.spec.name} failed on this series{causes}. It gave {found}.")
        return scores

    def provenance(self) -> dict[str, str]:
        return {"revision": f"TSB-AD {version('TSB-AD')}"}


def _likely_causes(values: np.ndarray, train: np.ndarray) -> str:
    causes = []
    if min(len(values), len(train)) < _ROWS_FOR_ITS_WINDOWS:
        causes.append(f"{min(len(values), len(train))} rows are too short for its windows")
    if constant := np.flatnonzero(np.ptp(train, axis=0) == 0).tolist():
        causes.append(f"channel(s) {constant[:5]}, counting from 0, are constant or all zero")
    if values.shape[1] > 1 and not causes:
        causes.append("it takes one channel only, or other settings")
    return f", probably because {' and '.join(causes)}" * bool(causes)


@cache
def tsb_ad_specs() -> dict[str, DetectorSpec]:
    """By the name that TSB-AD uses."""
    return {
        name: DetectorSpec(
            name=PREFIX * (name in _ALSO_OURS) + name,
            build=TsbAdDetector,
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
    return _CLASH_PREFIX * (name in tsb_ad_specs()) + identifier_of(name)
