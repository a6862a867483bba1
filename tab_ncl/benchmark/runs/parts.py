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
    assert outcome.scores is not None
    assert outcome.labels is not None
    arrays = {"scores": outcome.scores, "labels": np.ascontiguousarray(outcome.labels)}
    record = replace(outcome.record, scores_digest=array_digest(np.append(outcome.scores, outcome.labels)))
    with replacing(_path(folder, record, part)) as partial:
        partial.write_bytes(serialise(arrays, {"record": json.dumps(asdict(record))}))


def _read(path: Path) -> Outcome | None:
    try:
        with safe_open(path, "np") as file:
            record = Record.from_stored(json.loads(file.metadata()["record"]))
            scores = file.get_tensor("scores")
            labels = file.get_tensor("labels")
    except (OSError, SafetensorError, KeyError, ValueError, TypeError):
        return None
    whole = record.scores_digest in ("", array_digest(np.append(scores, labels)))
    return Outcome(record, scores, labels) if whole else None


def has_part(folder: Path, record: Record, part: Part) -> bool:
    return _read(_path(folder, record, part)) is not None


def remove_parts(folder: Path, record: Record) -> None:
    """Remove the parts of that result. They go by their content, since version 0.1 gave them other names."""
    for path in folder.glob("parts/*.safetensors"):
        part = _read(path)
        if part and part.record.work_digest == record.work_digest:
            path.unlink(missing_ok=True)


def joined(folders: Sequence[Path]) -> Iterator[Outcome]:
    """Yield each result with a part in these folders: whole if all its parts are there, or else as a failure."""
    found: dict[tuple[str, int], dict[str, Path]] = defaultdict(dict)
    for path in (path for folder in folders for path in folder.glob("parts/*.safetensors")):
        key, count, number = path.stem.split("-")
        found[key, int(count)][number] = path
    for (_, expected), paths in sorted(found.items()):
        parts = [part for number in sorted(paths) if (part := _read(paths[number]))]
        if not parts:
            continue
        record = parts[0].record
        labels = parts[0].labels
        if len(parts) < expected:
            yield Outcome(
                replace(
                    record, metric_versions={}, error=f"Only {len(parts)} of this series' {expected} parts are here."
                )
            )
            continue
        assert labels is not None
        record.timings["score_seconds"] = sum(part.record.timings["score_seconds"] for part in parts)
        whole = Outcome(record, np.sum([part.scores for part in parts], 0))  # type: ignore[arg-type]
        protocol = protocol_of(record.suite)
        added = tuple(metric for name, metric in known_metrics(protocol).items() if name in record.metric_versions)
        Evaluation(protocol, added).as_for(record).apply(whole, Evaluator(labels, record.provenance["buffer"]))
        yield whole
