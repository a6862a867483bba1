"""What a pull request to TSB-AD's leaderboard holds: the results, a model file, and its entries in TSB-AD's lists."""

import json
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from warnings import warn

import pandas as pd
from jinja2 import Environment, PackageLoader

from tab_ncl.benchmark.results.display import display_names, one_label
from tab_ncl.benchmark.results.key import IMPORTED, given_settings
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.staleness import why_stale
from tab_ncl.benchmark.suites.registry import registered_suites
from tab_ncl.catalog.tsb_ad import identifier, tsb_ad_specs
from tab_ncl.errors import TabNclError
from tab_ncl.files import replacing, write_csv, write_text
from tab_ncl.sources import IN_MEMORY, local_sources

# The columns of TSB-AD's own files, in their order.
_METRICS = [
    *("AUC-PR", "AUC-ROC", "VUS-PR", "VUS-ROC"),
    *("Standard-F1", "PA-F1", "Event-based-F1", "R-based-F1", "Affiliation-F"),
]


def export(results: Results, detector: str | None, seed: int, folder: Path, names: Sequence[str]) -> list[Path]:
    """Write a submission into `folder`, and return its files.

    Args:
        results: Results on one of TSB-AD's Eva lists.
        detector: The one to export, or None for all.
        seed: The seed whose rows are submitted.
        folder: Where to write.
        names: Display names, as for `display_names`.
    """
    track = results.suite.track if results.suite else None
    if track is None:
        lists = " or ".join(name for name, suite in registered_suites().items() if suite.track)
        raise TabNclError(f"A TSB-AD submission holds results of {lists}, and these are of {results.suite_name}.")
    by_label = dict(list(results.rows.groupby("detector")))
    if detector is not None:
        chosen = one_label(detector, by_label)
        by_label = {chosen: by_label[chosen]}
    harder = [label for label in by_label if results.detectors[label]["perturbation"]]
    if harder:
        raise TabNclError(f"{harder[0]} was run on changed series, and is no submission; name another with --detector.")
    spelt = pd.Series({label: identifier(name) for label, name in display_names(names, by_label).items()})
    alike = spelt.str.lower().duplicated(keep=False) | (spelt == "")
    if alike.any():
        raise TabNclError(f"The files of {' and '.join(spelt.index[alike])} need another name; give one with --name.")
    written = []
    for label, rows in by_label.items():
        written += _export_one(spelt[label], rows, track, seed, folder)
    return [*written, _render("apply", folder / "apply.py")]


def _render(template: str, path: Path, **fields: str) -> Path:
    environment = Environment(loader=PackageLoader("tab_ncl.benchmark.results", "."), keep_trailing_newline=True)
    write_text(path, environment.get_template(f"{template}.py.jinja").render(**fields))
    return path


def _export_one(name: str, rows: pd.DataFrame, track: str, seed: int, folder: Path) -> list[Path]:
    """Write one detector's results under that `name` and, unless it was imported, the code that runs it."""
    label = rows["detector"].iloc[0]
    rows = rows[(rows["seed"] == seed) & (rows["status"] == "ok")].sort_values("series")
    if rows.empty:
        raise TabNclError(f"{label} has no finished result with seed {seed}.")
    first = rows.iloc[0]
    if len(rows) < first["suite_size"]:
        warn(f"{label} covers {len(rows)} of {first['suite_size']} series; a submission needs all.", stacklevel=2)
    table = rows.assign(file=rows["series"], Time=(rows["fit_seconds"] + rows["score_seconds"]).round(4))
    written = [folder / place / f"{track}_{name}.csv" for place in ("", "benchmark_exp/leaderboard_results")]
    for path in written:
        write_csv(path, table[["file", "Time", *_METRICS]])
    if first["origin"] == IMPORTED:
        warn(
            f"The scores of {label} were imported, so its model file and the Time column are yours to add.",
            stacklevel=2,
        )
        return written
    return written + _write_code(name, first, track, seed, folder)


def _write_code(name: str, first: pd.Series, track: str, seed: int, folder: Path) -> list[Path]:
    """Write the model file, the settings and the script that run the detector of the row `first`."""
    params = given_settings(first) | {"seed": seed}
    if first["precision"]:
        params["precision"] = first["precision"]
    detector = repr(first["method"])
    needs = ""
    copies: list[Path] = []
    if first["address"]:
        detector, needs, copies = _copy_source(first, folder)
    # Among TSB-AD's models, the user's files get a folder of their own, so that they replace none of those.
    model = folder / "TSB_AD/models" / f"{name}.py"
    in_package = detector
    if copies:
        in_package, _, more = _copy_source(first, model.with_name(f"{name}_source"), f"{name}_source/")
        copies += more
    if first["backbone"]:
        needs = f", and the weights of {identifier(first['backbone'])} with the extra that `tab-ncl list` names"
    elif not first["address"] and first["method"] not in _built_in():
        needs = f", and the package that registers {identifier(first['method'])}"
    fields = {"name": name, "params": repr(params), "metrics": repr(_METRICS), "needs": needs, "track": track[0]}
    entry = folder / "entries" / f"{track}_{name}.json"
    write_text(entry, json.dumps(params) + "\n")
    return [
        entry,
        _render("model", model, detector=in_package, **fields),
        _render("run_script", folder / f"Run_{name}.py", detector=detector, **fields),
        *copies,
    ]


def _built_in() -> set[str]:
    ours = {entry.name for entry in distribution("tab-ncl").entry_points}
    return ours | {spec.name for spec in tsb_ad_specs().values()}


def _copy_source(row: pd.Series, folder: Path, prefix: str = "") -> tuple[str, str, list[Path]]:
    """Copy a user's own detector. Return the code that names it, what else the script needs, and the files copied."""
    location, _, name = row["address"].rpartition(":")
    if location == IN_MEMORY:
        raise TabNclError(f"{name} was run from memory. Put it in a file, and run it as FILE.py:{name} to export it.")
    if not location.endswith(".py"):
        warn(f"The script needs the module {location}, which is not copied.", stacklevel=3)
        return repr(row["address"]), f", and the module {location}", []
    source = Path(location)
    if why_stale(row):
        raise TabNclError(f"{source} has changed or moved since these results were made; run it again first.")
    sources = set(map(Path, json.loads(row["sources"]))) if row["sources"] else local_sources(source)
    for outside in sorted(file for file in sources if not file.is_relative_to(source.parent)):
        warn(f"The script needs {outside}, which is outside the detector's folder and is not copied.", stacklevel=3)
        sources.remove(outside)
    copies = [folder / file.relative_to(source.parent) for file in sorted(sources)]
    for file, copy in zip(sorted(sources), copies, strict=True):
        with replacing(copy) as partial:
            partial.write_bytes(file.read_bytes())
    needs = f", the copy of {identifier(source.stem)}.py that comes with it, and whatever that imports"
    return f"str(Path(__file__).parent / {prefix + source.name!r}) + {':' + name!r}", needs, copies
