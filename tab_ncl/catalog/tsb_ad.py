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

_RUNNER_SEED = 2024  # TSB-AD's runner uses this, so our seed 0 does too
_PUBLISHED = "published"  # the default of every setting, which stands for TSB-AD's own value
_ROWS_FOR_ITS_WINDOWS = 625  # several hold out a fifth of the rows, and cut windows of up to 125 from that
_DETERMINISTIC = {"COPOD", "FFT", "HBOS", "KNN", "LOF", "MatrixProfile", "OCSVM", "PCA", "POLY", "RobustPCA", "SR"}
_ALSO_OURS = {"Chronos", "TimesFM"}
UNLIKE_PUBLISHED = {"IForest", "Sub_IForest", "Sub_LOF", "KMeansAD_U", "PCA", "KNN"}
"""Those whose own code does not give the rows that TSB-AD published for them."""
_KNOWN_CAUSES = {  # from words in TSB-AD's error to what they mean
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
    """Runs one of TSB-AD's detectors, and says why if it fails."""

    first_seed = _RUNNER_SEED

    def _call(self, state: Any, rows: Rows) -> Any:
        """Return the scores (T,) of TSB-AD's own function, with its published settings and the user's changes."""
        values = rows.values.copy()
        require_tsb_ad(self.name)
        from TSB_AD import model_wrapper
        from TSB_AD.models.base import BaseDetector

        mend_base_detectors(BaseDetector)
        name = self.name.removeprefix(PREFIX)
        of_one, of_many = _published_settings()
        if name in _NOT_SHIPPED:
            raise TabNclError(f"{name} cannot run: it is patented, so TSB-AD leaves its code out. Ask its authors.")
        # A detector that is listed for only one kind of series has those settings on the other kind too.
        if rows.channels > 1:
            published = of_one | of_many
        else:
            published = of_many | of_one
        changed = {key: yaml.safe_load(value) for key, value in self.recipe.spec.changed(self.settings).items()}
        # Its dispatchers turn every error into "not defined", so the function is called directly.
        function = getattr(model_wrapper, f"run_{name}")
        arrays = [values]
        if "data_train" in signature(function).parameters:
            arrays.insert(0, state["train"].copy())
        causes = _likely_causes(values, arrays[0], takes_one=name in of_one, takes_many=name in of_many)
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                scores = np.ravel(function(*arrays, **(published[name] | changed)))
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
    """Return a clause on why a detector might fail on these rows, or the empty string if there is no sign.

    `takes_one` and `takes_many` say whether TSB-AD lists it for one channel, and for several.
    """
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
    specs = {}
    for name in of_one | of_many:
        summary = "TSB-AD's own"
        if name in _NOT_SHIPPED:
            summary += "; patented, so its code is left out"
        if name in UNLIKE_PUBLISHED:
            summary += "; it does not give its published rows"
        keys = of_one.get(name, {}) | of_many.get(name, {})
        specs[name] = DetectorSpec(
            name=PREFIX + name if name in _ALSO_OURS else name,
            method=TsbAdMethod,
            third_party=True,
            summary=summary,
            settings={key: Setting(_PUBLISHED, "as TSB-AD published it for one channel or for many") for key in keys},
            random=name.removeprefix("Sub_") not in _DETERMINISTIC,
        )
    return specs


def identifier(name: str) -> str:
    """Return our detector's name inside TSB-AD: a Python identifier, with a prefix if TSB-AD uses the name itself."""
    if name in _ALSO_OURS or name in tsb_ad_specs():
        return _CLASH_PREFIX + identifier_of(name)
    return identifier_of(name)
