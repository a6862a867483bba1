"""Jobs on this machine's cores. Each worker has a pool of its own, so that its death costs only its own job."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from tab_ncl.runs.plan import Job
from tab_ncl.runs.records import Outcome
from tab_ncl.runs.worker import ENVIRONMENT, work


def run_locally(jobs: list[Job], workers: int) -> Generator[tuple[Job, list[Outcome]], None, None]:
    os.environ.update(ENVIRONMENT)  # workers inherit it, and read it as they start
    others = set(multiprocessing.active_children())
    waiting = deque(jobs)
    running: dict[Future[list[Outcome]], tuple[Job, ProcessPoolExecutor]] = {}

    def start_next(pool: ProcessPoolExecutor) -> None:
        if not waiting:
            pool.shutdown(wait=False)
            return
        job = waiting.popleft()
        try:
            future = pool.submit(work, job)
        except BrokenProcessPool:
            pool = _new_pool()
            future = pool.submit(work, job)
        running[future] = job, pool

    try:
        for _ in range(min(workers, len(jobs))):
            start_next(_new_pool())
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, pool = running.pop(future)
                start_next(pool)
                try:
                    outcomes = future.result()
                except BrokenProcessPool:
                    outcomes = job.failed("The worker process died: it crashed, was killed, or ran out of memory.")
                yield job, outcomes
    finally:
        if running:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_follow_parent)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and stop when it is gone, however it went."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
