"""Which rows today's code, weights, metrics or data would not give."""

import json
from collections.abc import Mapping

import pandas as pd

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.results.key import IMPORTED, ResultKey, Row, code_parts, given_settings
from tab_ncl.benchmark.results.rows import FIRST_VERSION, metric_versions
from tab_ncl.benchmark.suites.current import CurrentSeries
from tab_ncl.catalog.registry import installed_spec
from tab_ncl.detectors.spec import SCORING_VERSION
from tab_ncl.errors import TabNclError
from tab_ncl.own_code import digest_on_disk
from tab_ncl.settings import resolve
from tab_ncl.sources import IN_MEMORY, digest_of_files, sources_at


def is_checkable(row: Row) -> bool:
    """Whether the row's detector is here to be asked. If it is not, nothing says that the row is stale."""
    return row["origin"] == IMPORTED or bool(row["address"]) or installed_spec(row["method"]) is not None


def why_stale(row: Row) -> str:
    """Return why the installed code and the pinned weights would not give the row's scores, or the empty string."""
    if row["origin"] == IMPORTED:
        return ""
    if row["address"]:
        return _why_own_code_is_stale(row)
    spec = installed_spec(row["method"])
    if spec is None:
        return ""
    key = ResultKey.of_row(row)
    try:
        settings = resolve(spec.name, spec.settings, given_settings(row))
    except TabNclError as error:
        return str(error).rstrip(".")
    pin = spec.backbone.pin_of(settings["checkpoint"]) if spec.backbone else None
    weights = pin.digest if pin and not settings["revision"] else key.weights
    return ", ".join(key.changes_to(ResultKey.of_detector(spec, settings, weights, key.precision, key.perturbation)))


def _why_own_code_is_stale(row: Row) -> str:
    """Return why the user's own code would not give the row. The source is only read, and never run."""
    if code_parts(row["code"]).get("scoring", str(SCORING_VERSION)) != str(SCORING_VERSION):
        return "the scoring has changed"
    if row["sources"]:
        for path, then in json.loads(row["sources"]).items():
            if digest_on_disk(path) != then:
                return f"its source {path} has changed or moved"
        return ""
    if row["address"].startswith(IN_MEMORY):
        return ""
    try:
        now = digest_of_files(sources_at(row["address"]))
    except ImportError:
        return ""  # its package is not installed here
    except (OSError, SyntaxError):
        return f"its source, {row['address']}, cannot be read"
    return "" if row["code"].endswith(f" code {now}") else "its source has changed"


def metric_stamps(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return the version of the metric that each row's figure was computed with, or NaN where there is no figure."""
    cells = rows["metric_versions"]
    stamps = cells.map({cell: metric_versions(cell).get(name, FIRST_VERSION) for cell in cells.unique()})
    return stamps.where(rows[name].notna())


def stale_evaluations(rows: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.Series:
    """Return for each row which of its figures an earlier version of a metric gave, or the empty string."""
    reasons = pd.Series("", rows.index, object)
    for name, metric in metrics.items():
        if name in rows:
            stamps = metric_stamps(rows, name)
            reasons[stamps.notna() & (stamps != metric.stamp)] = f"the metric {name} has changed"
    return reasons


def stale_data(rows: pd.DataFrame, current: Mapping[str, CurrentSeries], suite_version: int) -> pd.Series:
    """Return for each row how its series has changed, or the empty string. `current` has the series at hand."""
    reasons = pd.Series("", rows.index, object)
    reasons[rows["status"] == "stale"] = "the series has changed"
    columns = ["series", "data_digest", "suite_version", "input_digest", "labels_digest"]
    for _, alike in rows[rows["status"] == "ok"].groupby(columns):
        row = alike.iloc[0]
        if row["series"] in current:
            change = current[row["series"]].change_since(row)
            if change == "file":
                reasons[alike.index] = "the file has changed"
            elif change:
                reasons[alike.index] = f"the series has other {change}"
        elif row["suite_version"] != suite_version:
            reasons[alike.index] = f"the suite had version {row['suite_version']} and has {suite_version}"
    return reasons
