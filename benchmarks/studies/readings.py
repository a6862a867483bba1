"""Cross the open points of the NCL paper in one backbone pass a series, and rank the readings by its Table 1.

python -m benchmarks.studies.readings --data TAB_FOLDER --out DIR [--backbone Chronos TTM]

DIR/summary.csv gets the ranking. Series that DIR already holds are not scored again. To share work, each module is
trained once with the gate at 0.5 and seed 0, and the other gates are applied afterwards: five steps hardly move a gate.
"""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from benchmarks.studies.table_1 import CLOSE, crossed_ucr, paper
from tab_ncl.adapters.ncl.module import NCL, Examples
from tab_ncl.adapters.ncl.normspace import normspace, residual
from tab_ncl.backbones import Backbone, Encoding
from tab_ncl.backbones.encoder import load_backbone
from tab_ncl.backbones.windows import Layout, distinct, windows_by_end
from tab_ncl.benchmark.metrics.protocols import TAB
from tab_ncl.benchmark.runs.evaluation import evaluator_for
from tab_ncl.benchmark.suites.base import Entry, Series
from tab_ncl.benchmark.suites.registry import find_suite
from tab_ncl.catalog.registry import create
from tab_ncl.detectors.rows import Standardiser

GATES = (0.1, 0.25, 0.5)


def z_score(term: np.ndarray) -> np.ndarray:
    return (term - term.mean()) / (term.std() or 1)


def unit_range(term: np.ndarray) -> np.ndarray:
    return (term - term.min()) / (np.ptp(term) or 1)


COMBINATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "error": lambda error, misalignment: error,
    "product": np.multiply,
    "sum": np.add,
    "z-sum": lambda error, misalignment: z_score(error) + z_score(misalignment),
    "range-sum": lambda error, misalignment: unit_range(error) + unit_range(misalignment),
    "range-product": lambda error, misalignment: unit_range(error) * unit_range(misalignment),
}


class Module(NamedTuple):
    features: str
    head_units: str
    head: str
    epochs: int


MODULES = [
    *(
        Module(*each, 5)
        for each in product(("encoder", "decoder"), ("window", "series"), ("concatenated", "per-patch"))
    ),
    *(Module("encoder", units, "concatenated", epochs) for units in ("window", "series") for epochs in (50, 500)),
]


class BothTaps:
    """Chronos and TTM pass through their encoder on the way to their decoder, so one pass gives both features."""

    def __init__(self, name: str) -> None:
        encoder = create(name, features="decoder").method_.encoder
        assert encoder is not None
        self.backbone: Backbone = load_backbone(encoder.spec, encoder.source, encoder.weights.digest)
        self.context = encoder.spec.context
        self.patches = -1 if name == "Chronos" else None
        encode = self.backbone._encode  # type: ignore[attr-defined]

        def remember(windows: Tensor) -> Tensor:
            self.encoded = encode(windows)
            return self.encoded

        self.backbone._encode = remember  # type: ignore[attr-defined]

    def __call__(self, windows: np.ndarray) -> tuple[Encoding, dict[str, Tensor]]:
        encoding = self.backbone.encode(torch.from_numpy(windows))
        encoded = self.encoded[: len(windows), : self.patches]
        return encoding, {"encoder": encoded.float().contiguous(), "decoder": encoding.features.float()}


def forecast(encoding: Encoding) -> Tensor:
    return encoding.prediction[:, :1] * encoding.scale + encoding.loc


def trained(module: Module, encoding: Encoding, z: Tensor, target: np.ndarray) -> NCL:
    ncl = NCL(
        normspace(z.flatten(0, 1), 16),
        patches=z.shape[1],
        outputs=1,
        channels=1,
        generator=torch.Generator().manual_seed(0),
        head_per_patch=module.head == "per-patch",
    )
    loc, scale = (encoding.loc, encoding.scale) if module.head_units == "window" else (0 * encoding.loc, torch.ones(1))
    channel = torch.zeros(len(z), dtype=torch.long)
    wanted = torch.from_numpy(target[:, None]).float()
    ncl.fit(
        Examples(z, channel, forecast(encoding).float(), wanted, loc.float(), scale.float()), module.epochs, 1e-4, 1
    )
    return ncl


