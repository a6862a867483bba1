"""The detectors that one backbone yields: itself, and one for each adapter."""

import re
from functools import partial

from tab_ncl.adapters.spec import Adapter, adapters
from tab_ncl.backbones import BackboneSpec
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.settings import Setting

_ERROR_PRESET = "tab_ncl.methods.foundation:BackboneError"
_PLAIN = Adapter(name="", summary="the frozen model's squared error", random=False)


def _tap(backbone: BackboneSpec, given: object) -> str:
    if backbone.has_layers and (layer := re.fullmatch(r"encoder\.(\d+)", str(given).lower())):
        return f"encoder.{int(layer[1])}"
    return Setting(backbone.taps[0], choices=backbone.taps).check("features", given)


def weight_settings(backbone: BackboneSpec, for_quantiles: bool = False) -> dict[str, Setting]:
    checkpoint = (for_quantiles and backbone.quantile_checkpoint) or backbone.checkpoint
    places = ", ".join(backbone.taps)
    if backbone.has_layers:
        places += ", or encoder.N for the layer N from 0"
    settings = {
        "checkpoint": Setting(checkpoint, "a Hub repository or a local path"),
        "revision": Setting(None, "a branch, tag or commit of that repository; by default the pinned files, or main"),
        "features": Setting(backbone.taps[0], f"where features are read: {places}", convert=partial(_tap, backbone)),
    }
    if backbone.repository:
        settings["checkout"] = Setting(None, f"your clone of {backbone.repository}")
    if backbone.remote_code:
        settings["trust_remote_code"] = Setting(False, "consent to run the code in the checkpoint's repository")
    return settings


def _window_settings(backbone: BackboneSpec, adapter: Adapter) -> dict[str, Setting]:
    step = backbone.context_step
    reconstructs = backbone.task == "reconstruction"
    longest = backbone.max_context if reconstructs else backbone.max_horizon
    horizon = backbone.horizon or (backbone.context if reconstructs else 1)
    settings = {
        "context": Setting(
            backbone.context, "points in a window", low=max(step, 2), high=backbone.max_context, step=step
        ),
        "horizon": Setting(horizon, "points scored per window, and so the stride", low=1, high=longest),
    }
    if backbone.optional_reconstruction:
        settings["reconstruction"] = Setting(True, "whether its error is added to the forecast's")
    if backbone.task == "forecast" or backbone.optional_reconstruction:
        settings["target"] = Setting("future", "what the forecast is compared with", ("future", "input"))
    if backbone.mixes_channels and not adapter.trains_backbone:
        settings["channels"] = Setting("apart", "how the model reads a series' channels", ("apart", "together"))
    return settings


def _suits(backbone: BackboneSpec, adapter: Adapter) -> bool:
    if adapter.needs_quantiles:
        return backbone.has_quantiles
    return bool(adapter.preset) or (backbone.task != "features" and (backbone.trainable or not adapter.trains_backbone))


def _usual_rivals(adapter: Adapter) -> tuple[str, ...]:
    return ("{X}",) if adapter.readout and not adapter.control else ()


def family(backbone: BackboneSpec) -> list[DetectorSpec]:
    return [
        DetectorSpec(
            name=f"{backbone.name}+{adapter.name}" if adapter.name else backbone.name,
            method=adapter.preset or _ERROR_PRESET,
            summary=adapter.summary,
            settings={
                **weight_settings(backbone, adapter.needs_quantiles),
                **({} if adapter.preset else _window_settings(backbone, adapter)),
                **adapter.settings,
            },
            random=adapter.random,
            backbone=backbone,
            version=adapter.version,
            adapter=adapter.name,
            rivals=tuple(rival.replace("{X}", backbone.name) for rival in adapter.rivals or _usual_rivals(adapter)),
            plugin=adapter.plugin,
        )
        for adapter in (_PLAIN, *adapters().values())
        if _suits(backbone, adapter)
    ]
