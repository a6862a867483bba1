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

from tab_ncl.benchmark.results.commands import as_run_file, run_options
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.statistics import DATASETS_TEST, SERIES_TEST, paired
from tab_ncl.benchmark.results.tables import write_table
from tab_ncl.benchmark.runs.execution import Listener, execute
from tab_ncl.benchmark.runs.options import MAX_CONFIGURATIONS, DetectorChoice, Options
from tab_ncl.benchmark.runs.plan import Plan, make_plan
from tab_ncl.benchmark.runs.selection import select
from tab_ncl.benchmark.runs.setup import setups
from tab_ncl.benchmark.suites.registry import registered_suites
from tab_ncl.catalog.registry import find_detector
from tab_ncl.detectors import DetectorSpec
from tab_ncl.errors import TabNclError
from tab_ncl.files import write_text
from tab_ncl.settings import Setting, resolve

_RANGE = re.compile(r"(.+?)\.\.(.+)")
_DRAWS_FOR_EACH = 50  # random draws for each candidate that is wanted, since draws from a small space repeat
_SHOWN = ["series", "wins", "losses", *SERIES_TEST, *DATASETS_TEST]


def tune(options: Options, space: Mapping[str, Any], budget: int | None, listener: Listener) -> pd.DataFrame:
    """Run each candidate on the suite, write tuning.csv and best.yaml, and return the candidates, best first.

    Args:
        options: The run, with the one detector to tune.
        space: For each setting to search: a list of values, text with commas, or a range such as `1e-5..1e-2`.
        budget: How many candidates to draw at random, or None for the whole grid.
        listener: Is told how the run goes.
    """
    (choice,) = options.detectors
    spec = find_detector(choice.name)
    _refuse_evaluation_lists(options)
    fixed = {**options.settings, **choice.settings}
    candidates = _valid(spec, [fixed | candidate for candidate in _candidates(spec, space, budget)])
    options = replace(options, detectors=tuple(DetectorChoice(spec, each) for each in candidates), settings={})
    plan = make_plan(options)
    listener.planned(plan)
    rows = execute(plan, listener)
    by_label = {setup.label: setup for setup in setups(options)}
    is_candidate = rows["configuration"].isin([setup.key.configuration for setup in by_label.values()])
    rows = rows[is_candidate & rows["series"].isin(plan.series)]
    if not (rows["status"] == "ok").any():
        raise TabNclError("No candidate scored any series; results.csv has the errors.")
    results = Results(rows)
    ranking = _ranked(results)
    for name in space:
        ranking[name] = [by_label[label].settings[name] for label in ranking["detector"]]
    write_table(plan.store.folder / "tuning.csv", ranking)
    _write_winner(plan, results, ranking["detector"][0])
    return ranking


def _ranked(results: Results) -> pd.DataFrame:
    """Return the candidates, best first by the protocol's ranking metric, each tested against the best.

    A failure counts as the worst figure, so that no candidate wins by skipping a series.
    """
    protocol = results.protocol
    metric = results.metric(protocol.ranked_by)
    figures = results.figures(metric.name).dropna(axis=1)
    order = (metric.sign * protocol.mean(figures)).sort_values(ascending=False, kind="stable").index
    lines = []
    for label in order:
        test = paired(figures[label], figures[order[0]], protocol.averages_datasets, metric.sign)
        line = {"detector": label, metric.name: test["with"], "behind_best": test["gain"]}
        lines.append(line | {name: test[name] for name in _SHOWN})
    return pd.DataFrame(lines)


def _valid(spec: DetectorSpec, candidates: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the candidates whose settings the detector accepts, and warn of the others."""
    valid = []
    problems = {}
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


def _refuse_evaluation_lists(options: Options) -> None:
    """Refuse to tune on any series that a benchmark keeps for evaluation, under whichever suite it is run."""
    suite = options.open_suite()
    for_tuning = [name for name, each in registered_suites().items() if each.tunes_for]
    advice = f"figures tuned on it would flatter. Tune on {', '.join(for_tuning)}, or series of your own."
    # A file list can put other series under the protocol of TSB-AD's lists.
    if suite.for_evaluation and (options.file_list is None or not suite.track):
        raise TabNclError(f"{suite.name} is an Eva list, for evaluation: {advice}")
    reserved = {name for each in registered_suites().values() if each.for_evaluation for name in each.official_names()}
    for entry in select(suite, options).entries:
        if Path(entry.name).name in reserved:
            raise TabNclError(f"{entry.name} is on an Eva list, for evaluation: {advice}")


def _candidates(spec: DetectorSpec, space: Mapping[str, Any], budget: int | None) -> list[dict[str, Any]]:
    """Return the whole grid, or a seeded sample that only grows as the budget does."""
    if not space:
        raise TabNclError("Say what to search, as in --grid k=8,16,24 learning_rate=1e-5..1e-2 --budget 20.")
    resolve(spec.name, spec.settings, dict.fromkeys(space))
    lists, ranges = _lists_and_ranges(space)
    size = math.inf if ranges else math.prod(map(len, lists.values()))
    count = min(size, math.inf if budget is None else budget)
    if not 1 <= count <= MAX_CONFIGURATIONS:
        raise TabNclError(
            f"A search takes 1 to {MAX_CONFIGURATIONS:,} candidates, so give a --budget within that limit."
        )
    if count == size:
        return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
    limits = {name: [spec.settings[name].check(name, end) for end in ends] for name, ends in ranges.items()}
    distinct: dict[str, dict[str, Any]] = {}
    for candidate in islice(_draws(spec, lists, limits), int(count) * _DRAWS_FOR_EACH):
        distinct.setdefault(repr(candidate), candidate)
    return list(distinct.values())[: int(count)]


def _lists_and_ranges(space: Mapping[str, Any]) -> tuple[dict[str, list[Any]], dict[str, tuple[str, ...]]]:
    """Return the settings that have a list of values, and those that have a range with its two ends."""
    lists = {}
    ranges = {}
    for name, values in space.items():
        if not isinstance(values, str):
            lists[name] = np.atleast_1d(np.array(values, object)).tolist()
            continue
        match = _RANGE.fullmatch(values)
        if match:
            ranges[name] = match.groups()
        else:
            lists[name] = values.split(",")
    return lists, ranges


def _draws(spec: DetectorSpec, lists: dict[str, list[Any]], limits: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    """Yield random candidates without end, always in the same order."""
    random = np.random.RandomState(0)
    while True:
        candidate = {name: values[random.randint(len(values))] for name, values in lists.items()}
        for name, (low, high) in limits.items():
            if isinstance(low, str | bool):
                raise TabNclError(f"{name} is not a number, so list its values with commas.")
            candidate[name] = _within(spec.settings[name], low, high, random.uniform())
        yield candidate


def _within(setting: Setting, low: float, high: float, share: float) -> float:
    """Return the value at that share of the way from `low` to `high`, rounded to suit the setting.

    A range that spans a factor of ten or more has a logarithmic scale.
    """
    if 0 < 10 * low <= high:
        value = low * (high / low) ** share
    else:
        value = low + (high - low) * share
    if isinstance(setting.default, int):
        return round(value / setting.step) * setting.step
    return float(f"{value:.3g}")


def _write_winner(plan: Plan, results: Results, label: str) -> None:
    """Write best.yaml: a run file that evaluates the winning candidate."""
    run = run_options([results.detectors[label]], plan.data)
    if plan.suite.tunes_for:
        run["suite"] = plan.suite.tunes_for
    comment = f"Chosen on {plan.suite.name!r}; tuning.csv has the runners-up."
    write_text(plan.store.folder / "best.yaml", as_run_file(run, comment))
