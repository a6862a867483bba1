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

_TRIAL_WINDOWS = 128  # enough to fill a batch, and few enough for a dry run to take seconds


@dataclass
class Estimate:
    """What the backbones' part of some jobs will cost, with an empty cache.

    Attributes:
        series: How many series the jobs score.
        windows: The most windows that will be encoded. Identical windows are encoded only once.
        cache_bytes: The size of their encodings.
        seconds: The time that encoding them takes.
    """

    series: int
    windows: int = 0
    cache_bytes: int = 0
    seconds: float = 0.0


class Trials:
    """The bytes and seconds that a window takes, measured once for each backbone and kind of window."""

    def __init__(self) -> None:
        self._costs: dict[tuple[str, int, bool], tuple[float, float]] = {}

    def of_job(self, job: Job, training_rows: int, scored_rows: int, channels: int) -> Estimate:
        """Return the cost of one job, on a series with that many training rows, scored rows and channels."""
        total = Estimate(series=1)
        methods = [create(task.spec, **task.params).method_ for task in job.tasks]
        one_for_each_pass = {method.pass_key: method for method in methods}
        for method in one_for_each_pass.values():
            if not method.encoder:
                continue
            for workload in method.workload(training_rows, scored_rows):
                windows = workload.windows * len(job.part.channels(channels))
                size, seconds = self._of_a_window(method.encoder, workload)
                total.windows += windows
                total.cache_bytes += round(windows * size)
                total.seconds += windows * seconds
        return total

    def _of_a_window(self, encoder: Encoder, workload: Workload) -> tuple[float, float]:
        """Return the bytes of one window's encoding, and the seconds that it takes."""
        key = (encoder.identity, workload.length, workload.pooled)
        if key not in self._costs:
            windows = np.random.default_rng(0).standard_normal((_TRIAL_WINDOWS, workload.length))
            encoder.encode(windows, workload.pooled)  # not timed: kernels are built when a shape is first met
            started = perf_counter()
            encoding = encoder.encode(windows, workload.pooled)
            seconds = perf_counter() - started
            size = sum(part.nbytes for part in encoding)
            self._costs[key] = (size / _TRIAL_WINDOWS, seconds / _TRIAL_WINDOWS)
        return self._costs[key]


def estimate(plan: Plan) -> Estimate:
    """Estimate what the plan will cost.

    The trial runs in a worker, whose allocator settings change the speed greatly.
    """
    jobs = [job.on_device("cpu") if plan.options.ray else job for job in plan.jobs]
    with closing(Worker()) as worker:
        return worker.pool.submit(_estimate, jobs, plan.options.workers).result()


def _estimate(jobs: list[Job], workers: int) -> Estimate:
    total = Estimate(series=len({job.entry for job in jobs}))
    longest_job = 0.0
    trials = Trials()
    for job in jobs:
        if not job.tasks[0].spec.backbone:
            continue
        series = job.suite.load(job.entry)
        cost = trials.of_job(job, series.train_length, len(series.scored_labels), series.values.shape[1])
        total.windows += cost.windows
        total.cache_bytes += cost.cache_bytes
        total.seconds += cost.seconds
        longest_job = max(longest_job, cost.seconds)
    # The workers share the jobs, but one job runs in one worker.
    total.seconds = max(total.seconds / workers, longest_job)
    return total
