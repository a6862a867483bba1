"""Choose the ensemble's weights, and say what that choice is worth on a dataset that had no part in it.

python -m benchmarks.ensemble_weights --data DIR --development DIR
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from multiprocessing import Pool
from pathlib import Path
from string import digits
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.detectors.block import Block, Explanation, Standardiser
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.roles import roles_of
from tab_ncl.methods.ensemble.span import Span
from tab_ncl.metrics.protocols import TsbAdEvaluator, tsb_ad_buffer
from tab_ncl.suites.base import manifest

OF_A_SENSOR = {"cycle": (0.8, 1.2), "texture": (0, 1), "surroundings": (0, 0.75)}
ADDED = {"level": (0, 2), "bursts": (0, 0.25, 0.5), "lasting": (0, 6), "episodes": (0, 0.5), "dynamics": (0, 20)}


def choices(grid: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(grid, weights, strict=True)) for weights in product(*grid.values())]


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
    volume, found = TsbAdEvaluator(table["Label"].to_numpy() > 0, tsb_ad_buffer(values)).volume, []
    for weights in choices(OF_A_SENSOR):
        span.given, explanation = replace(given, **weights), Explanation(np.zeros(values.shape))
        total = span.join_evidence({name: iter(x) for name, x in evidence.items()}, block, explanation)
        shares, known = explanation.by_term, {}
        heard = [name for name in ADDED if name in shares and shares[name].any()]
        for added in choices(ADDED):
            if (key := tuple(added[name] for name in heard)) not in known:
                changes = sum((added[name] / given.weight(name) - 1) * shares[name] for name in heard)
                scores = total - shares["remoteness"] + changes
                known[key] = float(np.mean(volume.areas(scores, np.sort(scores))[1]))
            found.append(known[key])
    return found


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--development", type=Path, required=True)
    paths = [path for path in files(**vars(parser.parse_args())) if path.is_file()]
    with Pool() as pool:
        table = pd.DataFrame(
            pool.map(figures, paths, 1), index=[path.name.split("_")[1].rstrip(digits) for path in paths]
        )
    chosen = {dataset: table.drop(dataset).mean().idxmax() for dataset in table.index.unique()}
    left_out = pd.concat([table.loc[[dataset], column] for dataset, column in chosen.items()])
    print(f"{len(table)} series of {len(chosen)} datasets. With the first of each weight: {table[0].mean():.4f}")
    print(f"With each dataset left out of the choice: {left_out.mean():.4f}")
    for column, times in pd.Series(chosen).value_counts().items():
        print(f"Chosen {times} times: {choices(OF_A_SENSOR | ADDED)[column]}, {table[column].mean():.4f} over all")
