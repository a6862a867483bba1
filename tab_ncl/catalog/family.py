"""The detectors that one backbone yields: itself, and one for each adapter."""

import re
from functools import partial

from tab_ncl.adapters.spec import Adapter, adapters
from tab_ncl.backbones import BackboneSpec
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.settings import Setting

_PREDICTION_ERROR = (
    "tab_ncl.methods.foundation:BackboneResiduals"  # the method of X, and of each adapter with a readout
)
_PLAIN = Adapter(name="", summary="the frozen model's squared error", random=False)


def _tap(backbone: BackboneSpec, given: object) -> str:
    """Check a value of the setting `features`, and return it in its usual spelling."""
    layer = re.fullmatch(r"encoder\.(\d+)", str(given).lower())
    if backbone.has_layers and layer:
        return f"encoder.{int(layer[1])}"
    return Setting(backbone.taps[0], choices=backbone.taps).check("features", given)


def weight_settings(backbone: BackboneSpec, for_quantiles: bool = False) -> dict[str, Setting]:
    """Return the settings that choose a backbone's weights, and where its features are read."""
    checkpoint = backbone.checkpoint
    if for_quantiles and backbone.quantile_checkpoint:
        checkpoint = backbone.quantile_checkpoint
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
    """Return the settings that say how a series is cut into windows, and what each window is compared with."""
    step = backbone.context_step
    if backbone.task == "reconstruction":
        horizon = backbone.horizon or backbone.context
        longest = backbone.max_context
    else:
        horizon = backbone.horizon or 1
        longest = backbone.max_horizon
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
    """Whether the backbone has all that the adapter needs."""
    if adapter.needs_quantiles:
        return backbone.has_quantiles
    if adapter.preset:  # it needs only features, which every backbone has
        return True
    if backbone.task == "features":  # a readout needs a prediction
        return False
    return backbone.trainable or not adapter.trains_backbone


def _rivals(backbone: BackboneSpec, adapter: Adapter) -> tuple[str, ...]:
    """Return the detectors that leaderboards compare `X+NAME` with. A readout that is no control has X at least."""
    rivals = adapter.rivals
    if not rivals and adapter.readout and not adapter.control:
        rivals = ("{X}",)
    return tuple(rival.replace("{X}", backbone.name) for rival in rivals)


def _detector_spec(backbone: BackboneSpec, adapter: Adapter) -> DetectorSpec:
    """Return the spec of the detector `X+NAME`, with the settings of both the backbone and the adapter."""
    settings = weight_settings(backbone, adapter.needs_quantiles)
    if not adapter.preset:  # a preset chooses its own windows
        settings |= _window_settings(backbone, adapter)
    settings |= adapter.settings
    return DetectorSpec(
        name=f"{backbone.name}+{adapter.name}" if adapter.name else backbone.name,
        method=adapter.preset or _PREDICTION_ERROR,
        summary=adapter.summary,
        settings=settings,
        random=adapter.random,
        backbone=backbone,
        version=adapter.version,
        adapter=adapter.name,
        rivals=_rivals(backbone, adapter),
        plugin=adapter.plugin,
    )


def family(backbone: BackboneSpec) -> list[DetectorSpec]:
    """Return the detector `X`, and `X+NAME` for each installed adapter that suits the backbone X."""
    candidates = (_PLAIN, *adapters().values())
    return [_detector_spec(backbone, adapter) for adapter in candidates if _suits(backbone, adapter)]
