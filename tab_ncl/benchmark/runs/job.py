"""A job: one series, or a part of a long one, with one backbone."""

from dataclasses import dataclass, field, replace
from typing import Any

from tab_ncl.backbones.cache import FeatureCache
from tab_ncl.benchmark.runs.records import Outcome, Record
from tab_ncl.benchmark.runs.sharding import Part
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.detectors import DetectorSpec


@dataclass(frozen=True)
class Task:
    spec: DetectorSpec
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
    part: Part = field(default_factory=Part)
    debug: bool = False
    """Whether a crash is raised, and not recorded."""
    perturbation: Perturbation = field(default_factory=Perturbation)

    def failed(self, error: str) -> list[Outcome]:
        return [Outcome(replace(task.record, error=error)) for task in self.tasks]

    def on(self, device: str) -> "Job":
        return replace(self, tasks=[replace(task, params=task.params | {"device": device}) for task in self.tasks])
