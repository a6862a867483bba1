"""Jobs on this machine's cores. Each worker is a pool of its own, so that its death costs only its own job.

loky's workers do not import the caller's script again, so a run needs no `__main__` guard and works in a notebook.
"""

import math
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import NamedTuple

from loky import ProcessPoolExecutor
from loky.backend.context import get_context
from loky.process_executor import TerminatedWorkerError

from tab_ncl.benchmark.results.records import Outcome
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.runs.worker import ENVIRONMENT, AnyJob, prepare, work
from tab_ncl.catalog.registry import find_detector
from tab_ncl.errors import describe

_DIED = "The worker process died: it crashed, was killed, or ran out of memory."
_MOST_EARLY_WORKERS = 4  # the plan may turn out to need none of them


class Assignment(NamedTuple):
    """What a worker is for, from its first job on.

    Attributes:
        owner: Whose code it has imported.
        gpu: The GPU that it uses, if any: one of `visible_gpus`, or a device such as `cuda:1` that the user named.
    """

    owner: str
    gpu: str | None


class Worker:
    """A process that ends when this one does, however that ends."""

    def __init__(self) -> None:
        workers_end, self._lifeline = get_context().Pipe(duplex=False)
        self.pool = ProcessPoolExecutor(1, initializer=_start, initargs=(workers_end,), env=ENVIRONMENT)
        self.assignment: Assignment | None = None

    def assign(self, assignment: Assignment) -> None:
        """Reserve the worker for one owner and one GPU. If we chose the GPU, the worker is shown no other."""
        is_first_job = self.assignment is None
        if is_first_job and assignment.gpu and not assignment.gpu.startswith("cuda"):
            self.pool.submit(_see_only, assignment.gpu)
        self.assignment = assignment

    def close(self) -> None:
        self.pool.shutdown(kill_workers=True)  # waited for, yet without the second that torch takes to exit
        self._lifeline.close()


@dataclass(frozen=True)
class Limits:
    """How much may run at once, and for how long.

    Attributes:
        workers: The most worker processes in all.
        workers_on_a_gpu: The most that share one GPU. Each loads its own weights, so this is 1 unless --jobs is given.
        job_seconds: The time after which a job is stopped, and fails.
    """

    workers: int
    workers_on_a_gpu: int
    job_seconds: float = math.inf

    @classmethod
    def of(cls, options: Options) -> "Limits":
        timeout_minutes = options.timeout or math.inf
        return cls(workers=options.workers, workers_on_a_gpu=options.jobs or 1, job_seconds=60 * timeout_minutes)


@contextmanager
def early_workers(options: Options) -> Iterator[list[Worker]]:
    """Start workers before the plan is made, so that they import torch while this process does so too."""
    workers = []
    is_local = not (options.dry_run or options.debug or options.ray)
    if is_local and "torch" not in sys.modules and _needs_a_backbone(options):
        workers = [Worker() for _ in range(min(options.workers, _MOST_EARLY_WORKERS))]
    try:
        for worker in workers:
            worker.pool.submit(prepare)
        yield workers
    finally:
        for worker in workers:
            worker.close()


def _needs_a_backbone(options: Options) -> bool:
    return any(find_detector(choice.name).backbone for choice in options.detectors)


def visible_gpus() -> list[str]:
    """Return the GPUs that this process may use, by the names that CUDA_VISIBLE_DEVICES takes."""
    import torch

    count = torch.cuda.device_count()
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed:
        return [name.strip() for name in listed.split(",")][:count]
    return [str(gpu) for gpu in range(count)]


class _Running(NamedTuple):
    job: AnyJob
    worker: Worker
    since: float


