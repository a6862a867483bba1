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
    """One detector with one seed, on one series.

    Attributes:
        spec: The detector.
        params: The keywords that `create` takes to make it.
        record: The task's record before it has run.
    """

    spec: DetectorSpec
    params: dict[str, Any]
    record: Record


@dataclass(frozen=True)
class Job:
    """What one worker runs at a time.

    Attributes:
        suite: The suite that the series belongs to.
        entry: The series.
        tasks: The detectors to run on it. They have the same owner, and the same backbone if any.
        cache: Where encodings are kept, or None.
        evaluation: The metrics to compute.
        part: The channels to score. By default, all of them.
        debug: Whether a crash is raised, and not recorded.
        perturbation: How the series is made harder first. By default, it is unchanged.
    """

    suite: Suite
    entry: Entry
    tasks: list[Task]
    cache: FeatureCache | None
    evaluation: Evaluation
    part: Part = field(default_factory=Part)
    debug: bool = False
    perturbation: Perturbation = field(default_factory=Perturbation)

    @property
    def owner(self) -> str:
        """Whose code the job imports, which is empty for ours. Different owners never share a worker."""
        return self.tasks[0].spec.owner

    @property
    def device(self) -> str:
        return self.tasks[0].record.provenance.get("device", "cpu")

    def failed(self, error: str) -> list[Outcome]:
        """Return the job's outcomes if it could not run: each task's record, with that error."""
        return [Outcome(replace(task.record, error=error)) for task in self.tasks]

    def on_device(self, device: str) -> "Job":
        """Return a copy of the job whose detectors run on that device."""
        tasks = [replace(task, params=task.params | {"device": device}) for task in self.tasks]
        return replace(self, tasks=tasks)
