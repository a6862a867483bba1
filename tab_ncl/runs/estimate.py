"""What a plan will cost, from a short trial of each backbone."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from tab_ncl.backbones.encoder import Encoder
from tab_ncl.detectors.backed import BackedDetector
from tab_ncl.detectors.registry import create
from tab_ncl.runs.job import pass_key
from tab_ncl.runs.plan import Job, Plan
from tab_ncl.runs.worker import ENVIRONMENT

_TRIAL_WINDOWS = 128


@dataclass
class Estimate:
    series: int
    windows: int = 0
    """At most: identical windows are encoded once."""
    cache_bytes: int = 0
    seconds: float = 0.0


def estimate(plan: Plan, workers: int) -> Estimate:
    """The trial runs in a process set up like a worker, whose allocator settings change the speed greatly."""
    os.environ.update(ENVIRONMENT)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_estimate, plan.jobs, workers).result()


def _estimate(jobs: list[Job], workers: int) -> Estimate:
    found, longest = Estimate(len({job.entry for job in jobs})), 0.0
    costs: dict[tuple[str, int], tuple[float, float]] = {}
    for job in jobs:
        detectors = (create(task.name, **task.params) for task in job.tasks)
        passes = {pass_key(detector): detector for detector in detectors if isinstance(detector, BackedDetector)}
        if not passes:
            continue
        series, seconds = job.suite.load(job.entry), 0.0
        for detector in passes.values():
            for length, windows in detector.workload(series.train_length, len(series.scored_labels)):
                key, windows = (detector.encoder.identity, length), windows * series.values.shape[1]
                if key not in costs:
                    costs[key] = _cost_of_a_window(detector.encoder, length)
                found.windows += windows
                found.cache_bytes += round(windows * costs[key][0])
                seconds += windows * costs[key][1]
        found.seconds, longest = found.seconds + seconds, max(longest, seconds)
    found.seconds = max(found.seconds / workers, longest)
    return found


def _cost_of_a_window(encoder: Encoder, length: int) -> tuple[float, float]:
    """Bytes and seconds."""
    windows = np.random.default_rng(0).standard_normal((_TRIAL_WINDOWS, length))
    encoder.encode(windows)  # kernels are built for each shape as it is first met
    started = perf_counter()
    encoding = encoder.encode(windows)
    return sum(part.nbytes for part in encoding) / _TRIAL_WINDOWS, (perf_counter() - started) / _TRIAL_WINDOWS
