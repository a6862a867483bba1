"""What a plan will cost, from a short trial of each backbone."""

from contextlib import closing
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from tab_ncl.backbones.encoder import Encoder
from tab_ncl.backbones.windows import Workload
from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.runs.local import Worker
from tab_ncl.benchmark.runs.plan import Plan
from tab_ncl.catalog.registry import create

_TRIAL_WINDOWS = 128


@dataclass
class Estimate:
    series: int
    windows: int = 0
    """At most: identical windows are encoded once."""
    cache_bytes: int = 0
    seconds: float = 0.0


class Trials:
    """The bytes and seconds that a window takes, measured once for each backbone and kind of window."""

    def __init__(self) -> None:
        self._costs: dict[tuple[str, int, bool], tuple[float, float]] = {}

    def of_job(self, job: Job, training_rows: int, scored_rows: int, channels: int) -> Estimate:
        found = Estimate(1)
        methods = [create(task.spec, **task.params).method_ for task in job.tasks]
        for method in {method.pass_key: method for method in methods}.values():
            encoder = method.encoder
            if encoder:
                for load in method.workload(training_rows, scored_rows):
                    windows = load.windows * len(job.part.channels(channels))
                    size, seconds = self._of_a_window(encoder, load)
                    found.windows += windows
                    found.cache_bytes += round(windows * size)
                    found.seconds += windows * seconds
        return found

    def _of_a_window(self, encoder: Encoder, load: Workload) -> tuple[float, float]:
        key = (encoder.identity, load.length, load.pooled)
        if key not in self._costs:
            windows = np.random.default_rng(0).standard_normal((_TRIAL_WINDOWS, load.length))
            encoder.encode(windows, load.pooled)  # kernels are built for each shape as it is first met
            started = perf_counter()
            size = sum(part.nbytes for part in encoder.encode(windows, load.pooled))
            self._costs[key] = size / _TRIAL_WINDOWS, (perf_counter() - started) / _TRIAL_WINDOWS
        return self._costs[key]


def estimate(plan: Plan) -> Estimate:
    """Estimate what the plan will cost.

    The trial runs in a worker, whose allocator settings change the speed greatly.
    """
    jobs = [job.on("cpu") if plan.options.ray else job for job in plan.jobs]
    with closing(Worker()) as worker:
        return worker.pool.submit(_estimate, jobs, plan.options.workers).result()


def _estimate(jobs: list[Job], workers: int) -> Estimate:
    found = Estimate(len({job.entry for job in jobs}))
    longest = 0.0
    trials = Trials()
    for job in (job for job in jobs if job.tasks[0].spec.backbone):
        series = job.suite.load(job.entry)
        own = trials.of_job(job, series.train_length, len(series.scored_labels), series.values.shape[1])
        found.windows += own.windows
        found.cache_bytes += own.cache_bytes
        found.seconds, longest = found.seconds + own.seconds, max(longest, own.seconds)
    found.seconds = max(found.seconds / workers, longest)
    return found
