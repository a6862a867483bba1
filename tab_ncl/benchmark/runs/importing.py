"""Scores that were made elsewhere, as ordinary records."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.registry import find_metric
from tab_ncl.benchmark.results.key import IMPORTED, ResultKey
from tab_ncl.benchmark.results.records import UNSCORABLE, Outcome, Record
from tab_ncl.benchmark.runs.evaluation import evaluator_for, on_series
from tab_ncl.benchmark.runs.execution import Listener, begin, execute
from tab_ncl.benchmark.runs.machine import software
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.runs.plan import Plan, empty_plan, evaluation_jobs
from tab_ncl.benchmark.runs.score_files import checked_scores, score_files, scores_for, stem_of
from tab_ncl.benchmark.suites.base import Entry
from tab_ncl.benchmark.suites.registry import find_suite
from tab_ncl.detectors.inputs import as_floats
from tab_ncl.errors import TabNclError, describe, suggest


def evaluate_array(
    scores: Any, labels: Any, suite_name: str, values: Any, buffer: int | None, metrics: tuple[str, ...]
) -> pd.DataFrame:
    """Return one row with the figures of one array of scores, under the suite's protocol.

    Args:
        scores: (T,) scores.
        labels: (T,) zeros and ones.
        suite_name: The suite whose protocol applies.
        values: The series, (T,) or (T, D), from which some protocols take the buffer. It may be None.
        buffer: The width of the tolerance round each anomaly, in rows, or None for the protocol's own choice.
        metrics: The names of further metrics.
    """
    protocol = find_suite(suite_name).protocol
    numbers = as_floats(labels).ravel()
    if not np.isin(numbers, (0, 1)).all() or numbers.all() or not numbers.any():
        raise TabNclError("Labels must be 0 or 1, with some of each.")
    is_anomalous = numbers > 0
    if buffer is None:
        series = None if values is None else as_floats(values).reshape(len(values), -1)
        buffer = protocol.buffer(series, is_anomalous)
    added = [find_metric(name, protocol) for name in metrics]
    scores = checked_scores(scores, len(is_anomalous))
    figures = Evaluator(is_anomalous, buffer).figures(scores, [*protocol.metrics, *added])
    return pd.DataFrame([figures | {"buffer": buffer}])


def import_scores(
    given: Path | Mapping[str, Any], name: str, seed: int, options: Options, add: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Evaluate and store the scores, in place of any earlier import of that name and seed.

    Args:
        given: A folder of files, or arrays by the name of their series.
        name: What to call the detector.
        seed: The seed that the rows carry.
        options: The suite, its series, the metrics and the run's folder.
        add: Whether the earlier import's other series stay.

    Returns:
        The rows of results.csv, and a sentence for each thing that the user must know went wrong.
    """
    plan = empty_plan(options)
    store = plan.store
    store.require_origin([name], IMPORTED)
    sources, problems = _matched(given, plan)
    outcomes = [_evaluated(plan, entry, source, name, seed) for entry, source in sources.items()]
    problems += _errors_of(outcomes)
    earlier = {record.series: record for record in store.records_of(name) if record.key.seed == seed}
    finished = {series for series, record in earlier.items() if record.status == "ok"}
    failed = {outcome.record.series for outcome in outcomes if outcome.record.status == "failed"}
    lost = failed & finished
    if lost and not add:
        problems.append(
            f"Nothing was imported, because {name} would lose {len(lost)} series. Its earlier scores are kept."
        )
        outcomes = []
    elif lost:
        problems.append(f"On the {len(lost)} series that failed, its earlier scores are kept.")
        outcomes = [outcome for outcome in outcomes if outcome.record.series not in lost]
    begin(plan)
    if outcomes and not add:
        left_over = [earlier[series] for series in earlier.keys() - {entry.name for entry in sources}]
        for record in left_over:
            store.retire(record)
        if left_over:
            warn(
                f"This import replaces the earlier {name}, whose {len(left_over)} other series have moved to "
                f"{store.folder / 'superseded'}. To add to an import, give --add.",
                stacklevel=1,
            )
    for outcome in outcomes:
        store.write(outcome)
    plan.evaluations = evaluation_jobs(plan)
    return execute(plan, Listener()), problems


def _errors_of(outcomes: list[Outcome]) -> list[str]:
    """Return the error of each series that failed, and the first error of a metric, which tends to repeat."""
    records = [outcome.record for outcome in outcomes]
    of_series = [f"{record.series}: {record.error}" for record in records if record.status == "failed"]
    of_metrics = [record.error for record in records if record.status == "ok" and record.error]
    return of_series + of_metrics[:1]


def _matched(given: Path | Mapping[str, Any], plan: Plan) -> tuple[dict[Entry, Any], list[str]]:
    """Return the source of each chosen series' scores, and a sentence for each source that matches no series."""
    suite = plan.suite
    chosen = {stem_of(entry.name): entry for entry in plan.selection.entries}
    if isinstance(given, Path):
        sources: dict[str, Any] = score_files(given)
    else:
        sources = {key if key in chosen else stem_of(key): scores for key, scores in given.items()}
    known = {stem_of(entry.name): entry for entry in suite.entries(plan.options.data)}
    problems = []
    for stem in sources:
        if stem in chosen:
            continue
        if stem not in known:
            problems.append(f"{stem} is not a series of {suite.name}.")
        elif not known[stem].present:
            problems.append(f"{stem} has no data here, and is left out.")
    matched = {chosen[stem]: source for stem, source in sources.items() if stem in chosen}
    if not matched:
        example = next(iter(sources), "")
        advice = suggest(example, list(chosen)[:5])
        raise TabNclError(f"None of these scores is for a series of {suite.name}: {example!r}? {advice}")
    return matched, problems


def _evaluated(plan: Plan, entry: Entry, source: Any, name: str, seed: int) -> Outcome:
    """Return the outcome of one series' imported scores. `source` is their file, or the array itself."""
    columns = plan.data_columns(entry) | {"software": software(), "origin": IMPORTED}
    record = Record(ResultKey(name, seed=seed), plan.suite.name, entry.dataset, entry.name, name, {}, columns)
    try:
        series = plan.suite.load(entry)
        record = on_series(record, series)
        scores = scores_for(series, source)
    except (ValueError, OSError, EOFError) as error:
        record.error = describe(error)
        return Outcome(record)
    if not series.scorable:
        record.status = "unscorable"
        record.error = UNSCORABLE
        return Outcome(record)
    outcome = Outcome(record, scores)
    plan.evaluation.apply(outcome, evaluator_for(series, plan.suite.protocol), plan.options.debug)
    return outcome
