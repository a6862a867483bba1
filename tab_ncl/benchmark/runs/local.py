"""Jobs on this machine's cores. Each worker is a pool of its own, so that its death costs only its own job.

loky's workers do not import the caller's script again, so a run needs no `__main__` guard and works in a notebook.
"""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import TypeAlias

from loky import ProcessPoolExecutor
from loky.process_executor import TerminatedWorkerError

from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.runs.records import Outcome
from tab_ncl.benchmark.runs.worker import ENVIRONMENT, prepare, work
from tab_ncl.catalog.registry import find_detector
from tab_ncl.errors import describe

_DIED = "The worker process died: it crashed, was killed, or ran out of memory."
_MOST_EARLY_WORKERS = 4  # the plan may turn out to need none of them

Worker: TypeAlias = ProcessPoolExecutor


def new_worker() -> Worker:
    return ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),), env=ENVIRONMENT)


@contextmanager
def early_workers(options: Options) -> Iterator[list[Worker]]:
    """Workers that import torch while this process does so to plan, and not afterwards."""
    local = not (options.dry_run or options.debug or options.ray)
    wanted = (
        local and "torch" not in sys.modules and any(find_detector(each.name).backbone for each in options.detectors)
    )
    workers = [new_worker() for _ in range(min(options.jobs, _MOST_EARLY_WORKERS) * wanted)]
    try:
        for worker in workers:
            worker.submit(prepare)
        yield workers
    finally:
        for worker in workers:
            worker.shutdown(kill_workers=True)


def run_locally(
    jobs: list[Job], count: int, deadline: float, started: Sequence[Worker]
) -> Generator[tuple[Job, list[Outcome]], None, None]:
    """Uses the `started` workers first. Stops when `time.monotonic` reaches `deadline`."""
    waiting, idle = deque(jobs), list(started)
    running: dict[Future, tuple[Job, Worker]] = {}
    try:
        while (waiting or running) and time.monotonic() < deadline:
            while waiting and len(running) < count:
                job, worker = waiting.popleft(), idle.pop() if idle else new_worker()
                running[worker.submit(work, job)] = job, worker
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                job, worker = running.pop(future)
                if error := future.exception():
                    worker.shutdown(kill_workers=True)
                    yield job, job.failed(_DIED if isinstance(error, TerminatedWorkerError) else describe(error))
                else:
                    idle.append(worker)
                    yield job, future.result()
    finally:
        for worker in idle:
            worker.shutdown(kill_workers=True)  # waited for, yet without the second that torch takes to exit
        for _, worker in running.values():
            worker.shutdown(kill_workers=True)


def _start(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_stop_with, args=(parent,), daemon=True).start()


def _stop_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
