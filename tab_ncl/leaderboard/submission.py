"""What a pull request to TSB-AD's leaderboard holds: a CSV of results, and a script that produces them."""

import json
from pathlib import Path
from warnings import warn

import pandas as pd
from jinja2 import Environment, PackageLoader

from tab_ncl.detectors.peers import identifier
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.files import write_csv, write_text
from tab_ncl.leaderboard.results import separate_configurations

_TRACKS = {"tsb-ad-u": "Uni", "tsb-ad-m": "Multi"}
_METRICS = [
    *("AUC-PR", "AUC-ROC", "VUS-PR", "VUS-ROC"),
    *("Standard-F1", "PA-F1", "Event-based-F1", "R-based-F1", "Affiliation-F"),
]


def export(results: pd.DataFrame, detector: str | None, seed: int, folder: Path) -> list[Path]:
    """Every detector's files, unless one is named."""
    suite = results["suite"].iloc[0]
    if suite not in _TRACKS:
        raise TabNclError(f"A TSB-AD submission holds results of {' or '.join(_TRACKS)}, and these are of {suite}.")
    by_label = dict(list(separate_configurations(results).groupby("detector")))
    labels = [
        label for label in by_label if detector is None or identifier(label).lower() == identifier(detector).lower()
    ]
    if not labels:
        raise TabNclError(f"These results have no detector {detector!r}. {suggest(detector, by_label)}")
    return [path for label in labels for path in _export_one(label, by_label[label], _TRACKS[suite], seed, folder)]


def _export_one(label: str, rows: pd.DataFrame, track: str, seed: int, folder: Path) -> list[Path]:
    rows = rows[(rows["seed"] == seed) & (rows["status"] == "ok")].sort_values("series")
    if rows.empty:
        raise TabNclError(f"{label} has no finished result with seed {seed}.")
    first, name = rows.iloc[0], identifier(label)
    if len(rows) < first["suite_size"]:
        warn(f"{label} covers {len(rows)} of {first['suite_size']} series; a submission needs all.", stacklevel=2)
    table_path, script_path = folder / f"{track}_{name}.csv", folder / f"Run_{name}.py"
    table = rows.assign(file=rows["series"], Time=(rows["fit_seconds"] + rows["score_seconds"]).round(4))
    write_csv(table_path, table[["file", "Time", *_METRICS]])
    params = json.loads(first["changed_settings"] or "{}") | {"seed": seed}
    if first["precision"]:
        params["precision"] = first["precision"]
    template = Environment(loader=PackageLoader("tab_ncl.leaderboard", ".")).get_template("run_script.py.jinja")
    detector = label.partition("[")[0].partition("#")[0]
    script = template.render(name=name, detector=repr(detector), params=repr(params), metrics=repr(_METRICS))
    write_text(script_path, script + "\n")
    return [table_path, script_path]
