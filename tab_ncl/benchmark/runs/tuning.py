"""Searching a detector's settings on a list that allows it."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd
import yaml

from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.results.ranking import per_series
from tab_ncl.benchmark.results.statistics import paired
from tab_ncl.benchmark.results.tables import write_table
from tab_ncl.benchmark.runs.execution import Listener, execute
from tab_ncl.benchmark.runs.options import MAX_CONFIGURATIONS, Options, Request
from tab_ncl.benchmark.runs.plan import make_plan, open_suite
from tab_ncl.benchmark.runs.selection import select
from tab_ncl.benchmark.runs.setup import setups
from tab_ncl.benchmark.suites.base import Suite, manifest
from tab_ncl.catalog.registry import find_detector
from tab_ncl.detectors import DetectorSpec
from tab_ncl.errors import TabNclError
from tab_ncl.files import write_text
from tab_ncl.settings import resolve

_FOR_EVALUATION = ("tsb-ad-u", "tsb-ad-m", "tab")
_RANGE = re.compile(r"(.+?)\.\.(.+)")
_DRAWS_FOR_EACH = 50


def tune(options: Options, space: Mapping[str, Any], budget: int | None, listener: Listener) -> pd.DataFrame:
    (request,) = options.detectors
    spec, (suite, store) = find_detector(request.name), open_suite(options)
    _refuse_evaluation_lists(suite, options)
    fixed = {**options.settings, **request.settings}
    requests = tuple(
        Request(spec, each) for each in _valid(spec, [fixed | x for x in _candidates(spec, space, budget)])
    )
    options = replace(options, detectors=requests, settings={})
    plan = make_plan(options)
    listener.planned(plan)
    results, candidates = execute(plan, listener), {setup.label: setup for setup in setups(options)}
    current = results["configuration"].isin([setup.configuration for setup in candidates.values()])
    by_series = per_series(results[current & results["series"].isin(plan.data_digests)], UNTIED)
    # A candidate that failed on a series that others scored cannot win by having skipped it.
    complete = by_series.dropna(axis=1)
    if complete.empty:
        raise TabNclError("No candidate scored every series; results.csv has the errors.")
    order = complete.mean().sort_values(ascending=False, kind="stable").index
    rows = []
    for label in order:
        gap = paired(complete[label], complete[order[0]], by_dataset_first=False)
        figures = {name: gap[name] for name in ("series", "wins", "losses", "ci_low", "ci_high", "p_value")}
        settings = {name: candidates[label].settings[name] for name in space}
        rows.append({"detector": label, UNTIED: gap["with"], "behind_best": gap["gain"]} | figures | settings)
    ranking = pd.DataFrame(rows)
    write_table(store.folder / "tuning.csv", ranking)
    _write_winner(store.folder / "best.yaml", spec, candidates[order[0]].changed, suite, options)
    return ranking


def _valid(spec: DetectorSpec, candidates: list[dict[str, Any]]) -> list[dict[str, Any]]:
    valid, problems = [], {}
    for candidate in candidates:
        try:
            resolve(spec.name, spec.settings, candidate)
            valid.append(candidate)
        except TabNclError as error:
            problems[str(error)] = error
    if not valid:
        raise next(iter(problems.values()))
    for problem in problems:
        warn(f"A candidate is left out: {problem}", stacklevel=1)
    return valid


def _refuse_evaluation_lists(suite: Suite, options: Options) -> None:
    advice = "Tune on tsb-ad-u-tuning, tsb-ad-m-tuning, or series of your own."
    if suite.name in _FOR_EVALUATION and (options.file_list is None or suite.name == "tab"):
        raise TabNclError(f"{suite.name} is an Eva list, for evaluation: figures tuned on it would flatter. {advice}")
    reserved = {name for each in _FOR_EVALUATION for name in manifest(each)["file_name"]}
    if found := [entry.name for entry in select(suite, options).entries if Path(entry.name).name in reserved]:
        raise TabNclError(f"{found[0]} is on an Eva list, for evaluation: figures tuned on it would flatter. {advice}")


def _candidates(spec: DetectorSpec, space: Mapping[str, Any], budget: int | None) -> list[dict[str, Any]]:
    """The whole grid, or a seeded sample that only grows as the budget does."""
    if not space:
        raise TabNclError("Say what to search, as in --grid k=8,16,24 learning_rate=1e-5..1e-2 --budget 20.")
    resolve(spec.name, spec.settings, dict.fromkeys(space))
    ranges = {
        name: found for name, text in space.items() if isinstance(text, str) and (found := _RANGE.fullmatch(text))
    }
    lists = {
        name: values.split(",") if isinstance(values, str) else np.atleast_1d(np.array(values, object)).tolist()
        for name, values in space.items()
        if name not in ranges
    }
    size = math.inf if ranges else math.prod(map(len, lists.values()))
    if not 1 <= (count := min(size, math.inf if budget is None else budget)) <= MAX_CONFIGURATIONS:
        raise TabNclError(
            f"A search takes 1 to {MAX_CONFIGURATIONS:,} candidates, so give a --budget within that limit."
        )
    if count == size:
        return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
    limits = {name: [spec.settings[name].check(name, end) for end in found.groups()] for name, found in ranges.items()}
    distinct: dict[str, dict[str, Any]] = {}
    for candidate in islice(_draws(spec, lists, limits), int(count) * _DRAWS_FOR_EACH):
        distinct.setdefault(repr(candidate), candidate)
    return list(distinct.values())[: int(count)]


def _draws(spec: DetectorSpec, lists: dict[str, list[Any]], limits: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    """A range that spans a factor of ten or more is drawn from on a logarithmic scale."""
    random = np.random.RandomState(0)
    while True:
        candidate = {name: values[random.randint(len(values))] for name, values in lists.items()}
        for name, (low, high) in limits.items():
            if isinstance(low, str | bool):
                raise TabNclError(f"{name} is not a number, so list its values with commas.")
            share, step = random.uniform(), spec.settings[name].step
            value = low * (high / low) ** share if 0 < 10 * low <= high else low + (high - low) * share
            candidate[name] = (
                round(value / step) * step if isinstance(spec.settings[name].default, int) else float(f"{value:.3g}")
            )
        yield candidate


def _write_winner(path: Path, spec: DetectorSpec, settings: dict[str, Any], suite: Suite, options: Options) -> None:
    run: dict[str, Any] = {"suite": suite.tunes_for or options.suite}
    if suite.tunes_for and options.data:
        run["data"] = str(options.data)
    run["detectors"] = [{"name": spec.address or spec.name, **settings}]
    write_text(
        path,
        f"# Chosen on {suite.name!r}; tuning.csv has the runners-up.\n{yaml.safe_dump(run, sort_keys=False)}",
    )
