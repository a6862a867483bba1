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

_WINDOWS = 4  # in the batch that the checks use
_ROUNDING = 1e-4  # outputs that differ by less, relative to their size, are the same
_SHORT_WINDOW = 8  # rows


class BrokenContract(AssertionError):
    """The error that says which checks a backbone failed."""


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
    }
    if spec.has_quantiles:
        named["quantiles"] = checks.quantiles
    named["frozen"] = checks.frozen  # last, since any of the others might change a weight

    results: dict[str, str] = {}
    has_shown_frames = False
    with private_random_state(), torch.no_grad():
        for name, check in named.items():
            try:
                results[name] = check()
            except Exception as error:
                if debug:
                    raise
                results[name] = describe(error)
                frames = users_frames(error)
                if frames and not has_shown_frames:
                    results[name] += f"\n{frames}"
                    has_shown_frames = True
    return results


def _differ(first: Tensor, second: Tensor, tolerance: float = _ROUNDING) -> bool:
    """Whether two tensors differ in shape, or by more than `tolerance` times the larger of 1 and their size."""
    if first.shape != second.shape:
        return True
    size = float(second.abs().max()) if second.numel() else 0.0
    return not torch.allclose(first.float(), second.float(), rtol=0, atol=tolerance * max(1.0, size))


def _first_differs(first: Encoding, second: Encoding) -> bool:
    """Whether the first window's features or prediction differ between two encodings."""
    return _differ(first.features[0], second.features[0]) or _differ(first.prediction[0], second.prediction[0])


class _Checks:
    """Each check is a method that returns what is wrong, or the empty string if nothing is."""

    def __init__(self, spec: BackboneSpec, backbone: Backbone) -> None:
        self.spec = spec
        self.backbone = backbone
        self.encode = backbone.encode
        self.weights = {name: tensor.clone() for name, tensor in backbone.model.state_dict().items()}
        time = torch.arange(spec.context + _WINDOWS - 1, dtype=torch.float64)
        noise = torch.randn(_WINDOWS, len(time), generator=torch.Generator().manual_seed(0), dtype=torch.float64)
        periods = 12 * torch.arange(1, _WINDOWS + 1)[:, None]
        self.series = torch.sin(2 * torch.pi * time / periods) + 0.2 * noise
        self.windows = self.series[:, : spec.context]

    def shapes(self) -> str:
        """Check that the features and the prediction have the shapes that the spec promises."""
        spec = self.spec
        encoding = self.encode(self.windows)
        outputs = 0
        if spec.task in ("reconstruction", "both"):
            outputs += spec.context
        if spec.task in ("forecast", "both"):
            outputs += spec.max_horizon
        if encoding.features.ndim != 3 or len(encoding.features) != _WINDOWS:
            return f"features are {tuple(encoding.features.shape)}, not ({_WINDOWS}, patches, width)"
        if encoding.prediction.shape != (_WINDOWS, outputs):
            return f"the prediction is {tuple(encoding.prediction.shape)}, not {(_WINDOWS, outputs)}"
        embedded = self.encode(self.windows, features_only=True).features
        if _differ(embedded, encoding.features):
            return "embed and forward give different features"
        return ""

    def finite(self) -> str:
        """Check the windows on which models most often give NaN: constant, padded, far from zero, and short."""
        constant = torch.full_like(self.windows[0], 7.3)
        padded = torch.cat([constant[:-3], self.windows[0, -3:]])  # a series of three points, padded as detectors do
        far_from_zero = 1e12 + self.windows[0]
        step = self.spec.context_step
        short_length = max(step, _SHORT_WINDOW // step * step)
        for batch in (torch.stack([constant, padded, far_from_zero]), self.windows[:1, :short_length]):
            if not all(part.isfinite().all() for part in self.encode(batch)):
                return "NaN or infinity"
        return ""

    def deterministic(self) -> str:
        pairs = zip(self.encode(self.windows), self.encode(self.windows), strict=True)
        if any(_differ(first, second, tolerance=0) for first, second in pairs):
            return "two calls on the same windows differ"
        return ""

    def independent(self) -> str:
        first_in_batch = self.encode(self.windows)
        alone = self.encode(self.windows[:1])
        last_in_batch = Encoding(*(part.flip(0) for part in self.encode(self.windows.flip(0))))
        if _first_differs(first_in_batch, alone) or _first_differs(first_in_batch, last_in_batch):
            return "a window's output changes with the windows beside it"
        return ""

    def blind(self) -> str:
        """Check that no window sees its target. In a batch of consecutive windows, each one's target is in the next."""
        series = self.series[0]
        context = self.spec.context
        altered = torch.cat([series[:context], series[context:] + 5])
        before = self.encode(series.unfold(0, context, 1))
        after = self.encode(altered.unfold(0, context, 1))
        if _first_differs(before, after):
            return "a window's output changes with the points after it"
        return ""

    def agrees(self) -> str:
        if self.spec.task == "features":
            return ""
        windows = normalise(self.windows)[0]
        expected = self.backbone.reference(windows.clone().to(self.backbone.source.device)).cpu()
        found = self.encode(windows.double()).prediction
        if _differ(found, expected, self.backbone.tolerance):
            return "forward and reference predict differently"
        return ""

    def quantiles(self) -> str:
        """Check that the quantiles rise, do not depend on the batch, and have the forecast as their median."""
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
        if _differ(found[:, 1:2], forecast, self.backbone.tolerance):
            return "the median is not the forecast"
        return ""

    def frozen(self) -> str:
        model = self.backbone.model
        if any(module.training for module in model.modules()) or any(p.requires_grad for p in model.parameters()):
            return "the model is in training mode, or a weight takes gradients"
        changed = [name for name, tensor in model.state_dict().items() if not torch.equal(tensor, self.weights[name])]
        return f"{changed[0]} changed while encoding" if changed else ""
