"""A frozen linear layer on the fastest matrix kernel that the device has."""

from copy import deepcopy
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_TYPICAL_ROWS = 512


class Dense(nn.Module):
    """`activation(x @ weight.T + bias)`, with weights and result in `precision`.

    On x86 CPUs it calls oneDNN with weights packed once: PyTorch's default float32 kernel is far slower on AMD.
    """

    weight: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None, precision: str, activation: str = "none") -> None:
        super().__init__()
        self.result_type = getattr(torch, precision)
        self.register_buffer("weight", _operand(weight.detach().to(self.result_type)).contiguous())
        self.register_buffer("bias", None if bias is None else _operand(bias.detach().to(self.result_type)))
        self.activation = activation
        self._pack()

    def _pack(self) -> None:
        """Store the weights in oneDNN's own layout, if this CPU can use it."""
        self._packed = None
        if self.weight.is_cpu and _onednn_supports(self.weight.dtype):
            self._packed = torch.ops.mkldnn._reorder_linear_weight(self.weight, _TYPICAL_ROWS)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_packed": None}  # oneDNN's tensors cannot be copied or pickled

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._pack()

    @classmethod
    def of(cls, linear: nn.Linear, precision: str, activation: str = "none") -> "Dense":
        return cls(linear.weight, linear.bias, precision, activation)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.result_type).to(self.weight.dtype)
        if self._packed is not None:
            x = torch.ops.mkldnn._linear_pointwise(x, self._packed, self.bias, self.activation, [], "none")
        else:
            x = functional.linear(x, self.weight, self.bias)
            if self.activation != "none":
                x = getattr(functional, self.activation)(x)
        return x.to(self.result_type)


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `left @ right`, plus any `bias`, in the precision of `right`."""
    if bias is None:
        return (_operand(left) @ _operand(right)).to(right.dtype)
    return torch.addmm(_operand(bias), _operand(left), _operand(right)).to(right.dtype)


def _operand(x: Tensor) -> Tensor:
    """Return the tensor in the type that it is to be multiplied in.

    A bfloat16 kernel sums in float32, so a CPU without one gets the same product far sooner from float32's.
    """
    return x.float() if x.is_cpu and not _onednn_supports(x.dtype) else x


@cache
def _onednn_supports(dtype: torch.dtype) -> bool:
    """Whether this CPU has fast oneDNN kernels for that type."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")):
        return False
    has: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()  # older torch cannot say
    # Without these instructions oneDNN emulates bfloat16, at a third of float32's speed.
    return dtype == torch.float32 or bool(has.get("avx512_bf16") or has.get("amx_bf16"))


class _Float32Dense(Dense):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).float()


def sped_up(module: nn.Module, precision: str) -> Any:
    """Return a copy of `module` whose linear layers multiply in `precision`. Everything between them stays float32."""
    replaced = {id(layer): _Float32Dense.of(layer, precision) for layer in module.modules() if type(layer) is nn.Linear}
    return deepcopy(module, replaced)
