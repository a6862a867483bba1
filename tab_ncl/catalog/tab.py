"""TAB's own detectors, run from the user's clone by the names and with the settings of its scripts."""

import ast
import io
import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd
import yaml

from tab_ncl.catalog.third_party import ThirdPartyModel
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError, failure
from tab_ncl.settings import Setting
from tab_ncl.sources import digest_of_files

PREFIX = "TAB."
REPOSITORY = "https://github.com/decisionintelligence/TAB"
_RUNNER_SEED = 2021  # TAB's runner uses this, so our seed 0 does too
# The names of TAB's scripts. Those of pretrained models end in how much of the training part they are tuned on.
_TRAINED = (
    "AnomalyTransformer ArimaDetector AutoEncoder CATCH ContraAD DAGMM DCdetector DLinear DUET DWT_MLEAD "
    "DeepPointAnomalyDetector DualTF EIF IsolationForest KMeans LSTMED LeftSTAMPi ModernTCN NLinear PatchTST "
    "SarimaDetector Series2Graph SpectralResidual StatThreshold TimesNet Torsk TranAD VAE ZMS cblofski hbosski "
    "iTransformer knnski lodaski lofski ocsvmski pcaodetectorski"
)
_LANGUAGE_MODELS = "CALFModel GPT4TSModel LLMMixerModel UniTimeModel"
_PRETRAINED = "Chronos DadaModel Moment TimerModel TimesFM TinyTimeMixer UniTS"
_SCRIPTS = [
    *_TRAINED.split(),
    *(name + training for name in _LANGUAGE_MODELS.split() for training in ("few", "full")),
    *(name + training for name in _PRETRAINED.split() for training in ("zero", "few", "full")),
]


class TabMethod(ThirdPartyModel):
    """Runs one of TAB's detectors as TAB's own runner would, but without the training labels."""

    first_seed = _RUNNER_SEED

    @property
    def checkout(self) -> Path:
        if not self.settings["checkout"]:
            raise TabNclError(f"{self.name} needs its authors' code: clone {REPOSITORY} and set checkout to it.")
        checkout = Path(self.settings["checkout"]).expanduser().resolve()
        if not (checkout / "ts_benchmark/models/model_loader.py").is_file():
            raise TabNclError(f"The checkout {checkout} has no ts_benchmark/models; it must be the root of TAB.")
        return checkout

    def _scripts(self) -> dict[str, Path]:
        """Return this detector's scripts, by the kind of series that each is for."""
        name = f"{self.name.removeprefix(PREFIX)}.sh"
        found = {path.parts[-3]: path for path in self.checkout.glob(f"scripts/*/score/{name}")}
        if not found:
            raise TabNclError(f"The checkout {self.checkout} has no script {name}.")
        return found

    def provenance(self) -> dict[str, str]:
        return {"weights": "code-" + _digest_of(self.checkout, *sorted(self._scripts().values()))}

    def _model_config(self, channels: int) -> dict[str, Any]:
        """Return what TAB's runner would build from this detector's script, with the user's `hyperparameters`."""
        scripts = self._scripts()
        kind = "univariate" if channels == 1 else "multivariate"
        script = scripts.get(kind) or next(iter(scripts.values()))
        words = shlex.split(script.read_text(encoding="utf-8"))
        flags = dict(pairwise(words))  # each word maps to the next, and so each flag to its value
        changed = yaml.safe_load(self.settings["hyperparameters"] or "{}")
        if not isinstance(changed, dict):
            raise TabNclError(f"hyperparameters takes a mapping such as {{num_epochs: 2}}, not {changed!r}.")
        model = {
            "model_name": flags["--model-name"],
            "adapter": flags.get("--adapter"),
            "model_hyper_params": json.loads(flags.get("--model-hyper-params", "{}")) | changed,
        }
        config = json.loads((self.checkout / "config" / flags["--config-path"]).read_bytes())
        return config["model_config"] | {"models": [model]}

    def fit(self, train: Rows) -> Any:
        config = self._model_config(train.channels)
        family, name = config["models"][0]["model_name"].split(".")
        checkout = self.checkout  # resolved before the working directory changes
        with self._as_tabs_runner():
            _import_alone(checkout, family, name)
            (factory,) = import_module("ts_benchmark.models.model_loader").get_models(config)

        no_labels = pd.DataFrame({"label": np.zeros(len(train))})  # TAB would give the true ones
        with self._as_tabs_runner():  # seeded afresh, since an import may draw numbers
            model = factory()
            fit = getattr(model, "detect_fit", None) or model.fit
            fit(_frame(train.values, 0), no_labels)
        return model, len(train)

    def _call(self, state: Any, rows: Rows) -> Any:
        model, training_rows = state
        with self._as_tabs_runner():
            scores = np.ravel(model.detect_score(_frame(rows.values, training_rows))[0])
        unscored = max(len(rows) - len(scores), 0)  # the rows after the last whole window
        return np.pad(scores, (0, unscored))  # with zeros, as TAB's runner does

    @contextmanager
    def _as_tabs_runner(self) -> Iterator[None]:
        """Work in the root of the clone, as TAB's runner does, since its models find their files from there."""
        try:
            with self.isolated(), chdir(self.checkout), redirect_stdout(io.StringIO()), catch_warnings(action="ignore"):
                yield
        except TabNclError:
            raise
        except ImportError as error:
            raise TabNclError(f"{self.name} needs a package from TAB's requirements.txt: {error}.") from error
        except Exception as error:
            raise failure(f"{self.name} failed on this series. TAB said:", error) from error


def _frame(values: np.ndarray, first_row: int) -> pd.DataFrame:
    return pd.DataFrame(values.copy(), index=range(first_row, first_row + len(values))).add_prefix("channel_")


@cache
def _digest_of(checkout: Path, *scripts: Path) -> str:
    return digest_of_files({*scripts, *checkout.glob("ts_benchmark/baselines/**/*.py")})


def _import_alone(checkout: Path, family: str, model: str) -> None:
    """Import one model. Its family's `__init__` would import all the others, and need every package that they do."""
    if str(checkout) not in sys.path:
        sys.path.append(str(checkout))
    used = Path(str(import_module("ts_benchmark.baselines").__file__)).parents[2]
    if used != checkout:
        raise TabNclError(f"This process has already imported TAB from {used}, so it cannot use {checkout}.")
    name = f"ts_benchmark.baselines.{family}"
    folder = checkout / "ts_benchmark/baselines" / family
    package = sys.modules.setdefault(name, ModuleType(name))
    package.__path__ = [str(folder)]
    for node in ast.parse((folder / "__init__.py").read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and model in (alias.name for alias in node.names):
            setattr(package, model, getattr(import_module(str(node.module)), model))


def tab_specs(taken: set[str]) -> dict[str, DetectorSpec]:
    """Return TAB's detectors by the names of their scripts. A name that is `taken` is qualified."""
    settings = {
        "checkout": Setting(None, f"your clone of {REPOSITORY}"),
        "hyperparameters": Setting(None, "changes to those of its script, such as {num_epochs: 2}"),
    }
    return {
        name: DetectorSpec(
            name=PREFIX + name if name in taken else name,
            method=TabMethod,
            summary="TAB's own",
            settings=settings,
            random=True,
            third_party=True,
        )
        for name in _SCRIPTS
    }
