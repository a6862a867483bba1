import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]


def executable(name):
    return str(Path(sys.executable).with_name(name))


def command(name, *arguments, **options):
    """Run an installed command as a user would."""
    return subprocess.run([executable(name), *map(str, arguments)], capture_output=True, text=True, **options)


def wave(length, channels=None, seed=0, period=24, noise=0.05):
    random = np.random.default_rng(seed)
    phase = 2 * np.pi * np.arange(length)[:, None] / period + random.uniform(0, 6, channels or 1)
    values = np.sin(phase) + noise * random.standard_normal(phase.shape)
    return values if channels else values[:, 0]


def untimed(folder):
    rows = pd.read_csv(folder / "results.csv", dtype=str, keep_default_na=False)
    return rows.drop(columns=rows.filter(like="_seconds").columns)


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def write_long(path, values, labels):
    """A series in TAB's layout."""
    wide = (
        pd.DataFrame(values).add_prefix("channel_").assign(label=labels.astype(int), date=np.arange(1, len(labels) + 1))
    )
    wide.melt("date", var_name="cols", value_name="data")[["date", "data", "cols"]].to_csv(path, index=False)


def installed_example(name, folder):
    """Install one of docs/examples into the folder, and return the environment of a process that has it."""
    source = shutil.copytree(ROOT / "docs/examples" / name, folder / "source")
    install = ["pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target", folder / "site", source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return os.environ | {"PYTHONPATH": str(folder / "site")}
