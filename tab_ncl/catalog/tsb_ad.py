"""TSB-AD's own detectors, with the settings that it published."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from inspect import signature
from typing import Any

import numpy as np
import yaml

from tab_ncl.catalog.third_party import ThirdParty
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError, describe, require_tsb_ad
from tab_ncl.names import identifier_of
from tab_ncl.settings import Setting

PREFIX = "TSB-AD."
_CLASH_PREFIX = "TabNCL_"

_RUNNER_SEED = 2024
_PUBLISHED = "published"
_ROWS_FOR_ITS_WINDOWS = 625  # several hold out a fifth of the rows, and cut windows of up to 125 from that
_DETERMINISTIC = {"COPOD", "FFT", "HBOS", "KNN", "LOF", "MatrixProfile", "OCSVM", "PCA", "POLY", "RobustPCA", "SR"}
_ALSO_OURS = {"Chronos", "TimesFM"}
UNLIKE_PUBLISHED = {"IForest", "Sub_IForest", "Sub_LOF", "KMeansAD_U", "PCA", "KNN"}
"""Those whose own code does not give the rows that TSB-AD published for them."""
_KNOWN_CAUSES = {
    "cuda": ", because it runs only on a CUDA GPU",
    "argument: 'config'": ", because its weights could not be downloaded",
    "larger sample than population": ", because the series has too few cycles for it",
}
_NOT_SHIPPED = {"NORMA", "Series2Graph"}


@cache
def _published_settings() -> tuple[dict[str, Any], dict[str, Any]]:
    """Return TSB-AD's settings for one channel and for several.

    They are copies, because `hosts.tsb_ad.register` adds our names to the originals.
    """
    if not find_spec("TSB_AD"):
        return {}, {}
    from TSB_AD import HP_list

    return dict(HP_list.Optimal_Uni_algo_HP_dict), dict(HP_list.Optimal_Multi_algo_HP_dict)


def mend_base_detectors(model: type) -> None:
    """Give TSB-AD's `BaseDetector`, if `model` descends from it, the tags that scikit-learn 1.8 asks of any model."""
    for base in model.__mro__:
        if base.__name__ == "BaseDetector" and not hasattr(base, "__sklearn_tags__"):
            base.__sklearn_tags__ = Detector.__sklearn_tags__  # type: ignore[attr-defined]


class TsbAdMethod(ThirdParty):
    first_seed = _RUNNER_SEED

    def _call(self, state: Any, rows: Rows) -> Any:
        values = rows.values.copy()
        require_tsb_ad(self.name)
        from TSB_AD import model_wrapper
        from TSB_AD.models.base import BaseDetector

        mend_base_detectors(BaseDetector)
        name = self.name.removeprefix(PREFIX)
        of_one, of_many = _published_settings()
        if name in _NOT_SHIPPED:
            raise TabNclError(f"{name} cannot run: it is patented, so TSB-AD leaves its code out. Ask its authors.")
        published = of_one | of_many if values.shape[1] > 1 else of_many | of_one
        changed = {key: yaml.safe_load(value) for key, value in self.recipe.spec.changed(self.settings).items()}
        # Its dispatchers turn every error into "not defined", so the function is called directly.
        function = getattr(model_wrapper, f"run_{name}")
        train = [state["train"].copy()] * ("data_train" in signature(function).parameters)
        causes = _likely_causes(values, state["train"] if train else values, name in of_one, name in of_many)
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                scores = np.ravel(function(*train, values, **(published[name] | changed)))
        except ImportError as error:
            raise TabNclError(f"{self.name} needs a package that TSB-AD does not install: {error}.") from error
        except Exception as error:
            causes = next((cause for sign, cause in _KNOWN_CAUSES.items() if sign in str(error).lower()), causes)
            raise TabNclError(f"{self.name} failed on this series{causes}. TSB-AD said: {describe(error)}") from error
        if len(scores) != len(values) or not np.isfinite(scores).all():
            found = f"{np.isfinite(scores).sum():,} finite scores for {len(values):,} rows"
            raise TabNclError(f"{self.name} failed on this series{causes}. It gave {found}.")
        return scores

    def provenance(self) -> dict[str, str]:
        return {"weights": f"TSB-AD {version('TSB-AD')}"}


def _likely_causes(values: np.ndarray, train: np.ndarray, takes_one: bool, takes_many: bool) -> str:
    causes = []
    if min(len(values), len(train)) < _ROWS_FOR_ITS_WINDOWS:
        causes.append(f"{min(len(values), len(train))} rows are too short for its windows")
    constant = np.flatnonzero(np.ptp(train, axis=0) == 0).tolist()
    if constant:
        causes.append(f"channel(s) {constant[:5]}, counting from 0, are constant or all zero")
    if not (takes_many if values.shape[1] > 1 else takes_one):
        causes.append(f"TSB-AD runs it only on {'several channels' if takes_many else 'one channel'}")
    return f", probably because {' and '.join(causes)}" if causes else ""


@cache
def tsb_ad_specs() -> dict[str, DetectorSpec]:
    """Return TSB-AD's detectors, by the names that it uses. There are none if it is not installed."""
    of_one, of_many = _published_settings()
    return {
        name: DetectorSpec(
            name=PREFIX * (name in _ALSO_OURS) + name,
            method=TsbAdMethod,
            third_party=True,
            summary="TSB-AD's own"
            + ("; patented, so its code is left out" if name in _NOT_SHIPPED else "")
            + ("; it does not give its published rows" if name in UNLIKE_PUBLISHED else ""),
            settings={
                key: Setting(_PUBLISHED, "as TSB-AD published it for one channel or for many")
                for key in of_one.get(name, {}) | of_many.get(name, {})
            },
            random=name.removeprefix("Sub_") not in _DETERMINISTIC,
        )
        for name in of_one | of_many
    }


def identifier(name: str) -> str:
    """Return a detector's name as TSB-AD spells names, and apart from those that it already uses."""
    return _CLASH_PREFIX * (name in {*_ALSO_OURS, *tsb_ad_specs()}) + identifier_of(name)
