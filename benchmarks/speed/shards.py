"""The backbone time of each shard of the TAB workflow, over all 361 series, whether or not their files are here.

python -m benchmarks.speed.shards [--shards 16] [--cores 4]
"""

from argparse import ArgumentParser
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np

from tab_ncl.benchmark.runs.estimate import Trials
from tab_ncl.benchmark.runs.evaluation import Evaluation
from tab_ncl.benchmark.runs.job import Job, Task
from tab_ncl.benchmark.runs.local import Worker
from tab_ncl.benchmark.runs.options import build_options
from tab_ncl.benchmark.runs.plan import units
from tab_ncl.benchmark.runs.setup import setups
from tab_ncl.benchmark.runs.sharding import balanced
from tab_ncl.benchmark.suites.base import Entry, Extent, manifest
from tab_ncl.benchmark.suites.registry import find_suite

CHANNELS = {"PSM": 25, "SMD": 38, "SWAT": 51, "PUMP": 44, "NYC": 3}  # the paper's Table 3


def hours_by_shard(run_files: list[Path], shards: int, cores: int) -> np.ndarray:
    suite = find_suite("tab")
    trials = Trials()
    hours = np.zeros(shards)
    for run_file in run_files:
        options = build_options({"precision": "float32", "device": "cpu"}, run_file)
        extents = {
            Entry(name, dataset, train): Extent(length - train, CHANNELS.get(dataset, 1))
            for name, dataset, train, length in manifest("tab").to_numpy()
            if dataset in (options.datasets or [dataset])
        }
        work, costs = units(extents, setups(options))
        for shard, share in enumerate(balanced(costs, shards)):
            busy = np.zeros(cores)
            for entry, part in share:
                by_backbone: dict[object, list[Task]] = defaultdict(list)
                for setup in work[entry, part]:
                    by_backbone[setup.spec.backbone] += setup.tasks(suite.name, entry, {})[:1]
                for tasks in by_backbone.values():
                    job = Job(suite, entry, tasks, None, Evaluation(suite.protocol), part)
                    busy[busy.argmin()] += trials.of_job(job, entry.train_length, *extents[entry]).seconds
            hours[shard] += busy.max() / 3600
    return hours


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=16)
    parser.add_argument("--cores", type=int, default=4, help="of a runner")
    parser.add_argument("run_files", nargs="*", type=Path, default=sorted(Path("benchmarks/runs/tab").glob("*.yaml")))
    arguments = parser.parse_args()
    with closing(Worker()) as worker:
        hours = worker.pool.submit(hours_by_shard, arguments.run_files, arguments.shards, arguments.cores).result()
    print(f"longest shard {hours.max():.2f} h, median {np.median(hours):.2f} h, shortest {hours.min():.2f} h")


if __name__ == "__main__":
    main()
