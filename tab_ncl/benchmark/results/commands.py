"""From rows to the run that makes them again. Every printed command and every written run file comes from here."""

import json
import shlex
from collections.abc import Iterator, Sequence
from glob import escape
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from tab_ncl.benchmark.results.key import Row, given_settings, perturbation_of
from tab_ncl.benchmark.results.rows import metric_versions
from tab_ncl.benchmark.suites.folder import PREFIX
from tab_ncl.benchmark.suites.registry import protocol_of
from tab_ncl.settings import flag_of

RunOptions = dict[str, Any]
"""The keys of a run file."""
OUR_METRICS = "tab-ncl"
"""A row's `metrics_by`, unless the suite's own code computed them."""
_FLAGS = {"detectors": "--detector", "metrics": "--metric"}


def run_options(rows: Sequence[Row], data: Path | None) -> RunOptions:
    """Return the options that run the detectors of these rows as they were run, on the whole suite.

    Args:
        rows: One row of each detector. They share their precision, their perturbation and their way of reading.
        data: The suite's data, or the folder that was the suite.
    """
    first = rows[0]
    options: RunOptions = {"suite": first["suite"]}
    if first["suite"].startswith(PREFIX):
        options["suite"] = str(data or first["suite"].removeprefix(PREFIX))
    elif data:
        options["data"] = str(data)
    options |= json.loads(first.get("suite_options") or "{}")
    options["detectors"] = [{"name": row["address"] or row["method"], **given_settings(row)} for row in rows]
    options |= {flag.removeprefix("--").replace("-", "_"): value for flag, value in perturbation_of(first).items()}
    if first["precision"]:
        options["precision"] = first["precision"]
    if first["metrics_by"] not in ("", OUR_METRICS):
        options["reference_metrics"] = True
    own_metrics = protocol_of(first["suite"]).names
    added = [name for name in metric_versions(first["metric_versions"]) if name not in own_metrics]
    if added:
        options["metrics"] = added
    return options


def reruns(rows: pd.DataFrame, data: Path | None) -> Iterator[tuple[RunOptions, pd.DataFrame]]:
    """Yield the runs that make these rows again, each with its rows. Detectors that ran alike share a pass."""
    shared = ["precision", "perturbation", "metrics_by", "metric_versions", "suite_options"]
    by_detector = rows.groupby(["label", *shared])
    groups: dict[tuple[Any, ...], list[pd.DataFrame]] = {}
    for (_, *alike), own in by_detector:
        groups.setdefault((*alike, frozenset(own["series"]), own["seed"].max()), []).append(own)
    for members in groups.values():
        options = run_options([own.iloc[0] for own in members], data)
        yield options | {"seeds": int(members[0]["seed"].max()) + 1}, pd.concat(members)


def only_series(names: Sequence[str]) -> RunOptions:
    """Return the options that narrow a run to exactly those series, whatever marks their names hold."""
    return {"series": [escape(name) for name in names]}


def as_command(options: RunOptions) -> str:
    """Return the options as a `tsb-run` command, quoted for a shell."""
    words = ["tsb-run"]
    for name, value in options.items():
        flag = _FLAGS.get(name, flag_of(name))
        if name == "detectors":
            words += [flag, *map(_label, value)]
        elif isinstance(value, bool):
            words.append(flag if value else flag.replace("--", "--no-", 1))
        elif value is not None:
            values = value if isinstance(value, list | tuple) else [value]
            words += [flag, *map(str, values)]
    return shlex.join(words)


def as_run_file(options: RunOptions, comment: str) -> str:
    """Return the options as a run file that starts with the `comment`."""
    return f"# {comment}\n{yaml.safe_dump(options, sort_keys=False)}"


def _label(detector: dict[str, Any]) -> str:
    settings = ",".join(f"{name}={value}" for name, value in detector.items() if name != "name")
    return f"{detector['name']}[{settings}]" if settings else detector["name"]
