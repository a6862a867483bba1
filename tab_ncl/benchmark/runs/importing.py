"""Scores that were made elsewhere, as ordinary records."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocols import all_metrics, tsb_ad_buffer
from tab_ncl.benchmark.results.provenance import IMPORTED
from tab_ncl.benchmark.runs.execution import write_tables
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.runs.plan import open_suite
from tab_ncl.benchmark.runs.records import UNSCORABLE, Outcome, Record, software
from tab_ncl.benchmark.runs.selection import select
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.benchmark.suites.registry import SUITES, find_suite
from tab_ncl.detectors.inputs import as_floats
from tab_ncl.errors import TabNclError, describe, suggest
from tab_ncl.files import array_digest, digest, read_array
from tab_ncl.reading.options import NO_COLUMN, ReadOptions
from tab_ncl.reading.roles import read_table
from tab_ncl.reading.times import counts

_NOT_SCORES = ("results.csv", "leaderboard.csv")


def checked_scores(scores: Any, rows: int) -> np.ndarray:
    found = as_floats(scores)
    if found.shape not in ((rows,), (rows, 1)):
        size = f"{len(found):,} scores" if found.ndim == 1 else f"scores of shape {found.shape}"
        raise TabNclError(f"Wrong length: {size} for the {rows:,} rows of the scored span.")
    if len(wrong := np.flatnonzero(~np.isfinite(found))):
        raise TabNclError(
            f"{len(wrong):,} non-finite score(s) (NaN or infinity), the first in row {wrong[0]:,} from 0."
        )
    return found.ravel()


def evaluate_array(scores: Any, labels: Any, suite_name: str, values: Any, buffer: int | None) -> pd.DataFrame:
    suite, marks = find_suite(suite_name), as_floats(labels).ravel()
    if not np.isin(marks, (0, 1)).all() or marks.all() or not marks.any():
        raise TabNclError("Labels must be 0 or 1, with some of each.")
    if buffer is None and values is not None:
        series = as_floats(values)
        buffer = tsb_ad_buffer(series.reshape(len(series), -1))
    if buffer is None and suite is not SUITES["tab"]:
        raise TabNclError("TSB-AD takes the buffer of VUS from the series' period, so give `values` or `buffer`.")
    evaluator = suite.evaluator_of(marks > 0, buffer or 0)
    return pd.DataFrame([all_metrics(evaluator, checked_scores(scores, len(marks))) | {"buffer": evaluator.buffer}])


def import_scores(
    given: Path | Mapping[str, Any], name: str, seed: int, options: Options
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of results.csv, and a sentence for each file that is wrong or matches no series."""
    suite, store = open_suite(options)
    store.require_origin([name], IMPORTED)
    selection = select(suite, options)
    chosen = {_stem(entry.name): entry for entry in selection.entries}
    sources = (
        _files(given)
        if isinstance(given, Path)
        else {key if key in chosen else _stem(key): v for key, v in given.items()}
    )
    known = {_stem(entry.name): entry for entry in suite.entries(options.data)} | chosen
    problems = [
        f"{stem} has no data here, and is left out." if stem in known else f"{stem} is not a series of {suite.name}."
        for stem in sources
        if stem not in chosen and not (stem in known and known[stem].present)
    ]
    if not (matched := {chosen[stem]: source for stem, source in sources.items() if stem in chosen}):
        example = next(iter(sources), "")
        raise TabNclError(
            f"None of these scores is for a series of {suite.name}: {example!r}? {suggest(example, list(chosen)[:5])}"
        )
    provenance = {
        "configuration": digest(["imported", name]),
        "suite_size": selection.suite_size,
        "metrics_by": "TSB-AD" if options.reference_metrics else "tab-ncl",
        "software": software(),
        "method": name,
        "origin": IMPORTED,
    }
    store.folder.mkdir(parents=True, exist_ok=True)
    digests = {entry.name: suite.digest(entry) for entry in matched}
    for entry, source in matched.items():
        record = Record(
            "", suite.name, entry.dataset, entry.name, name, seed, {}, provenance | {"data_digest": digests[entry.name]}
        )
        outcome, stored = (
            _evaluated(Outcome(record), source, suite, entry, options.reference_metrics),
            store.stored(record),
        )
        keeps = record.status == "failed" and stored is not None and stored.status == "ok"
        if record.status == "failed":
            problems.append(f"{entry.name}: {record.error}" + " Its earlier scores are kept." * keeps)
        if not keeps:
            store.write(outcome)
    return write_tables(store, suite, digests, options.data), problems


def _evaluated(outcome: Outcome, source: Any, suite: Suite, entry: Entry, reference: bool) -> Outcome:
    record = outcome.record
    try:
        series = suite.load(entry)
        record.provenance |= series.span
        scores = (_read if isinstance(source, Path) else checked_scores)(source, len(series.scored_labels))
        record.key = digest([record.provenance["data_digest"], record.detector, array_digest(scores)])
        if series.scorable:
            outcome.scores = scores
            outcome.evaluate(suite.evaluator(series, reference))
        else:
            record.status, record.error = "unscorable", UNSCORABLE
    except (ValueError, OSError, EOFError) as error:
        record.error, outcome.scores = describe(error), None
    return outcome


def _stem(name: str) -> str:
    return Path(name).with_suffix("").as_posix()


def _files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise TabNclError(f"{folder} is not a folder of scores.")
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        ours = (
            path.name in _NOT_SCORES
            or relative.parts[0] in ("scores", "superseded")
            or relative.match("scores/*/seed*/*")
        )
        if ours or path.suffix.lower() not in (".npy", ".csv") or any(part[0] == "." for part in relative.parts):
            continue
        if (other := files.setdefault(_stem(str(relative)), path)) != path:
            raise TabNclError(f"{other.name} and {path.name} both hold scores for one series; remove one.")
    if not files:
        raise TabNclError(f"{folder} holds no .npy or .csv file.")
    return files


def _read(path: Path, rows: int) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        if (scores := read_array(path)) is None:
            raise TabNclError(f"{path} is damaged, or holds no array of numbers.")
        return checked_scores(np.array(scores), rows)
    with catch_warnings(record=True, action="always") as remarks:
        columns = read_table(path, ReadOptions(label_column=NO_COLUMN)).channels
    named = [column for column in columns if "score" in column.lower()] or list(columns)
    if len(named) > 1:
        raise TabNclError(f"Each of the columns {named} could hold the scores; call one `score`.")
    if counts(scores := columns[named[0]]) and "score" not in named[0].lower():
        raise TabNclError(f"Its only column of numbers, {named[0]!r}, counts the rows, and holds no scores.")
    try:
        return checked_scores(scores.to_numpy(), rows)
    except TabNclError as error:  # a line that was skipped may be the cause
        raise TabNclError(" ".join([str(error), *(str(each.message) for each in remarks)])) from None