@torch.no_grad()
def readings(encode: BothTaps, series: Series) -> Iterator[tuple[str, np.ndarray]]:
    standardiser = Standardiser.of(series.values[: series.train_length])
    train, x = (standardiser.channel(part, 0) for part in np.split(series.values, [series.train_length]))
    ends = Layout(encode.context, 1, False, True).training_ends(len(train), 5, "random", 0)
    encoding, z = encode(windows_by_end(train, encode.context)[ends])
    modules = {module: trained(module, encoding, z[module.features], train[ends]) for module in MODULES}
    windows = windows_by_end(x, encode.context)
    rows, place = distinct(windows, np.arange(len(x)))
    chunks = []
    for start in range(0, len(rows), encode.backbone.batch_size):
        encoding, z = encode(windows[rows[start : start + encode.backbone.batch_size]])
        off_subspace = residual(z["encoder"], modules[MODULES[0]].v).amax(1)
        columns = [forecast(encoding)[:, 0], off_subspace]
        for module, ncl in modules.items():
            own, misalignment = ncl(z[module.features])
            own = own * encoding.scale + encoding.loc if module.head_units == "window" else own
            columns += [own[:, 0], torch.ones(len(own)) if misalignment is None else misalignment]
        chunks.append(torch.stack([column.double() for column in columns]))
    plain, off_subspace, *terms = torch.cat(chunks, 1).numpy()[:, place]
    yield "plain", (plain - x) ** 2
    yield "N,residual", off_subspace
    for name, combine in list(COMBINATIONS.items())[1:]:
        yield f"N,{name}", combine((plain - x) ** 2, off_subspace)
    for (module, ncl), own, misalignment in zip(modules.items(), terms[::2], terms[1::2], strict=True):
        label = ",".join(map(str, module))
        yield f"{label},misalignment", misalignment
        for gate in GATES if module.epochs == 5 else (0.5,):
            mix = gate if module.epochs == 5 else float(ncl.gate.sigmoid())
            error = (mix * own + (1 - mix) * plain - x) ** 2
            for name, combine in COMBINATIONS.items():
                yield f"{label},{gate},{name}", combine(error, misalignment)


def chosen_series(data: Path) -> list[Entry]:
    """IOPS, NAB, MSL, SMAP, and a quarter of UCR."""
    ucr = crossed_ucr()
    present = [entry for entry in find_suite("tab").entries(data) if entry.present]
    return [entry for entry in present if entry.dataset in ("IOPS", "NAB", "MSL", "SMAP") or entry.name in ucr]


def summary(folder: Path) -> pd.DataFrame:
    """Each reading's VUS-PR by backbone and dataset, the closest to the paper's `X+NCL` first."""
    rows = pd.concat(map(pd.read_csv, sorted(folder.glob("*-*.csv"))))
    table = rows.groupby(["reading", "backbone", "dataset"])["VUS-PR"].mean().unstack(["backbone", "dataset"])
    misses = (table - [paper().loc[f"{backbone}+NCL", dataset] for backbone, dataset in table]).abs()
    table.columns = [" ".join(column) for column in table]
    table = table.assign(
        mean_miss=misses.mean(axis=1), largest_miss=misses.max(axis=1), within=(misses <= CLOSE).sum(axis=1)
    )
    return table.sort_values("mean_miss").round(4)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--backbone", nargs="+", default=["Chronos", "TTM"])
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for backbone in arguments.backbone:
        encode = BothTaps(backbone)
        for entry in chosen_series(arguments.data):
            path = arguments.out / f"{backbone}-{entry.stem}.csv"
            if not path.exists():
                series = find_suite("tab").load(entry)
                evaluator = evaluator_for(series, TAB)
                headline = TAB.metrics[:1]
                found = {
                    name: evaluator.figures(scores, headline)["VUS-PR"] for name, scores in readings(encode, series)
                }
                rows = pd.Series(found, name="VUS-PR").rename_axis("reading").reset_index()
                rows.assign(backbone=backbone, dataset=entry.dataset).to_csv(path, index=False)
    summary(arguments.out).to_csv(arguments.out / "summary.csv")


if __name__ == "__main__":
    main()
