"""What runs in a worker process, local or on a cluster."""

import gc
from importlib import import_module

from tab_ncl.benchmark.results.records import Outcome
from tab_ncl.benchmark.runs.evaluation import EvaluationJob
from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.suites.base import Series

AnyJob = Job | EvaluationJob

ENVIRONMENT = {
    # One thread a worker is faster than shared threads, and rounding then never depends on the number of cores.
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"),
    # Otherwise glibc hands each large tensor back to the kernel, and faults its pages in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # it would take loaded weights for a leak, and restart the worker
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",  # they would make a semaphore, which a killed worker leaks
}


def prepare() -> None:
    """Import what a job with a backbone will need."""
    gc.disable()  # it would search all that has been imported, many times over, and find nothing
    try:
        for name in ("tab_ncl.benchmark.runs.scoring", "tab_ncl.backbones.encoder", "huggingface_hub.hf_api"):
            import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def work(job: AnyJob, series: Series | None = None) -> list[Outcome]:
    """Run a job, and return its outcomes. A node of a cluster is given the `series`, since it cannot read the file."""
    if isinstance(job, EvaluationJob):
        return job.run()
    from tab_ncl.benchmark.runs.scoring import run_job

    return run_job(job, series)
