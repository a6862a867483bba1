"""`X+Finetune` and `X+LoRA`: train a private copy of the backbone, then score it as plain `X` is scored."""

from typing import Any

import torch
from torch import Tensor, nn

from tab_ncl.adapters.readout import Readout, Shots, Weights, descend
from tab_ncl.backbones.base import Backbone, Encoding, normalise
from tab_ncl.backbones.randomness import private_random_state
from tab_ncl.errors import TabNclError


class Finetune(Readout):
    """Trains every weight of a private copy of the backbone.

    Attributes:
        losses: The loss before each step of the last fit.
    """

    losses: list[float]

    def fit(self, shots: Shots) -> Weights:
        backbone, weights = self._unfrozen_copy()
        windows, loc, scale = normalise(torch.from_numpy(shots.windows).flatten(0, 1))
        windows = windows.to(backbone.source.device)
        targets = torch.from_numpy(shots.targets).flatten(0, 1)

        def loss() -> Tensor:
            prediction = backbone.trainable_prediction(windows).cpu()
            if not prediction.requires_grad:
                raise TabNclError(f"{self.encoder.spec.name} cannot be trained: no gradient reaches its weights.")
            errors = self.backbone_output(Encoding(windows, prediction, loc, scale)) - targets
            return errors.square().mean()

        self.losses = descend(list(weights.values()), loss, self.settings["epochs"], self.settings["learning_rate"])
        self.trainable_parameters = sum(weight.numel() for weight in weights.values())
        learnt = {name: weight.detach().cpu().numpy() for name, weight in weights.items()}
        self._adopt(backbone)
        return learnt

    def restore(self, weights: Weights) -> None:
        backbone, unfrozen = self._unfrozen_copy()
        for name, weight in unfrozen.items():
            weight.detach().copy_(torch.from_numpy(weights[name]))
        self._adopt(backbone)

    def _unfreeze(self, model: nn.Module) -> None:
        model.requires_grad_(True)

    def _merge(self, model: nn.Module) -> None:
        """Leave what was learnt in the model's own layers."""

    def _unfrozen_copy(self) -> tuple[Backbone, dict[str, Tensor]]:
        """Return a private copy of the backbone, and those of its weights that are to be trained."""
        backbone = self.encoder.trainable_copy()
        self._unfreeze(backbone.model)
        return backbone, {name: weight for name, weight in backbone.model.named_parameters() if weight.requires_grad}

    def _adopt(self, backbone: Backbone) -> None:
        """Freeze the trained copy, and have the encoder use it in place of the shared backbone."""
        self._merge(backbone.model)
        backbone.model.eval().requires_grad_(False)
        backbone.refresh()
        self.encoder.trained = backbone


class LoRA(Finetune):
    """Trains a low-rank update of every linear layer (Hu et al. 2022), by way of the library peft."""

    _wrapper: Any = None

    def _unfreeze(self, model: nn.Module) -> None:
        with private_random_state(self.seed):
            try:
                from peft import LoraConfig, LoraModel
            except ImportError as error:
                raise TabNclError('LoRA needs peft. Run: pip install "tab-ncl[lora]"') from error
        layers = [name for name, module in model.named_modules() if type(module) is nn.Linear and name]
        if not layers:
            raise TabNclError(f"{self.encoder.spec.name} holds no linear layer for LoRA to update.")
        rank = self.settings["rank"]
        with private_random_state(self.seed):
            self._wrapper = LoraModel(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers), "default")

    def _merge(self, model: nn.Module) -> None:
        self._wrapper.merge_and_unload()
        self._wrapper = None
