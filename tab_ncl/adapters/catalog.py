"""The built-in adapters' entry points, apart from their code so that listing them does not import torch."""

from tab_ncl.adapters.spec import Adapter
from tab_ncl.settings import Setting

_TRAINING = {
    "shots": Setting(5, "training windows", low=1, high=10_000),
    "sampling": Setting("random", "where the training windows lie", ("random", "spread")),
    "epochs": Setting(5, "full-batch Adam steps", low=0, high=100_000),
    "learning_rate": Setting(1e-4, "Adam's learning rate", low=0, high=1),
}
NCL_SETTINGS = _TRAINING | {
    "k": Setting(16, "directions of NormSpace", low=1, high=256),
    "margin": Setting(1.0, "ConNC's margin", low=0),
    "parts": Setting("NPC", "the ablations of Table 2", ("NPC", "N", "P", "C", "NP", "PC")),
    "head_units": Setting("window", "what the head's output is relative to", ("window", "series")),
    "head": Setting(
        "concatenated", "one head over all patches, or one averaged over them", ("concatenated", "per-patch")
    ),
    "head_init": Setting("random", "the head's initial weights", ("random", "zero")),
    "gate": Setting(0.5, "the gate's initial value", low=0.01, high=0.99),
    "combine": Setting("product", "how error and misalignment combine", ("product", "sum")),
    "sign": Setting("mean", "what fixes each direction's sign", ("mean", "largest")),
}

NCL = Adapter(
    name="NCL",
    readout="tab_ncl.adapters.ncl.readout:NCLReadout",
    summary="NCL, as the paper has it",
    settings=NCL_SETTINGS,
    rivals=("{X}", "{X}+NCL-Untrained", "{X}+Halfway", "{X}+Smooth"),
)
UNTRAINED = Adapter(
    name="NCL-Untrained",
    readout=NCL.readout,
    summary="control: NCL with no training step",
    control=True,
    settings=NCL_SETTINGS | {"epochs": Setting(0, "this control takes no step", low=0, high=0)},
    version=NCL.version,
)
HALFWAY = Adapter(
    name="Halfway",
    readout="tab_ncl.adapters.controls:Halfway",
    summary="control: the prediction moved halfway to the window's mean",
    control=True,
    random=False,
)
SHRUNK = Adapter(
    name="Shrunk",
    readout="tab_ncl.adapters.controls:Shrunk",
    summary="control: the prediction moved toward the training mean",
    control=True,
    random=False,
    settings={"gate": Setting(0.5, "how far it is moved", low=0.01, high=0.99)},
    rivals=("{X}",),
)
SMOOTH = Adapter(
    name="Smooth",
    readout="tab_ncl.adapters.controls:Smooth",
    summary="control: the error's centred moving mean",
    control=True,
    random=False,
    settings={"smoothing": Setting(100, "points in the centred mean", low=1)},
)
LORA = Adapter(
    name="LoRA",
    readout="tab_ncl.adapters.tuning:LoRA",
    summary="low-rank updates of every linear layer, trained on NCL's windows",
    settings=_TRAINING | {"rank": Setting(8, "rank of each update", low=1, high=256)},
    trains_backbone=True,
    rivals=("{X}", "{X}+NCL"),
)
FINETUNE = Adapter(
    name="Finetune",
    readout="tab_ncl.adapters.tuning:Finetune",
    summary="every weight trained on NCL's windows",
    # At NCL's rate, a step on every weight at once overshoots, and Chronos's training loss rises.
    settings=_TRAINING | {"learning_rate": Setting(1e-5, "Adam's learning rate", low=0, high=1)},
    trains_backbone=True,
    rivals=("{X}", "{X}+NCL"),
)
CORA = Adapter(
    name="CoRA",
    readout="tab_ncl.adapters.cora:CoRAReadout",
    summary="a correlation-aware head across channels, trained on NCL's windows",
    settings=_TRAINING
    | {
        "width": Setting(64, "width of its projections", low=2, high=4096),
        "gate": Setting(0.2, "its initial share of the prediction", low=0.01, high=0.99),
    },
    rivals=("{X}", "{X}+NCL"),
)
