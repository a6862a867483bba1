"""Speed, as ratios measured side by side on one core with the weights loaded. Run it on an otherwise idle machine.

python -m benchmarks.speed.parts [metrics backbones seeds fit scaling ensemble] --data TSB_AD_FOLDER
python -m benchmarks.speed.parts audit --tab TAB_FOLDER --run FOLDER
"""

import os
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

import tab_ncl
from tab_ncl.backbones import Backbone
from tab_ncl.backbones.dense import Dense
from tab_ncl.backbones.encoder import load_backbone
from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.protocols import TSB_AD
from tab_ncl.benchmark.runs.options import DetectorChoice, Options
from tab_ncl.benchmark.runs.plan import make_plan
from tab_ncl.benchmark.runs.scoring import run_job
from tab_ncl.benchmark.runs.worker import ENVIRONMENT
from tab_ncl.catalog.registry import create

BACKBONES = ("Chronos", "TTM")


def seconds(work: Callable[..., Any], *arguments: Any, repeats: int = 1) -> float:
    """The best of `repeats`."""
    best = np.inf
    for _ in range(repeats):
        started = perf_counter()
        work(*arguments)
        best = min(best, perf_counter() - started)
    return best


def signal(length: int, channels: int = 1) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((length, channels))
    return np.sin(np.arange(length) * np.pi / 12)[:, None] + 0.1 * noise


def loaded(name: str, precision: str = "auto") -> tuple[Backbone, int]:
    """A backbone and its context."""
    encoder = create(name, device="cpu", precision=precision).method_.encoder
    assert encoder is not None
    return load_backbone(encoder.spec, encoder.source, encoder.weights.digest), encoder.spec.context


def run(data: Path, *requests: DetectorChoice, **choices: Any) -> None:
    """What `tsb-run --jobs 1 --precision float32` does on TSB-AD's NAB files."""
    options = Options(
        detectors=requests,
        suite="tsb-ad-u",
        data=data,
        datasets=("NAB",),
        device="cpu",
        no_cache=True,
        precision="float32",
    )
    with TemporaryDirectory() as out:
        plan = make_plan(replace(options, out=Path(out), **choices))
        for job in plan.jobs:
            for outcome in run_job(job):
                assert outcome.record.status == "ok", outcome.record.error
                plan.store.write(outcome)


def warm_up(name: str) -> None:
    create(f"{name}+NCL", device="cpu", precision="float32").fit(signal(600)).decision_function(signal(600))


def metrics(arguments: Any) -> None:
    labels = np.arange(50_000) % 10_000 // 100 == 50
    scores = np.random.default_rng(0).standard_normal(len(labels)) + labels
    Evaluator(labels[4900:5200], 2).figures(scores[:300], TSB_AD.reference)
    theirs = seconds(lambda: Evaluator(labels, 100).figures(scores, TSB_AD.reference))
    ours = seconds(lambda: Evaluator(labels, 100).figures(scores, TSB_AD.metrics), repeats=3)
    print(f"nine metrics, 50,000 points: get_metrics {theirs:.1f} s, ours {ours:.4f} s: {theirs / ours:.0f} times")


def backbones(arguments: Any) -> None:
    for name in BACKBONES:
        backbone, context = loaded(name, "float32")
        windows = torch.tensor(sliding_window_view(signal(context + 1023)[:, 0], context))
        vendor = {
            size: len(windows) / seconds(_vendor, backbone, windows, size, repeats=2)
            for size in (32, 64, 128, 256, 512)
        }
        size, best = max(vendor.items(), key=lambda item: item[1])
        print(f"{name}: the vendor's call, {best:.0f} windows/s at its best batch size, {size}")
        for precision in ("float32", "auto"):
            backbone = loaded(name, precision)[0]
            rate = len(windows) / seconds(backbone.encode, windows, repeats=5)
            share = rate * _operations(backbone, windows) / _peak_rate(backbone.source.precision)
            print(f"  {backbone.source.precision}: {rate:.0f} windows/s, {rate / best:.2f} times; {share:.0%} of peak")


def _vendor(backbone: Backbone, windows: torch.Tensor, batch_size: int) -> torch.Tensor:
    return torch.cat([backbone.reference(batch) for batch in windows.float().split(batch_size)])


