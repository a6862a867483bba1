"""The parts of a series that was split by channel: storing them, and joining them once all exist."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.registry import known_metrics
from tab_ncl.benchmark.results.records import Outcome, Record
from tab_ncl.benchmark.runs.evaluation import Evaluation
from tab_ncl.benchmark.runs.sharding import Part
from tab_ncl.benchmark.suites.registry import protocol_of
from tab_ncl.files import array_digest, replacing


def _path(folder: Path, record: Record, part: Part) -> Path:
    return folder / "parts" / f"{record.work_digest}-{part.out_of}-{part.number:04}.safetensors"


def write_part(folder: Path, outcome: Outcome, part: Part) -> None:
    """Store the scores of one part, with the labels and the record that joining the parts will need."""
    assert outcome.scores is not None
    assert outcome.labels is not None
    arrays = {"scores": outcome.scores, "labels": np.ascontiguousarray(outcome.labels)}
    record = replace(outcome.record, scores_digest=array_digest(np.append(outcome.scores, outcome.labels)))
    with replacing(_path(folder, record, part)) as partial:
        partial.write_bytes(serialise(arrays, {"record": json.dumps(asdict(record))}))


def _read(path: Path) -> Outcome | None:
    """Return a stored part, or None if its file is missing or damaged."""
    try:
        with safe_open(path, "np") as file:
            record = Record.from_stored(json.loads(file.metadata()["record"]))
            scores = file.get_tensor("scores")
            labels = file.get_tensor("labels")
    except (OSError, SafetensorError, KeyError, ValueError, TypeError):
        return None
    if record.scores_digest and record.scores_digest != array_digest(np.append(scores, labels)):
        return None
    return Outcome(record, scores, labels)


def has_part(folder: Path, record: Record, part: Part) -> bool:
    return _read(_path(folder, record, part)) is not None


def remove_parts(folder: Path, record: Record) -> None:
    """Remove the parts of that result. They go by their content, since version 0.1 gave them other names."""
    for path in folder.glob("parts/*.safetensors"):
        part = _read(path)
        if part and part.record.work_digest == record.work_digest:
            path.unlink(missing_ok=True)


def joined_results(folders: Sequence[Path]) -> Iterator[Outcome]:
    """Yield each result that has a part in these folders: evaluated if all its parts are there, or else failed."""
    paths_by_result: dict[tuple[str, int], dict[str, Path]] = defaultdict(dict)
    for folder in folders:
        for path in folder.glob("parts/*.safetensors"):
            work_digest, out_of, number = path.stem.split("-")
            paths_by_result[work_digest, int(out_of)][number] = path
    for (_, expected), paths in sorted(paths_by_result.items()):
        stored = [_read(paths[number]) for number in sorted(paths)]
        parts = [part for part in stored if part is not None]
        if len(parts) >= expected:
            yield _join(parts)
        elif parts:
            error = f"Only {len(parts)} of this series' {expected} parts are here."
            yield Outcome(replace(parts[0].record, metric_versions={}, error=error))


def _join(parts: list[Outcome]) -> Outcome:
    """Return the evaluated result of all the parts of a series. Each part's scores are its share of the sum."""
    record = parts[0].record
    labels = parts[0].labels
    assert labels is not None
    record.timings["score_seconds"] = sum(part.record.timings["score_seconds"] for part in parts)
    scores = np.sum([part.scores for part in parts], axis=0)  # type: ignore[arg-type]
    whole = Outcome(record, scores)
    protocol = protocol_of(record.suite)
    added = tuple(metric for name, metric in known_metrics(protocol).items() if name in record.metric_versions)
    evaluation = Evaluation(protocol, added).as_for(record)
    evaluation.apply(whole, Evaluator(labels, record.provenance["buffer"]))
    return whole
