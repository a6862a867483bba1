"""Jobs on a Ray cluster. Series travel with their jobs, so the nodes need tab-ncl but no data and no shared disk."""

import time
from collections import deque
from collections.abc import Generator
from typing import Any

from tab_ncl.benchmark.results.records import Outcome
from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.runs.worker import ENVIRONMENT, work
from tab_ncl.benchmark.suites.base import Series
from tab_ncl.errors import TabNclError, describe

_RETRIES = 3  # of a job whose node was lost
_QUEUED_PER_CORE = 2  # keeps every core busy, without holding all the series in memory at once


def work_on_node(job: Job, series: Series) -> list[Outcome]:
    """Run a job on a node.

    Ray shows every GPU to a task that asked for none, so the device follows from what the task was given.
    """
    import ray

    return work(job.on_device("cuda" if ray.get_gpu_ids() else "cpu"), series)


def work_once_on_node(job: Job, series: Series) -> list[Outcome]:
    """Run a job on a node. This is `work_on_node` under another name, since Ray keeps `max_calls` by function."""
    return work_on_node(job, series)


def run_on_ray(
    jobs: list[Job], address: str, gpus: float, deadline: float
) -> Generator[tuple[Job, list[Outcome]], None, None]:
    """Yield each job with its outcomes, as it ends on the cluster.

    Args:
        jobs: The jobs, in the order in which they start.
        address: The address of the Ray cluster.
        gpus: The share of a GPU that each job takes. With 0, jobs run on the CPU.
        deadline: The value of `time.monotonic` at which to stop.
    """
    try:
        import ray
    except ImportError as error:
        raise TabNclError('--ray needs Ray. Run: pip install "tab-ncl[ray]"') from error
    try:
        ray.init(address, runtime_env={"env_vars": ENVIRONMENT}, logging_level="error")
    except (ConnectionError, ValueError) as error:
        raise TabNclError(f"No Ray cluster answers at {address}: {describe(error)}") from error
    try:
        if gpus and not ray.cluster_resources().get("GPU"):
            raise TabNclError(f"--ray-gpus asks for GPUs, but the cluster at {address} has none.")
        resources = {"num_cpus": 1, "num_gpus": gpus, "max_retries": _RETRIES, "scheduling_strategy": "SPREAD"}
        # A worker keeps its loaded weights from one job to the next, but ends after it has imported a user's files.
        lasting = ray.remote(**resources, max_calls=0)(work_on_node)
        single_use = ray.remote(**resources, max_calls=1)(work_once_on_node)
        waiting = deque(jobs)
        running: dict[Any, Job] = {}
        while (waiting or running) and time.monotonic() < deadline:
            cores = max(ray.cluster_resources().get("CPU", 1), 1)
            if waiting and len(running) < _QUEUED_PER_CORE * cores:
                job = waiting.popleft()
                remote = single_use if job.tasks[0].spec.own_code else lasting
                try:
                    running[remote.remote(job, job.suite.load(job.entry))] = job
                except Exception as error:
                    yield job, job.failed(describe(error))
                continue
            done, _ = ray.wait(list(running), timeout=1)
            if not done:
                continue
            (finished,) = done
            job = running.pop(finished)
            try:
                outcomes = ray.get(finished)
            except ray.exceptions.RayError as error:
                outcomes = job.failed(describe(error))
            yield job, outcomes
    finally:
        ray.shutdown()
