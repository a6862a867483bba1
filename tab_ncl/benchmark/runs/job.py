"""A job: one series, or a part of a long one, with the detectors that can share a process and a backbone."""

from dataclasses import dataclass, field, replace
from typing import Any

from tab_ncl.backbones.cache import FeatureCache
from tab_ncl.benchmark.results.records import Outcome, Record
from tab_ncl.benchmark.runs.evaluation import Evaluation
from tab_ncl.benchmark.runs.sharding import Part
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.detectors import DetectorSpec


@dataclass(frozen=True)
class Task:
    """One detector with one seed. `params` is what `create` takes, and `record` is its record before it has run."""

    spec: DetectorSpec
    params: dict[str, Any]
    record: Record


@dataclass(frozen=True)
class Job:
    suite: Suite
    entry: Entry
    tasks: list[Task]
    cache: FeatureCache | None
    evaluation: Evaluation
    part: Part = field(default_factory=Part)
    debug: bool = False
    """Whether a crash is raised, and not recorded."""
    perturbation: Perturbation = field(default_factory=Perturbation)

    @property
    def owner(self) -> str:
        return self.tasks[0].spec.owner

    @property
    def device(self) -> str:
        return self.tasks[0].record.provenance.get("device", "cpu")

    def failed(self, error: str) -> list[Outcome]:
        return [Outcome(replace(task.record, error=error)) for task in self.tasks]

    def on(self, device: str) -> "Job":
        return replace(self, tasks=[replace(task, params=task.params | {"device": device}) for task in self.tasks])