def _operations(backbone: Backbone, windows: torch.Tensor) -> float:
    """Multiplications and additions in the matrix products for one window."""
    with torch.profiler.profile(record_shapes=True) as profile:
        backbone.encode(windows)
    total = 0
    for event in profile.events():
        shapes = event.input_shapes
        if event.name == "mkldnn::_linear_pointwise":
            total += np.prod(shapes[0]) * shapes[1][0]
        elif event.name in ("aten::mm", "aten::bmm", "aten::addmm"):
            left, right = shapes[event.name == "aten::addmm" :][:2]
            total += np.prod(left) * right[-1]
    return 2 * total / len(windows)


def _peak_rate(precision: str) -> float:
    layer = Dense(torch.randn(1024, 1024), None, precision)
    x = torch.randn(2048, 1024).to(getattr(torch, precision))
    return 2 * 2048 * 1024**2 / seconds(layer, x, repeats=10)


def seeds(arguments: Any) -> None:
    for name in BACKBONES:
        warm_up(name)
        with TemporaryDirectory() as folder:
            cached: dict[str, Any] = {"no_cache": False, "cache_dir": Path(folder)}
            plain = seconds(run, arguments.data, DetectorChoice(name))
            adapted = seconds(run, arguments.data, DetectorChoice(f"{name}+NCL"))
            cold, warm = (
                seconds(partial(run, **cached), arguments.data, DetectorChoice(f"{name}+NCL", {"k": k}))
                for k in (16, 12)
            )
        print(f"{name}: {plain:.1f} s; +NCL x 3 seeds {adapted / plain - 1:+.1%}")
        print(f"  cold cache {cold:.1f} s, warm with a new k {warm:.1f} s: {cold / warm:.1f} times")


def fit(arguments: Any) -> None:
    for name in BACKBONES:
        warm_up(name)
        print(f"fitting {name}+NCL: {seconds(create(f'{name}+NCL', device='cpu').fit, signal(5000), repeats=5):.3f} s")


def score(name: str, length: int, channels: int) -> None:
    values = signal(length, channels)
    create(name, device="cpu").fit(values[: length // 4]).decision_function(values)


def scaling(arguments: Any) -> None:
    warm_up("TTM")
    for name, length, channels in (
        ("TTM+NCL", 4000, 1),
        ("Memory", 40_000, 1),
        ("Ensemble", 40_000, 1),
        ("Ensemble", 4000, 25),
    ):
        base = seconds(score, name, length, channels, repeats=2)
        longer = seconds(score, name, 10 * length, channels)
        wider = seconds(score, name, length, 10 * channels)
        print(
            f"{name}, from {length:,} x {channels}: 10 x length {longer / base:.1f}, 10 x channels {wider / base:.1f}"
        )


def ensemble(arguments: Any) -> None:
    for length, channels in ((4000, 1), (40_000, 1), (400_000, 1), (10_000, 25), (10_000, 55)):
        memory, ours = (seconds(score, name, length, channels, repeats=2) for name in ("Memory", "Ensemble"))
        print(f"{length:,} x {channels}: Ensemble {ours:.2f} s, {ours / memory:.2f} times Memory")
    plain, backed = (seconds(score, name, 40_000, 1, repeats=2) for name in ("Ensemble", "Chronos+NCL-Ensemble"))
    print(f"40,000 x 1: Chronos+NCL-Ensemble {backed / plain:.1f} times Ensemble")


def audit(arguments: Any) -> None:
    """On every core. The first audit stores the one-liners' scores, and the second is timed."""
    tab_ncl.run("Var-100", "tab", arguments.tab, arguments.run)
    work = partial(tab_ncl.audit, arguments.run, "Var-100", base="Last-1", data=arguments.tab)
    print(f"an audit of stored scores on {work()['series'].max()} series: {seconds(work):.0f} s")


def main() -> None:
    if any(os.environ.get(name) != value for name, value in ENVIRONMENT.items()):
        os.execve(sys.executable, sys.orig_argv, os.environ | ENVIRONMENT)  # become like a worker
    parts = {part.__name__: part for part in (metrics, backbones, seeds, fit, scaling, ensemble, audit)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--data", type=Path, help="the folder that holds TSB-AD-U/")
    parser.add_argument("--tab", type=Path, help="the folder that holds DETECT_META.csv")
    parser.add_argument("--run", type=Path, default=Path("results/audit-speed"), help="for the audit's scores")
    arguments = parser.parse_args()
    warnings.showwarning = lambda *_, **__: None  # get_metrics remarks on every empty threshold
    for name in arguments.parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
