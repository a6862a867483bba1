"""Descriptions of a backbone and of its weights. Nothing here imports torch."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from tab_ncl.backbones.pins import DIGEST_PREFIX, Pin
from tab_ncl.discovery import Plugin, registered
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.factories import Factory
from tab_ncl.names import matching

Task = Literal["forecast", "reconstruction", "both", "features"]
"""A backbone of `features` predicts nothing, and so serves only the detectors that compare windows."""


@dataclass(frozen=True, kw_only=True)
class BackboneSpec:
    """All that tab-ncl must know about a backbone before loading it.

    It is the target of an entry point in the group `tab_ncl.backbones`. Only `name` and `load` must be given.

    Attributes:
        name: The `X` of `X+NCL`.
        load: Is called with a `Source`, and returns a `Backbone`. As text, `"module:Class"`, it is imported only then.
        task: What the model predicts: the next rows, the window itself, both, or nothing but features.
        checkpoint: The default Hub repository. It is None if there are no weights, or if users bring their own.
        pins: For each repository that has been verified, the exact files to use unless a user names a revision.
        revision: For a `checkpoint` without a pin: the branch, tag or commit to use unless a user names another.
        files: Patterns of the files to download from the repository.
        licence: That of the weights, which `tab-ncl list` shows.
        context: The rows that the model reads by default.
        context_step: Any context must be a multiple of this, such as the length of a patch.
        max_context: The most rows that the model can read.
        horizon: The rows that each window scores by default. None means 1 for a forecaster, and else the whole window.
        max_horizon: The rows that one pass forecasts.
        taps: Names for the places where features can be read. The first is the default.
        has_layers: Whether it also takes the tap `encoder.N`, through `Source.layer`.
        requires: Modules that must be importable.
        install: The command that provides those modules.
        repository: The authors' source repository, if the model's code comes from the user's checkout of it.
        remote_code: Whether loading runs code from the Hub, which the user must then allow.
        bfloat16: Whether `load` honours `Source.precision`.
        trainable: Whether gradients flow through `Backbone.trainable_prediction`, as LoRA and fine-tuning need.
        mixes_channels: Whether it has `Backbone.forward_channels`.
        has_quantiles: Whether it has `Backbone.quantiles`, and so yields `X+Alarms`.
        quantile_checkpoint: The default for `X+Alarms`, if another than `checkpoint` suits that job better.
        optional_reconstruction: For the task `both`: whether a setting can have it scored as a forecaster alone.
        needs_float64: Whether it computes in float64, which Apple's GPUs cannot.
        verified: What it has been tested with, such as real weights. `tab-ncl list` shows this.
        version: Raise this when the wrapper's output changes. That retires cached features and stored results.
        plugin: The package that registered it. This is filled in when it is found.
    """

    name: str
    load: Factory
    task: Task = "forecast"
    checkpoint: str | None = None
    pins: tuple[Pin, ...] = ()
    revision: str = "main"
    files: tuple[str, ...] = ("config.json", "*.safetensors")
    licence: str = "not stated"
    context: int = 96
    context_step: int = 1
    max_context: int = 2048
    horizon: int | None = None
    max_horizon: int = 1
    taps: tuple[str, ...] = ("encoder",)
    has_layers: bool = False
    requires: tuple[str, ...] = ()
    install: str = ""
    repository: str | None = None
    remote_code: bool = False
    bfloat16: bool = False
    trainable: bool = True
    mixes_channels: bool = False
    has_quantiles: bool = False
    quantile_checkpoint: str | None = None
    optional_reconstruction: bool = False
    needs_float64: bool = False
    verified: str = "not stated"
    version: int = 1
    plugin: Plugin | None = None

    @property
    def code(self) -> str:
        """The version of the wrapper's code. For a plugin, it includes a digest of the package's source."""
        return f"{self.version} {self.plugin.stamp}" if self.plugin else str(self.version)

    def context_for(self, points: int) -> int:
        """Return the shortest allowed context that holds that many points, or else the longest that is allowed."""
        if self.context == self.max_context:  # such a model was trained on that one length
            return self.context
        whole_steps = math.ceil(points / self.context_step) * self.context_step
        return min(whole_steps, self.max_context)

    def pin_of(self, checkpoint: str | None) -> Pin | None:
        """Return the pin of the Hub repository `checkpoint`, if it has one."""
        return next((pin for pin in self.pins if pin.repository == checkpoint), None)

    @property
    def installed(self) -> bool:
        return all(find_spec(module) is not None for module in self.requires)

    @property
    def install_command(self) -> str:
        return self.install or f"pip install {' '.join(self.requires)}"

    def require_installed(self) -> None:
        if not self.installed:
            raise TabNclError(f"{self.name} needs a package that is not installed. Run: {self.install_command}")


@dataclass(frozen=True, kw_only=True)
class Source:
    """What a backbone is loaded from, and onto what.

    Attributes:
        path: A local folder, or a file for models that are published as one.
        checkout: The user's clone of the authors' repository, if the model's code is in one.
        tap: Where features are to be read: one of the spec's `taps`, or `encoder.N`.
        device: As torch names it.
        precision: `float32` or `bfloat16`, for the matrix products.
    """

    path: Path
    checkout: Path | None = None
    tap: str = "encoder"
    device: str = "cpu"
    precision: str = "float32"

    def layer(self, layers: int) -> int | None:
        """Return the N of the tap `encoder.N`, in an encoder of that many `layers`. None for any other tap."""
        _, _, number = self.tap.partition(".")
        if not number:
            return None
        if int(number) >= layers:
            raise TabNclError(f"There is no {self.tap}: this encoder's layers are counted from 0 to {layers - 1}.")
        return int(number)


@cache
def backbone_specs() -> dict[str, BackboneSpec]:
    """Return every installed backbone, by its name."""
    return registered("backbone")


def find_backbone(name: str) -> BackboneSpec:
    """Return the backbone of that name. Case and punctuation are forgiven."""
    found = matching(name, backbone_specs())
    if found:
        return backbone_specs()[found[0]]
    raise TabNclError(f"There is no backbone called {name!r}. {suggest(name, backbone_specs())}")


def digest_of_revision(revision: str) -> str:
    """Return the digest of the weights that version 0.1 named by `revision`, or `revision` if that is not known."""
    if revision.startswith("local-"):
        return DIGEST_PREFIX + revision.removeprefix("local-")
    for spec in backbone_specs().values():
        for pin in spec.pins:
            if pin.is_named_by(revision):
                return pin.digest
    return revision
