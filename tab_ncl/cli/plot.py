"""`tab-ncl plot`."""

from argparse import Namespace

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.leaderboard import plots
from tab_ncl.leaderboard.comparison import PUBLISHED, chosen_results, footnotes, shared_figures
from tab_ncl.leaderboard.display import display_names
from tab_ncl.leaderboard.results import metric_names, read_results
from tab_ncl.leaderboard.standings import HEADLINE

_VISIBLE = 0.001


def plot(arguments: Namespace) -> None:
    own = read_results(arguments.sources) if arguments.sources else None
    suite, detectors = chosen_results(own, arguments.suite, arguments.detectors or ())

    notes: dict[str, None] = {}

    def figures(names: list[str], metric: str) -> pd.DataFrame:
        shared = shared_figures(own, suite, names, metric)
        labels, pools = shared.about["detector"], shared.about["source"].str.extract(r"(\w+)")[0]
        told_apart = (pools == PUBLISHED) | labels.duplicated(keep=False)
        shown = labels.map(display_names(arguments.names or (), labels)) + (" (" + pools + ")").where(told_apart, "")
        notes.update(dict.fromkeys(footnotes(shared.about.assign(detector=shown))))
        if arguments.figure == "correlation" or not ((shared.figures - shared.earned) > _VISIBLE).any(axis=None):
            return shared.figures.set_axis(shown, axis=1)
        notes["Tied scores are put in a random order."] = None
        return shared.earned.set_axis(shown, axis=1)

    if arguments.figure == "correlation":
        metrics = arguments.metric.split(",") if arguments.metric else metric_names(suite)[:-1]
        if len(set(metrics)) < 2:
            raise TabNclError("A correlation needs two metrics or more, as in --metric VUS-PR,AUC-PR.")
        table = pd.DataFrame({metric: figures(detectors, metric).stack() for metric in metrics})
        plots.write_figure(arguments.out, plots.correlation, table, ", ".join(table.index.unique(-1)), notes)
    else:
        if arguments.figure == "variances":
            detectors = [*(name for name in detectors if name not in plots.VARIANCES), *plots.VARIANCES]
            if len(detectors) == len(plots.VARIANCES):
                raise TabNclError("Name a detector to plot against the moving variances.")
        draw, metric = getattr(plots, arguments.figure.replace("-", "_")), arguments.metric or HEADLINE
        plots.write_figure(arguments.out, draw, figures(detectors, metric), metric, notes)
    print(arguments.out)
