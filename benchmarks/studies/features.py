"""The paper's Figure 9: t-SNE of a backbone's features, before and after NCL, on one series of TAB.

python -m benchmarks.studies.features --data TAB_FOLDER --series NAB_data_Traffic_6.csv --out features.png
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

import tab_ncl
from tab_ncl.backbones.windows import windows_by_end
from tab_ncl.benchmark.suites.registry import find_suite

WINDOWS = 400


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--series", default="NAB_data_Traffic_6.csv")
    parser.add_argument("--backbone", default="Chronos")
    parser.add_argument("--out", type=Path, default=Path("features.png"))
    arguments = parser.parse_args()
    series = find_suite("tab").load(
        {entry.name: entry for entry in find_suite("tab").entries(arguments.data)}[arguments.series]
    )
    detector: Any = tab_ncl.create(f"{arguments.backbone}+NCL").fit(series.values[: series.train_length])
    labels = series.scored_labels
    x = detector.fit_.training.standardiser.channel(series.values[series.scored_from :], 0)
    random = np.random.default_rng(0)
    rows = np.concatenate([random.permutation(np.flatnonzero(kind))[:WINDOWS] for kind in (~labels, labels)])
    z = (
        detector.method_.encoder.encode(windows_by_end(x, detector.method_.layout.context)[rows + 1])
        .features[:, -1]
        .float()
    )
    module = detector.fit_.state.readout.module
    mean_view = z + module.transform(z, module.v)[1].T @ module.v / len(module.v)
    figure = Figure(figsize=(9, 4), layout="constrained")
    for axes, suffix, features in zip(figure.subplots(1, 2), ("", "+NCL"), (z, mean_view), strict=True):
        points = TSNE(random_state=0).fit_transform(features.numpy())
        for name, chosen in (("normal", ~labels[rows]), ("anomalous", labels[rows])):
            axes.scatter(*points[chosen].T, s=8, label=name)
        axes.set(title=f"{arguments.backbone}{suffix}: the last patch of each window", xticks=[], yticks=[])
        axes.legend(frameon=False)
    figure.savefig(arguments.out, dpi=90)
    print(f"NCL moves a feature by {((mean_view - z).norm(dim=1) / z.norm(dim=1)).mean():.1%} of its length.")


if __name__ == "__main__":
    main()