class _Pool:
    """The workers of one run."""

    def __init__(self, limits: Limits, started: Sequence[Worker]) -> None:
        self.limits = limits
        self.idle = list(started)
        self.running: dict[Future, _Running] = {}

    def start_what_fits(self, waiting: list[AnyJob]) -> None:
        """Start jobs in their order, and take them out of `waiting`. One whose GPUs are all busy is passed over."""
        place = 0
        busy_devices = set()
        while place < len(waiting) and len(self.running) < self.limits.workers:
            job = waiting[place]
            assignment = None if job.device in busy_devices else self._assignment_for(job)
            if assignment is None:
                busy_devices.add(job.device)
                place += 1
                continue
            worker = self._worker_for(assignment)
            future = worker.pool.submit(work, job)
            self.running[future] = _Running(job, worker, time.monotonic())
            del waiting[place]

    def _assignment_for(self, job: AnyJob) -> Assignment | None:
        """Return what the job needs of its worker, with the least busy GPU. Return None if every GPU is full."""
        if not job.device.startswith("cuda"):
            return Assignment(job.owner, None)
        assignments = [running.worker.assignment for running in self.running.values()]
        jobs_on = Counter(assignment.gpu for assignment in assignments if assignment)
        gpus = visible_gpus() if job.device == "cuda" else [job.device]
        gpu = min(gpus, key=lambda name: jobs_on[name])
        if jobs_on[gpu] >= self.limits.workers_on_a_gpu:
            return None
        return Assignment(job.owner, gpu)

    def _worker_for(self, assignment: Assignment) -> Worker:
        """Return an idle worker with that assignment, or else one with none yet, or else a new one.

        To make room for a new worker, an idle one is closed if it holds the GPU or if the pool is full.
        """
        for wanted in (assignment, None):
            for worker in self.idle:
                if worker.assignment == wanted:
                    self.idle.remove(worker)
                    worker.assign(assignment)
                    return worker
        holding_the_gpu = [each for each in self.idle if each.assignment and each.assignment.gpu == assignment.gpu]
        if assignment.gpu and holding_the_gpu:
            self._retire(holding_the_gpu[0])
        elif len(self.idle) + len(self.running) >= self.limits.workers:
            self._retire(self.idle[0])
        worker = Worker()
        worker.assign(assignment)
        return worker

    def _retire(self, worker: Worker) -> None:
        self.idle.remove(worker)
        worker.close()

    def finished(self) -> Iterator[tuple[AnyJob, list[Outcome]]]:
        """Wait for up to a second, and yield each job that has ended or has taken too long."""
        for future in wait(self.running, timeout=1, return_when=FIRST_COMPLETED).done:
            job, worker, _ = self.running.pop(future)
            error = future.exception()
            if error is None:
                self.idle.append(worker)
                yield job, future.result()
            else:
                worker.close()
                yield job, job.failed(_DIED if isinstance(error, TerminatedWorkerError) else describe(error))
        for future, (job, worker, since) in list(self.running.items()):
            if not future.done() and time.monotonic() - since > self.limits.job_seconds:
                del self.running[future]
                worker.close()
                yield job, job.failed(f"It was stopped after --timeout, {self.limits.job_seconds / 60:g} minutes.")

    def close(self) -> None:
        for worker in (*self.idle, *(each.worker for each in self.running.values())):
            worker.close()


def run_locally(
    jobs: Sequence[AnyJob], limits: Limits, deadline: float, started: Sequence[Worker]
) -> Generator[tuple[AnyJob, list[Outcome]], None, None]:
    """Yield each job with its outcomes, as it ends in a worker on this machine.

    Args:
        jobs: The jobs, in the order in which they start.
        limits: How many may run at once, and for how long.
        deadline: The value of `time.monotonic` at which to stop.
        started: Workers that are running already, which are used before new ones are started.
    """
    waiting = list(jobs)
    pool = _Pool(limits, started)
    try:
        while (waiting or pool.running) and time.monotonic() < deadline:
            pool.start_what_fits(waiting)
            yield from pool.finished()
    finally:
        pool.close()


def _start(lifeline: Connection) -> None:
    """Set up a new worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_stop_with_the_parent, args=(lifeline,), daemon=True).start()


def _stop_with_the_parent(lifeline: Connection) -> None:
    """End this process when its parent ends.

    Nothing is ever sent. The system closes the other end when the parent ends, on Windows too.
    """
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _see_only(gpu: str) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu
