"""Loading, training and reading the rivals' networks. No line of the networks themselves is here."""

import json
from abc import abstractmethod
from copy import deepcopy
from inspect import signature
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor

from tab_ncl.backbones import BackboneSpec
from tab_ncl.backbones.checkout import import_from
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.hardware import choose_device
from tab_ncl.backbones.weights import Checkpoint, find_weights
from tab_ncl.catalog.third_party import ThirdPartyModel
from tab_ncl.detectors.rows import Rows
from tab_ncl.errors import TabNclError
from tab_ncl.signal.windows import tiled_scores
from tab_ncl.sources import digest_of_files
from tab_ncl_plugins.rivals import REPOSITORIES

_WINDOWS_AT_ONCE = 32
_TRAINING_SHARE = 0.8  # the rest of the training part decides when to stop


class _Network(ThirdPartyModel):
    """A rival whose network is imported from the user's clone of its authors' repository."""

    module: str
    """Where the network is in the clone."""

    @abstractmethod
    def _network(self, train: Rows) -> Any:
        """Return the network, ready to score on `self.device`."""

    @property
    def checkout(self) -> Path:
        if not self.settings["checkout"]:
            repository = REPOSITORIES[self.name]
            raise TabNclError(f"{self.name} needs its authors' code: clone {repository} and set checkout to it.")
        return Path(self.settings["checkout"]).expanduser()

    @property
    def device(self) -> str:
        return choose_device(self.recipe.device)

    def _imported(self, module: str | None = None) -> ModuleType:
        try:
            return import_from(self.checkout, module or self.module, (self.module.partition(".")[0],))
        except ImportError as error:
            raise TabNclError(f"{self.name} needs a package that its authors' code imports: {error}.") from error

    def _files(self) -> set[Path]:
        """Return the files that its scores depend on."""
        folder = (self.checkout / self.module.replace(".", "/")).parent
        return {path for path in folder.glob("*.*") if path.is_file()}

    def provenance(self) -> dict[str, str]:
        self._imported()
        return {"weights": "code-" + digest_of_files(self._files()), "device": self.device}

    def fit(self, train: Rows) -> Any:
        with self.isolated():
            return self._network(train).eval()

    @torch.no_grad()
    def _tiled(self, rows: Rows, length: int, score: Any) -> np.ndarray:
        """Score the rows in windows that do not overlap.

        `score` takes standardised windows (B, L, D), and gives (B, L).
        """

        def in_batches(windows: np.ndarray) -> np.ndarray:
            batches = torch.from_numpy(windows).split(_WINDOWS_AT_ONCE)
            return torch.cat([score(batch.to(self.device)).cpu() for batch in batches]).numpy()

        return tiled_scores(rows.table(np.float32), length, in_batches)


class CrossAD(_Network):
    module = "models.CrossAD.Basic_CrossAD"

    def _configurations(self) -> list[Path]:
        model = self.checkout / "configs" / self.settings["configuration"]
        if not model.is_file():
            raise TabNclError(f"The checkout has no {model}.")
        return [model, model.with_name("train_configs.json")]

    def _files(self) -> set[Path]:
        return {*super()._files(), *self._configurations()}

    def _network(self, train: Rows) -> Any:
        shape_file, training_file = self._configurations()
        shape = SimpleNamespace(**json.loads(shape_file.read_bytes()))
        training = SimpleNamespace(**json.loads(training_file.read_bytes()))
        rows = torch.from_numpy(train.table(np.float32)).to(self.device)
        length = shape.seq_len
        fitted, held_out = rows.tensor_split([int(_TRAINING_SHARE * len(rows))])
        if len(fitted) < length:
            raise TabNclError(f"CrossAD needs {length / _TRAINING_SHARE:.0f} training rows, but got {len(rows)}.")
        if len(held_out) < length:
            held_out = rows[-length:]

        with patch.object(Tensor, "cuda", lambda mask: mask.to(self.device)):  # it sends two masks to a GPU by name
            network = self._imported().Basic_CrossAD(shape).to(self.device)
        self._train(network, fitted.unfold(0, length, 1).mT, held_out.unfold(0, length, length).mT, training)
        network.window_length = length
        return network

    @staticmethod
    def _train(network: Any, windows: Tensor, held_out: Tensor, training: SimpleNamespace) -> None:
        """Train on the `windows` (B, L, D), and keep the weights of the epoch that did best on the `held_out` ones."""
        optimiser = torch.optim.Adam(network.parameters(), training.learning_rate)
        losses = []
        best = {}
        for epoch in range(training.train_epochs):
            optimiser.param_groups[0]["lr"] = training.learning_rate / 2 ** max(epoch - 1, 0)
            network.train()
            for batch in torch.randperm(len(windows)).split(training.batch_size):
                optimiser.zero_grad()
                network(windows[batch], None, None, None)[0].backward()
                optimiser.step()
            network.eval()
            with torch.no_grad():
                batches = held_out.split(training.batch_size)
                losses.append(np.mean([network(each, None, None, None)[0].item() for each in batches]))
            if np.argmin(losses) == epoch:
                best = deepcopy(network.state_dict())
            elif epoch - np.argmin(losses) >= training.patience:
                break
        network.load_state_dict(best)

    def _call(self, state: Any, rows: Rows) -> Any:
        return self._tiled(rows, state.window_length, lambda batch: state.infer(batch, None, None, None)[0].mean(2))


class DADA(_Network):
    module = "DADA.modeling_DADA"

    def _network(self, train: Rows) -> Any:
        architecture = self._imported().Model
        weights = self.checkout / "DADA/pytorch_model.bin"
        if not weights.is_file():
            raise TabNclError(f"The checkout lacks DADA's weights, {weights}.")
        shape = json.loads((self.checkout / "DADA/config.json").read_bytes())
        network = architecture(**{name: shape[name] for name in signature(architecture).parameters if name in shape})
        tensors = {name.removeprefix("model."): tensor for name, tensor in read_checkpoint(weights).items()}
        load_weights(network, tensors, weights)
        network.window_length = shape["seq_len"]
        return network.to(self.device)

    def _call(self, state: Any, rows: Rows) -> Any:
        return self._tiled(rows, state.window_length, lambda batch: state.cal_anomaly_score(batch, state.infer(batch)))


class TimeRCD(_Network):
    module = "models.time_rcd.TimeRCD_pretrain_multi"

    def _weights(self) -> Checkpoint:
        files = BackboneSpec(name=self.name, load="", files=("best_model/*.pth", "*.pth"))
        return find_weights(files, self.settings["checkpoint"])

    def provenance(self) -> dict[str, str]:
        of_code = super().provenance()
        return of_code | {"weights": f"{of_code['weights']} {self._weights().digest}"}

    def _network(self, train: Rows) -> Any:
        path = self._weights().path
        kind = "uni" if train.channels == 1 else "multi"
        found = [path] if path.is_file() else sorted(path.rglob(f"*{kind}*.pth"))
        if not found:
            raise TabNclError(f"{path} holds no *{kind}*.pth; set checkpoint to the file itself.")
        stored = read_checkpoint(found[0])
        code = self._imported()
        weights = {name.removeprefix("module."): x for name, x in stored.get("model_state_dict", stored).items()}
        embedding = weights.get("ts_encoder.embedding_layer.weight")
        if embedding is None:
            raise TabNclError(f"{found[0]} is not a checkpoint of TimeRCD.")
        shape = code.TimeRCDConfig()
        shape.ts_config.patch_size = embedding.shape[1]
        shape.ts_config.num_features = train.channels
        network = code.TimeSeriesPretrainModel(shape)
        load_weights(network, weights, found[0])
        return network.to(self.device)

    @torch.no_grad()
    def _call(self, state: Any, rows: Rows) -> Any:
        """Score a series as its authors do: standardised by itself, with the last window filled up and masked."""
        table = torch.from_numpy(Rows.for_training(rows.values).table(np.float32)).to(self.device)
        length = min(self.settings["window"], len(rows))
        scores = []
        for window in table.split(length):
            real = torch.arange(length, device=self.device) < len(window)
            filled = torch.cat([window, window[-1:].expand(length - len(window), -1)])
            logits = state.anomaly_head(state(time_series=filled[None], mask=real[None])).mean(-2)
            scores.append(logits.softmax(-1)[0, real, 1].cpu())
        return torch.cat(scores).numpy()
