"""Jobs on this machine's cores. Each worker has a pipe of its own, so that its death costs only its own job."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from tab_ncl.runs.plan import Job
from tab_ncl.runs.records import Outcome
from tab_ncl.runs.worker import ENVIRONMENT, work


class _Worker:
    job: Job

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,))
        self.process.start()
        theirs.close()

    def give(self, job: Job) -> None:
        self.job = job
        with suppress(OSError):  # if it is dead, `take` says so
            self.pipe.send(job)

    def take(self) -> list[Outcome]:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
            cause = f"exit code {self.process.exitcode}"
            return self.job.failed(f"The worker process died ({cause}): it crashed, was killed, or ran out of memory.")

    def dismiss(self) -> None:
        """Let it exit by itself: killed, it would leave its libraries' semaphores for Python to warn about."""
        self.pipe.close()
        self.process.join(timeout=10)
        self.stop()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def run_locally(jobs: list[Job], count: int) -> Generator[tuple[Job, list[Outcome]], None, None]:
    os.environ.update(ENVIRONMENT)  # workers inherit it, and read it as they start
    waiting = deque(jobs)
    workers: list[_Worker] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < count:
                workers.append(_Worker())
                workers[-1].give(waiting.popleft())
            ready = wait([worker.pipe for worker in workers])
            worker = next(worker for worker in workers if worker.pipe in ready)
            finished = worker.job, worker.take()
            if waiting and worker.process.is_alive():
                worker.give(waiting.popleft())
            else:
                worker.dismiss()
                workers.remove(worker)
            yield finished
    finally:
        for worker in workers:
            worker.stop()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    with suppress(EOFError):
        while True:
            pipe.send(work(pipe.recv()))


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
