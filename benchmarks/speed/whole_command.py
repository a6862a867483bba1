"""`Chronos` and `Chronos+NCL` x 3 seeds on TSB-AD's NAB files: our whole command against the stock way.

python -m benchmarks.speed.whole_command --data TSB_AD_FOLDER

Both sides use float32 and two cores, and start from nothing. The stock way is the vendor's pipeline and TSB-AD's
`get_metrics`, in two processes of one thread. It does the same work for each of the four results, so that work runs
once and counts four times, while its start-up counts once. It is spared NCL's own work.
"""

import multiprocessing
import os
import subprocess
import sys
import warnings
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, time

CORES = 2
RESULTS = 4
CONTEXT = 96
BATCH = 128


def stock(paths: list[Path]) -> float:
    """Returns when it was ready to start on the series."""
    import numpy as np
    import pandas as pd
    import torch
    from chronos import BaseChronosPipeline
    from TSB_AD.evaluation.metrics import get_metrics
    from TSB_AD.utils.slidingWindows import find_length_rank

    warnings.showwarning = lambda *_, **__: None  # get_metrics remarks on every empty threshold
    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-bolt-tiny")
    ready = time()
    for path in paths:
        x, labels = pd.read_csv(path).dropna().to_numpy().T
        windows = torch.tensor(np.pad(x, (CONTEXT, 0), "edge")).float().unfold(0, CONTEXT, 1)[:-1]
        forecast = torch.cat([pipeline.predict(batch, prediction_length=1)[:, 4, 0] for batch in windows.split(BATCH)])
        get_metrics((forecast.numpy() - x) ** 2, labels.astype(int), slidingWindow=find_length_rank(x[:, None], rank=1))
    return ready


def main() -> None:
    from tab_ncl.benchmark.runs.sharding import balanced
    from tab_ncl.benchmark.suites.registry import find_suite

    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds TSB-AD-U/")
    data = parser.parse_args().data
    suite = find_suite("tsb-ad-u")
    rows = {entry.path: suite.extent(entry).rows for entry in suite.entries(data) if entry.dataset == "NAB"}
    with TemporaryDirectory() as folder:
        flags = f"--suite tsb-ad-u --dataset NAB --detector Chronos Chronos+NCL --precision float32 --jobs {CORES}"
        places = ["--data", str(data), "--out", f"{folder}/out", "--cache-dir", f"{folder}/cache"]
        started = perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("tsb-run"), *flags.split(), *places], check=True, capture_output=True
        )
        ours = perf_counter() - started
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    started = time()
    with multiprocessing.get_context("spawn").Pool(CORES) as pool:
        ready = max(pool.map(stock, balanced(rows, CORES)))  # type: ignore[arg-type]
        theirs = ready - started + RESULTS * (time() - ready)
    print(f"{len(rows)} files: stock {theirs:.0f} s, ours {ours:.1f} s: {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
