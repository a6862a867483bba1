"""The detectors that one backbone yields, with their settings."""

from tab_ncl.backbones import BackboneSpec
from tab_ncl.detectors.memory import MEMORY_SETTINGS
from tab_ncl.detectors.settings import Setting
from tab_ncl.detectors.spec import DetectorSpec

NCL_SETTINGS = {
    "shots": Setting(5, "training windows", low=1, high=10_000),
    "k": Setting(16, "directions of NormSpace", low=1, high=256),
    "margin": Setting(1.0, "ConNC's margin", low=0),
    "epochs": Setting(5, "full-batch Adam steps", low=0, high=100_000),
    "learning_rate": Setting(1e-4, "Adam's learning rate", low=0, high=1),
    "parts": Setting("NPC", "the ablations of Table 2", ("NPC", "N", "P", "C", "NP", "PC")),
    "head_units": Setting("window", "what the head's output is relative to", ("window", "series")),
    "head": Setting(
        "concatenated", "one head over all patches, or one averaged over them", ("concatenated", "per-patch")
    ),
    "head_init": Setting("random", "the head's initial weights", ("random", "zero")),
    "gate": Setting(0.5, "the gate's initial value", low=0.01, high=0.99),
    "combine": Setting("product", "how error and misalignment combine", ("product", "sum")),
    "sign": Setting("mean", "what fixes each direction's sign", ("mean", "largest")),
    "sampling": Setting("random", "where the training windows lie", ("random", "spread")),
}


def weight_settings(backbone: BackboneSpec) -> dict[str, Setting]:
    settings = {
        "checkpoint": Setting(backbone.checkpoint, "a Hub repository or a local path"),
        "revision": Setting(backbone.revision, "a branch, tag or commit of that repository"),
        "features": Setting(backbone.taps[0], "where features are read", backbone.taps),
    }
    if backbone.repository:
        settings["checkout"] = Setting(None, f"your clone of {backbone.repository}")
    if backbone.remote_code:
        settings["trust_remote_code"] = Setting(False, "consent to run the code in the checkpoint's repository")
    return settings


def _window_settings(backbone: BackboneSpec) -> dict[str, Setting]:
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
    if backbone.task == "forecast":
        settings["target"] = Setting("future", "what the forecast is compared with", ("future", "input"))
    return settings


def family(backbone: BackboneSpec) -> list[DetectorSpec]:
    plain = weight_settings(backbone) | _window_settings(backbone)
    adapted = plain | NCL_SETTINGS
    untrained = adapted | {"epochs": Setting(0, "this control takes no step", low=0, high=0)}
    smoothed = plain | {"smoothing": Setting(100, "points in the centred mean", low=1)}
    memory = weight_settings(backbone) | MEMORY_SETTINGS
    members = [
        ("", "error:ErrorDetector", plain, False, "the frozen model's squared error"),
        ("+NCL", "adapted:NCLDetector", adapted, True, "NCL, as the paper has it"),
        ("+NCL-Memory", "memory.detector:BackboneMemory", memory, False, "distance to remembered normal windows"),
        ("+NCL-Untrained", "adapted:NCLDetector", untrained, True, "control: NCL with no training step"),
        ("+Halfway", "error:HalfwayDetector", plain, False, "control: the prediction moved halfway to the window mean"),
        ("+Smooth", "error:SmoothDetector", smoothed, False, "control: the error's centred moving mean"),
    ]
    return [
        DetectorSpec(
            name=backbone.name + suffix,
            build=f"tab_ncl.detectors.{address}",
            summary=summary,
            settings=settings,
            random=random,
            backbone=backbone,
        )
        for suffix, address, settings, random, summary in members
    ]
