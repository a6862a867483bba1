"""From options to jobs. A job is one series with one backbone, and holds only what the store lacks."""

import json
import shlex
from collections import defaultdict
from dataclasses import dataclass, replace
from glob import escape
from pathlib import Path
from typing import Any

from tab_ncl.backbones.cache import FeatureCache, default_folder
from tab_ncl.detectors import Detector
from tab_ncl.detectors.registry import create, find_detector
from tab_ncl.detectors.settings import resolve
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.files import digest
from tab_ncl.runs.options import Options
from tab_ncl.runs.records import Outcome, Record, Store, software
from tab_ncl.runs.selection import Selection, select
from tab_ncl.suites.base import Entry, Suite
from tab_ncl.suites.registry import find_suite

ALGORITHM = 1
"""Raise this when a change to the shared scoring path or the metrics changes results: it retires every record."""

_ONLY_LOCATE_WEIGHTS = ("revision", "checkout", "trust_remote_code")


@dataclass(frozen=True)
class Task:
    name: str
    params: dict[str, Any]
    """What `create` takes."""
    record: Record
    """Its record, before it has run."""
    reproduce: str


@dataclass(frozen=True)
class Job:
    suite: Suite
    entry: Entry
    tasks: list[Task]
    cache: FeatureCache | None
    reference_metrics: bool

    def failed(self, error: str) -> list[Outcome]:
        return [Outcome(replace(task.record, error=error)) for task in self.tasks]


@dataclass(frozen=True)
class Plan:
    suite: Suite
    selection: Selection
    store: Store
    jobs: list[Job]
    reused: int
    data_digests: dict[str, str]

    def current_records(self) -> list[Record]:
        """What the store holds, but for results on an earlier version of one of this run's series."""
        return [
            record
            for record in self.store.records()
            if self.data_digests.get(record.series) in (None, record.provenance["data_digest"])
        ]


def make_plan(options: Options) -> Plan:
    suite = find_suite(options.suite, options.train_size)
    if options.reference_metrics and not suite.has_reference_metrics:
        raise TabNclError(f"--reference-metrics is TSB-AD's get_metrics, which is not the protocol of {suite.name}.")
    detectors = _detectors(options)
    selection = select(suite, options)
    store = Store(options.out or Path("results") / suite.name)
    store.require_suite(suite.name)
    cache = (
        None if options.no_cache else FeatureCache(options.cache_dir or default_folder(), int(options.cache_gb * 1e9))
    )
    setups = [_Setup(label, detector, options) for label, detector in detectors.items()]
    digests = {entry.name: suite.digest(entry) for entry in selection.entries}
    jobs, reused = [], 0
    for entry in selection.entries:
        by_backbone = defaultdict(list)
        for setup in setups:
            for seed in range(options.seeds if setup.spec.random else 1):
                task = setup.task(suite, entry, digests[entry.name], seed, selection.suite_size)
                if store.finished(task.record):
                    reused += 1
                else:
                    by_backbone[setup.spec.backbone].append(task)
        jobs += [Job(suite, entry, tasks, cache, options.reference_metrics) for tasks in by_backbone.values()]
    return Plan(suite, selection, store, jobs, reused, digests)


def _detectors(options: Options) -> dict[str, Detector]:
    """By label: the name, with any settings that differ from the defaults."""
    specs = [find_detector(request.name) for request in options.detectors]
    known = {name: None for spec in specs for name in spec.settings}
    for name in options.settings:
        if name not in known:
            raise TabNclError(f"No chosen detector has a setting {name!r}. {suggest(name, known)}")
    detectors = {}
    for request, spec in zip(options.detectors, specs, strict=True):
        settings = {name: value for name, value in options.settings.items() if name in spec.settings}
        settings |= request.settings
        resolve(spec.name, spec.settings, settings)
        detector = create(spec.name, device=options.device, precision=options.precision, **settings)
        changed = spec.changed(detector.settings).items()
        suffix = ",".join(f"{name}={value}" for name, value in changed if name not in _ONLY_LOCATE_WEIGHTS)
        detectors[f"{spec.name}[{suffix}]" if suffix else spec.name] = detector
    return detectors


class _Setup:
    """What all the tasks of one detector share."""

    def __init__(self, label: str, detector: Detector, options: Options) -> None:
        self.label, self.spec, self.settings, self.options = label, detector.spec, detector.settings, options
        self.changed = self.spec.changed(self.settings)
        self.provenance = detector.provenance()
        self.params = detector.get_params()
        if self.spec.backbone:
            # Pinned, so that every worker uses the weights and precision that the key names.
            self.params |= {name: self.provenance[name] for name in ("revision", "precision")}
        self.configuration = digest(
            [
                self.spec.name,
                {name: value for name, value in self.settings.items() if name not in _ONLY_LOCATE_WEIGHTS},
                [self.provenance.get(name) for name in ("revision", "precision")],
                [ALGORITHM, self.spec.version, self.spec.backbone and self.spec.backbone.version],
            ]
        )

    def task(self, suite: Suite, entry: Entry, data_digest: str, seed: int, suite_size: int) -> Task:
        metrics_by = "TSB-AD" if self.options.reference_metrics else "tab-ncl"
        provenance = self.provenance | {
            "configuration": self.configuration,
            "changed_settings": json.dumps(self.changed) if self.changed else "",
            "checkpoint": self.settings.get("checkpoint"),
            "data_digest": data_digest,
            "suite_size": suite_size,
            "metrics_by": metrics_by,
            "software": software(),
        }
        key = digest([suite.name, entry.name, entry.dataset, data_digest, self.configuration, seed, metrics_by])
        record = Record(key, suite.name, entry.dataset, entry.name, self.label, seed, self.settings, provenance)
        return Task(self.spec.name, self.params | {"seed": seed}, record, self._command(entry, seed))

    def _command(self, entry: Entry, seed: int) -> str:
        options = self.options
        words = ["tsb-run", "--detector", self.spec.name, "--suite", options.suite, "--series", escape(entry.name)]
        for flag, value in [
            ("--data", options.data),
            ("--file-list", options.file_list),
            ("--train-size", options.train_size),
            ("--out", options.out),
            ("--seeds", seed + 1),
            *(("--set", f"{name}={value}") for name, value in self.changed.items()),
            *((f"--{name}", self.provenance.get(name)) for name in ("device", "precision")),
        ]:
            words += [flag, str(value)] * (value is not None)
        return shlex.join(words + ["--reference-metrics"] * options.reference_metrics)
