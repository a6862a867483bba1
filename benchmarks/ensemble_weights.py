"""Choose the ensemble's weights, and say what that choice is worth on a dataset that had no part in it.

python -m benchmarks.ensemble_weights --data DIR --development DIR
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.detectors.block import Block, Standardiser
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.roles import roles_of
from tab_ncl.methods.ensemble.span import Span
from tab_ncl.metrics.protocols import _TSB_AD, tsb_ad_buffer
from tab_ncl.metrics.volume import Volume
from tab_ncl.suites.base import manifest

GRID: dict[str, tuple[Any, ...]] = {
    "amplitude": (0.5, 0.9),
    "cycle": (0.8, 1.2),
    "bursts": (0, 0.2, 0.4, 0.7),
    "lasting": (0, 3, 6),
    "dynamics": (0, 20),
}
CANDIDATES = [dict(zip(GRID, weights, strict=True)) for weights in product(*GRID.values())]


def files(data: Path, development: Path) -> Iterator[Path]:
    for track in "um":
        yield from (data / f"TSB-AD-{track.upper()}" / name for name in manifest(f"tsb-ad-{track}-tuning")["file_name"])
    yield from sorted(development.glob("TSB-AD-*/*.csv"))


def figures(path: Path) -> list[float]:
    """The VUS-PR of each candidate. The evidence is computed once."""
    table = pd.read_csv(path).dropna()
    values, given = table.iloc[:, :-1].to_numpy(float), Parameters()
    train = values[: int(path.stem.split("_")[-3])]
    normal, block = (Block(rows, Standardiser.of(train), 0) for rows in (train, values))
    span = Span(given, roles_of(train, values, given), None).fit(normal)
    evidence = {name: list(scores) for name, scores in span.evidence(block).items()}
    additions = dict(span._additions(span.seen_by("sensors", normal), span.seen_by("sensors", block), None))
    matter = ["amplitude", *(["cycle"] * ("cycle" in evidence)), *(name for name, x in additions.items() if x.any())]
    volume, known = Volume(table["Label"].to_numpy() > 0, tsb_ad_buffer(values), _TSB_AD), {}
    for weights in CANDIDATES:
        if (key := tuple(weights[name] for name in matter)) not in known:
            span.given = replace(given, **weights)
            scores = sum(span.shares({name: iter(x) for name, x in evidence.items()}, None).values(), np.zeros(1))
            scores = scores + max(scores.std(), 1) * sum(weights[name] * x for name, x in additions.items())
            known[key] = float(np.mean(volume.areas(scores, np.sort(scores))[1]))
    return [known[tuple(weights[name] for name in matter)] for weights in CANDIDATES]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--development", type=Path, required=True)
    paths = [path for path in files(**vars(parser.parse_args())) if path.is_file()]
    table = pd.DataFrame(map(figures, paths), index=[path.name.split("_")[1] for path in paths])
    chosen = {dataset: table.drop(dataset).mean().idxmax() for dataset in table.index.unique()}
    left_out = pd.concat([table.loc[[dataset], column] for dataset, column in chosen.items()])
    print(f"{len(table)} series of {len(chosen)} datasets. Without the additions: {table[0].mean():.4f}")
    print(f"With each dataset left out of the choice: {left_out.mean():.4f}")
    for column, times in pd.Series(chosen).value_counts().items():
        print(f"Chosen {times} times: {CANDIDATES[column]}, {table[column].mean():.4f} over all")
