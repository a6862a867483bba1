"""The contract that every backbone must keep, as checks that its author can run."""

from collections.abc import Callable

import torch
from torch import Tensor

from tab_ncl.backbones.base import Backbone, Encoding, normalise
from tab_ncl.backbones.encoder import load_backbone
from tab_ncl.backbones.locating import BackboneSettings, locate
from tab_ncl.backbones.randomness import private_random_state
from tab_ncl.backbones.spec import BackboneSpec, find_backbone
from tab_ncl.errors import describe, users_frames

_WINDOWS = 4
_ROUNDING = 1e-4


class BrokenContract(AssertionError):
    """Says which checks a backbone failed."""


def check_backbone(
    backbone: str | BackboneSpec, device: str = "cpu", *, debug: bool = False, **settings: object
) -> None:
    """Raise `AssertionError` unless every check passes.

    Args:
        backbone: Its name, or its spec.
        device: Where it runs.
        debug: Whether a crash in the backbone is raised as it is, for a debugger.
        settings: Those that locate weights, such as `checkpoint`.
    """
    spec = find_backbone(backbone) if isinstance(backbone, str) else backbone
    failures = {name: problem for name, problem in run_checks(spec, device, settings, debug).items() if problem}
    if failures:
        raise BrokenContract(f"{spec.name} failed: " + "; ".join(f"{name}: {why}" for name, why in failures.items()))


def run_checks(spec: BackboneSpec, device: str, settings: BackboneSettings, debug: bool = False) -> dict[str, str]:
    """Return for each check what is wrong, or the empty string. The first crash has its frames on further lines."""
    source, weights = locate(spec, settings, device, "float32")
    checks = _Checks(spec, load_backbone(spec, source, weights.digest))
    named: dict[str, Callable[[], str]] = {
        "shapes": checks.shapes,
        "finite on constant and short windows": checks.finite,
        "deterministic": checks.deterministic,
        "independent of the batch": checks.independent,
        "blind to the target": checks.blind,
        "agrees with the vendor": checks.agrees,
        **({"quantiles": checks.quantiles} if spec.has_quantiles else {}),
        "frozen": checks.frozen,
    }
    results: dict[str, str] = {}
    with private_random_state(), torch.no_grad():
        for name, check in named.items():
            try:
                results[name] = check()
            except Exception as error:
                if debug:
                    raise
                frames = "" if any("\n" in each for each in results.values()) else users_frames(error)
                results[name] = f"{describe(error)}\n{frames}".rstrip()
    return results


def _differ(first: Tensor, second: Tensor, tolerance: float = _ROUNDING) -> bool:
    scale = max(1.0, float(second.abs().max())) if second.numel() else 1.0
    return first.shape != second.shape or not torch.allclose(first.float(), second.float(), 0, tolerance * scale)


def _first_differs(first: Encoding, second: Encoding) -> bool:
    return _differ(first.features[0], second.features[0]) or _differ(first.prediction[0], second.prediction[0])


class _Checks:
    def __init__(self, spec: BackboneSpec, backbone: Backbone) -> None:
        self.spec = spec
        self.backbone = backbone
        self.encode = backbone.encode
        self.weights = {name: tensor.clone() for name, tensor in backbone.model.state_dict().items()}
        time = torch.arange(spec.context + _WINDOWS - 1, dtype=torch.float64)
        noise = torch.randn(_WINDOWS, len(time), generator=torch.Generator().manual_seed(0), dtype=torch.float64)
        self.series = torch.sin(time * torch.pi / 6 / torch.arange(1, _WINDOWS + 1)[:, None]) + 0.2 * noise
        self.windows = self.series[:, : spec.context]

    def shapes(self) -> str:
        spec = self.spec
        encoding = self.encode(self.windows)
        outputs = spec.context * (spec.task != "forecast") + spec.max_horizon * (spec.task != "reconstruction")
        outputs *= spec.task != "features"
        if encoding.features.ndim != 3 or len(encoding.features) != _WINDOWS:
            return f"features are {tuple(encoding.features.shape)}, not ({_WINDOWS}, patches, width)"
        if encoding.prediction.shape != (_WINDOWS, outputs):
            return f"the prediction is {tuple(encoding.prediction.shape)}, not {(_WINDOWS, outputs)}"
        alone = self.encode(self.windows, features_only=True).features
        return "embed and forward give different features" * _differ(alone, encoding.features)

    def finite(self) -> str:
        constant = torch.full_like(self.windows[0], 7.3)
        short = torch.cat([constant[:-3], self.windows[0, -3:]])  # a series of three points, padded as detectors do
        batches = [torch.stack([constant, short, 1e12 + self.windows[0]])]
        batches.append(
            self.windows[:1, : max(self.spec.context_step, 8 // self.spec.context_step * self.spec.context_step)]
        )
        return "NaN or infinity" * any(not part.isfinite().all() for batch in batches for part in self.encode(batch))

    def deterministic(self) -> str:
        pairs = zip(self.encode(self.windows), self.encode(self.windows), strict=True)
        return "two calls on the same windows differ" * any(_differ(first, second, 0) for first, second in pairs)

    def independent(self) -> str:
        together = self.encode(self.windows)
        flipped = self.encode(self.windows.flip(0))
        last = Encoding(*(part.flip(0) for part in flipped))
        changed = _first_differs(together, self.encode(self.windows[:1])) or _first_differs(together, last)
        return "a window's output changes with the windows beside it" * changed

    def blind(self) -> str:
        """Check that no window sees its target. In a batch of consecutive windows, each one's target is in the next."""
        series = self.series[0]
        context = self.spec.context
        altered = torch.cat([series[:context], series[context:] + 5])
        first, second = (self.encode(x.unfold(0, context, 1)) for x in (series, altered))
        return "a window's output changes with the points after it" * _first_differs(first, second)

    def agrees(self) -> str:
        if self.spec.task == "features":
            return ""
        windows = normalise(self.windows)[0]
        expected = self.backbone.reference(windows.clone().to(self.backbone.source.device)).cpu()
        found = self.encode(windows.double()).prediction
        return "forward and reference predict differently" * _differ(found, expected, self.backbone.tolerance)

    def quantiles(self) -> str:
        windows = torch.cat([self.windows, torch.full_like(self.windows[:1], 7.3)])
        found = self.backbone.forecast_quantiles(windows)
        if found.shape != (len(windows), 3):
            return f"they are {tuple(found.shape)}, not {(len(windows), 3)}"
        if not found.isfinite().all() or (found[:-1].diff() <= 0).any():
            return "they are not finite, or do not rise from 10% through 50% to 90%"
        if _differ(self.backbone.forecast_quantiles(windows[:1]), found[:1]):
            return "a window's quantiles change with the windows beside it"
        if self.spec.task == "features":
            return ""
        encoding = self.encode(windows)
        forecast = encoding.prediction[:, -self.spec.max_horizon, None] * encoding.scale + encoding.loc
        return "the median is not the forecast" * _differ(found[:, 1:2], forecast, self.backbone.tolerance)

    def frozen(self) -> str:
        model = self.backbone.model
        if any(module.training for module in model.modules()) or any(p.requires_grad for p in model.parameters()):
            return "the model is in training mode, or a weight takes gradients"
        changed = [name for name, tensor in model.state_dict().items() if not torch.equal(tensor, self.weights[name])]
        return f"{changed[0]} changed while encoding" if changed else ""
