"""How long `Ensemble` and `detect` take with this code and with another checkout's, in turns, on one core.

python -m benchmarks.speed.two_versions OTHER_CHECKOUT
"""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

ROUNDS = 2


def hourly(rows: int, channels: int = 1, series: int = 1) -> pd.DataFrame:
    times = pd.date_range("2000", periods=rows, freq="h").repeat(series)
    noise = np.random.default_rng(0).normal(0, 0.1, (len(times), channels))
    frame = pd.DataFrame(np.sin(times.hour.to_numpy() * np.pi / 12)[:, None] + noise, times).add_prefix("x")
    return frame.assign(host=np.tile(np.arange(series), rows).astype(str)) if series > 1 else frame


def seconds_of_each() -> dict[str, float]:
    import tab_ncl

    def ensemble(values: np.ndarray) -> None:
        tab_ncl.create("Ensemble").fit(values[: len(values) // 4]).decision_function(values)

    work: dict[str, Callable[[], object]] = {}
    for shape in ((500, 1), (40_000, 1), (400_000, 1), (10_000, 25)):
        work[f"Ensemble {shape}"] = partial(ensemble, hourly(*shape).to_numpy())
    for sizes in ((500, 1, 1), (5000, 1, 1), (50_000, 1, 1), (5000, 10, 1), (5000, 1, 10)):
        work[f"detect {sizes}"] = partial(tab_ncl.detect, hourly(*sizes))
    seconds = {}
    for name, run in work.items():
        started = process_time()
        run()
        seconds[name] = process_time() - started
    return {name: x for name, x in seconds.items() if "(500," not in name}  # those only warm up


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if not sys.argv[1:]:
        print(json.dumps(seconds_of_each()))
        sys.exit()
    rounds = []
    for name, folder in (("this", Path(__file__).parents[2]), ("other", Path(sys.argv[1]))) * ROUNDS:
        alone = os.environ | {"PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        rounds.append(pd.Series(json.loads(subprocess.check_output([sys.executable, __file__], env=alone)), name=name))
    best = pd.DataFrame(rounds).groupby(level=0).min().T
    print("Rows, channels and series:", best.assign(ratio=best["this"] / best["other"]).round(2), sep="\n")
