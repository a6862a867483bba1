"""Whether any setting in a sweep of NCL beats its untrained control, at the smoothing that suits the control best.

python -m benchmarks.studies.ncl_sweep RUN --data DIR [--board NAME]

It updates that board's table, and the figure in docs.
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.pages import ROOT
from tab_ncl.benchmark.audit.controls import WIDTHS
from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.report.plots import write_figure
from tab_ncl.benchmark.results.key import Row, changed_settings, perturbation_of
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.statistics import LEVEL, paired
from tab_ncl.benchmark.runs.stored import RowSeries
from tab_ncl.files import write_csv
from tab_ncl.settings import label_of

COLUMNS = ["setting", "control", "width", "series", "without", "with", "gain", "wins", "losses", "p"]
SHARED = ("horizon", "shortest_window", "memory")


def varied(row: Row) -> dict[str, Any]:
    return changed_settings(row) | perturbation_of(row)


def control_of(row: Row) -> str:
    """Return the name of the detector's untrained control.

    The memory and the ensemble train nothing, so their controls are the same detectors with no backbone.
    """
    settings = {name: value for name, value in varied(row).items() if name != "learning_rate"}
    if "Ensemble" in row["method"]:
        return "Ensemble"
    if row["adapter"] == "NCL":
        settings["epochs"] = 0
        # As in a label: the settings by name, and then the flags that perturb the series.
        in_order = sorted(settings, key=lambda name: (name.startswith("-"), name))
        return label_of(row["method"], {name: settings[name] for name in in_order})
    return label_of("Memory", {name: x for name, x in settings.items() if name not in ("features", "checkpoint")})


def gains(run: Path, data: Path) -> pd.DataFrame:
    results = Results.read([run])
    found = []
    by_series = RowSeries.of(results, data).smoothed(results.rows, WIDTHS, [results.metric(UNTIED)])
    smoothed = pd.DataFrame(row for rows in by_series for row in rows)
    figures = smoothed.pivot_table(UNTIED, ["dataset", "series"], ["detector", "width"])
    for row in results.detectors.values():
        control = control_of(row)
        if control != row["detector"]:
            width = figures[control].mean().idxmax()
            both = figures[[(row["detector"], width), (control, width)]].dropna()
            shown = (f"{name.strip('-')}={x}" for name, x in varied(row).items() if name not in SHARED)
            name = " ".join([row["adapter"], *shown]).replace("checkpoint=amazon/chronos-", "").replace("learning_", "")
            found.append(
                {"setting": name, "control": control, "width": width} | paired(both.iloc[:, 0], both.iloc[:, 1], False)
            )
    return pd.DataFrame(found)[COLUMNS].sort_values("gain", ignore_index=True)


@rc_context({"font.size": 7})
def draw(table: pd.DataFrame, metric: str) -> Figure:
    figure = Figure(figsize=(5.5, 0.6 + 0.14 * len(table)), layout="constrained")
    axes = figure.subplots()
    axes.hlines(table["setting"], 0, table["gain"], "0.8", linewidth=0.6)
    faces = ["C0" if p < LEVEL else "white" for p in table["p"]]
    axes.scatter(table["gain"], table["setting"], 14, faces, edgecolors="C0", zorder=3)
    axes.axvline(0, color="0.6", linewidth=0.6)
    axes.set_xlabel(f"Gain over the untrained control in {metric}; filled if p < {LEVEL}")
    return figure


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--board", default="ncl-sweep")
    arguments = parser.parse_args()
    path = ROOT / "leaderboards" / arguments.board / "against-controls.csv"
    table = gains(arguments.run, arguments.data)
    if path.exists():
        table = pd.concat([table, pd.read_csv(path)]).drop_duplicates("setting").sort_values("gain")
    write_csv(path, table.round(6))
    if arguments.board == parser.get_default("board"):
        write_figure(ROOT / "docs/ncl-sweep.png", draw(table, UNTIED))
    print(table[["setting", "width", "without", "gain", "p"]].round(3).to_string())
