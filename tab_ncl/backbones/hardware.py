"""Which device and precision `auto` stands for."""

import torch

from tab_ncl.backbones.spec import BackboneSpec
from tab_ncl.errors import TabNclError


def choose_device(device: str, needs_float64: bool = False) -> str:
    """Return the device that the user's choice stands for, or raise an error if it is not available."""
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"  # MPS has never been tested, so it must be asked for
    if device.startswith("mps") and needs_float64:
        raise TabNclError("This backbone computes in float64, which MPS does not have; use cpu.")
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise TabNclError(f"The device {device!r} is not available here; try auto or cpu.") from error
    return device


def choose_precision(spec: BackboneSpec, precision: str, device: str) -> str:
    """Return `float32` or `bfloat16`. `auto` stands for whichever should be faster on the device."""
    if not spec.bfloat16:
        return "float32"
    if precision != "auto":
        return precision
    if device == "cpu":
        faster = _cpu_is_faster_in_bfloat16()
    else:
        faster = device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bfloat16" if faster else "float32"


def _cpu_is_faster_in_bfloat16() -> bool:
    """Whether bfloat16 beats float32 here. On AMD that takes AVX-512 bfloat16, and on Intel it takes AMX."""
    has: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()  # older torch cannot say
    is_amd = has.get("sse4a")
    return bool(has.get("amx_bf16") or (is_amd and has.get("avx512_bf16")))
