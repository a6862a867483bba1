"""Which device and precision `auto` stands for."""

import torch

from tab_ncl.backbones.spec import BackboneSpec
from tab_ncl.errors import TabNclError


def choose_device(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise TabNclError(f"The device {device!r} is not available here; try auto or cpu.") from error
    return device


def choose_precision(spec: BackboneSpec, precision: str, device: str) -> str:
    if not spec.bfloat16:
        return "float32"
    if precision != "auto":
        return precision
    if device == "cpu":
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    else:
        native = device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bfloat16" if native else "float32"
