"""Reading a layer's input or output while the vendor's own forward pass runs."""

from typing import Any

from torch import Tensor, nn
from torch.nn.functional import normalize


def layer_features(hidden: Tensor) -> Tensor:
    """Return a layer's output at a root mean square of 1 for each patch, since it grows from layer to layer."""
    return normalize(hidden.float(), dim=-1) * hidden.shape[-1] ** 0.5


class Tap:
    """Keeps what passes through a module during a forward pass.

    Attributes:
        entering: Whether it keeps the module's input, and not its output.
        value: The last tensor that it saw. Of a tuple, it keeps the first item.
    """

    value: Tensor

    def __init__(self, module: nn.Module, entering: bool = False) -> None:
        self.entering = entering
        module.register_forward_hook(self._keep)

    def _keep(self, module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        seen = inputs if self.entering else output
        self.value = seen[0] if isinstance(seen, tuple) else seen
