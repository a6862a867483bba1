"""Peak memory of a job on a series the size of SMD, read from a file in TAB's layout. Linux only.

python -m benchmarks.speed.peak_memory [--detector Ensemble] [--share 0.1]
"""

import multiprocessing
import resource
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow
import pyarrow.csv
import torch
from torch import Tensor

from tab_ncl.backbones import Backbone, BackboneSpec, Source
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.runs.options import DetectorChoice, Options
from tab_ncl.benchmark.runs.plan import make_plan
from tab_ncl.benchmark.runs.worker import work

TRAIN = 708_405
TEST = 708_420
CHANNELS = 38


class Cheap(Backbone):
    """One patch, as wide as Chronos's: all its features together would take 27 GB."""

    batch_size = 512

    def __init__(self, source: Source) -> None:
        super().__init__(torch.nn.Linear(16, 256), source)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        return self.model(windows)[:, None], self.reference(windows)

    def reference(self, windows: Tensor) -> Tensor:
        return windows[:, -1:]


def write_series(folder: Path, train: int, length: int) -> None:
    (folder / "data").mkdir()
    (folder / "DETECT_META.csv").write_text(f"file_name,dataset_name,train_lens\nSMD.csv,M_SMD,{train}\n")
    random = np.random.default_rng(0)
    time = np.arange(length)
    schema = pyarrow.schema({"date": pyarrow.int64(), "data": pyarrow.float64(), "cols": pyarrow.string()})
    with pyarrow.csv.CSVWriter(folder / "data" / "SMD.csv", schema) as writer:
        for name in [*map(str, range(CHANNELS)), "label"]:
            data = (time % 10_000 < 100) * 1.0 if name == "label" else random.standard_normal(length).round(4)
            writer.write_table(pyarrow.table([time, data, pyarrow.repeat(name, length)], schema=schema))


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1.0, help="of SMD's length")
    parser.add_argument("--detector", nargs="+", default=["Cheap", "Cheap+NCL"])
    arguments = parser.parse_args()
    share = arguments.share
    train = round(TRAIN * share)
    length = round((TRAIN + TEST) * share)
    backbone_specs()["Cheap"] = BackboneSpec(name="Cheap", load=Cheap, context=16)
    with TemporaryDirectory() as name:
        folder = Path(name)
        before = peak_gigabytes()
        writer = multiprocessing.Process(target=write_series, args=(folder, train, length))
        writer.start()
        writer.join()
        detectors = tuple(map(DetectorChoice, arguments.detector))
        options = Options(detectors=detectors, suite="tab", data=folder, out=folder, seeds=1, no_cache=True)
        for outcome in work(make_plan(options).jobs[0]):
            assert not outcome.record.error, outcome.record.error
    series = length * CHANNELS * 8 / 1e9
    print(f"{length:,} x {CHANNELS}: peak {peak_gigabytes():.2f} GB (imports {before:.2f}, the series {series:.2f})")


if __name__ == "__main__":
    main()
