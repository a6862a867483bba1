"""From options to jobs, which hold only what the run's folder lacks."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from warnings import warn

from tab_ncl.backbones.cache import FeatureCache, default_folder
from tab_ncl.benchmark.metrics.registry import find_metric, known_metrics
from tab_ncl.benchmark.results.key import as_cell
from tab_ncl.benchmark.results.location import RunNotes
from tab_ncl.benchmark.results.records import Outcome, Record
from tab_ncl.benchmark.results.rows import COLUMNS
from tab_ncl.benchmark.results.store import Store, whole_scores
from tab_ncl.benchmark.runs.evaluation import Evaluation, EvaluationJob
from tab_ncl.benchmark.runs.job import Job, Task
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.runs.parts import has_part
from tab_ncl.benchmark.runs.selection import Selection, select
from tab_ncl.benchmark.runs.setup import Setup, setups
from tab_ncl.benchmark.runs.sharding import Part, balanced, parts_of
from tab_ncl.benchmark.suites.base import Entry, Extent, Suite, guessed_extent
from tab_ncl.benchmark.suites.current import CurrentSeries
from tab_ncl.benchmark.suites.folder import Folder
from tab_ncl.errors import TabNclError, require_tsb_ad

# For sharing out the work: the rough cost of all other detectors, where one pass of a backbone costs 1.
_COST_WITHOUT_A_BACKBONE = 0.05

Unit = tuple[Entry, Part]
"""The least work that a shard can be given: a series, or a part of a long one."""


@dataclass
class Plan:
    """What a run is to do.

    Attributes:
        options: The user's options.
        suite: The suite.
        selection: The series that were chosen, for all shards.
        store: The run's folder.
        evaluation: The metrics that every result is to have.
        series: The series of this shard, by name, as they are now on disk.
        jobs: The scoring that is missing.
        evaluations: Jobs for the stored scores that lack a metric, or whose labels have changed.
        reused: The detector, seed and series of each result that was asked for and is stored already.
    """

    options: Options
    suite: Suite
    selection: Selection
    store: Store
    evaluation: Evaluation
    series: dict[str, CurrentSeries] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    evaluations: list[EvaluationJob] = field(default_factory=list)
    reused: set[tuple[str, int, str]] = field(default_factory=set)

    @property
    def data(self) -> Path | None:
        """Where the series are, unless they are generated or were fetched."""
        return self.suite.folder if isinstance(self.suite, Folder) else self.options.data

    def data_columns(self, entry: Entry) -> dict[str, Any]:
        """Return what a row says about its series and its evaluation before the series is read."""
        current = self.series.setdefault(entry.name, CurrentSeries(self.suite, entry))
        return {
            "data_digest": current.data_digest,
            "labels_digest": "",
            "suite_version": self.suite.version,
            "suite_options": as_cell(self.suite.options),
            "suite_size": self.selection.suite_size,
            "metrics_by": self.evaluation.metrics_by,
        }


def empty_plan(options: Options) -> Plan:
    """Return a plan without jobs: open the suite and the run's folder, and choose the series and the metrics."""
    suite = options.open_suite()
    if options.reference_metrics and not suite.protocol.reference:
        raise TabNclError(f"--reference-metrics is TSB-AD's get_metrics, which is not the protocol of {suite.name}.")
    if options.reference_metrics:
        require_tsb_ad("--reference-metrics")
    store = Store(options.out or Path("results") / suite.name)
    store.require_own(suite.name)
    notes = RunNotes.read(store.folder)
    if options.data is None and notes.data and not isinstance(suite, Folder) and Path(notes.data).is_dir():
        options = replace(options, data=Path(notes.data))  # where an earlier run into this folder found it
    remembered = [name for name in notes.metrics if name in known_metrics(suite.protocol)]
    metrics = [find_metric(name, suite.protocol) for name in (*remembered, *options.metrics)]
    added = {metric.name: metric for metric in metrics if metric.name not in suite.protocol.names}
    for name in (*suite.protocol.names, *added):
        if name in COLUMNS or name == "label":
            raise TabNclError(f"A metric cannot be called {name}, because every row has a column of that name.")
    evaluation = Evaluation(suite.protocol, tuple(added.values()), options.reference_metrics)
    return Plan(options, suite, select(suite, options), store, evaluation)


def make_plan(options: Options) -> Plan:
    """Return the plan of a run: a job for each result of this shard that the run's folder does not hold yet."""
    chosen = setups(options)
    plan = empty_plan(options)
    plan.store.require_origin([setup.label for setup in chosen], "")
    index, shards = options.shard
    # Reading a large file to learn its size is worth it only where work is cut up.
    is_cut = shards > 1 or any(setup.splits for setup in chosen)
    extent_of = plan.suite.extent if is_cut else guessed_extent
    extents = {entry: extent_of(entry) for entry in plan.selection.entries}
    work, costs = units(extents, chosen)
    cache = None
    if not options.no_cache:
        cache = FeatureCache(
            options.cache_dir or default_folder(), int(options.cache_gb * 1e9), refreshes=options.force
        )
    for entry, part in balanced(costs, shards)[index]:
        _add_jobs(plan, entry, part, work[entry, part], cache)
    # Ours go first, so that someone else's detector that hangs holds up none of them. Each owner's jobs stay together.
    owners = ["", *(setup.spec.owner for setup in chosen)]
    plan.jobs.sort(key=lambda job: owners.index(job.owner))
    plan.evaluations = evaluation_jobs(plan)
    if not chosen and not plan.store.records():
        raise TabNclError(f"{plan.store.folder} holds no scores to evaluate; name a detector, or give the run's --out.")
    return plan


def units(extents: dict[Entry, Extent], chosen: list[Setup]) -> tuple[dict[Unit, list[Setup]], dict[Unit, float]]:
    """Cut the work into units. Return the detectors that run on each unit, and each unit's rough cost."""
    work: dict[Unit, list[Setup]] = defaultdict(list)
    for entry, extent in extents.items():
        if not chosen:
            work[entry, Part()] = []  # a run that only adds a metric is sharded too
        for setup in chosen:
            parts = parts_of(extent) if setup.splits else [Part()]
            for part in parts:
                work[entry, part].append(setup)
    costs = {}
    for (entry, part), unit_setups in work.items():
        backbones = {setup.spec.backbone for setup in unit_setups if setup.spec.backbone}
        passes = len(backbones) + _COST_WITHOUT_A_BACKBONE
        costs[entry, part] = passes * extents[entry].rows * len(part.channels(extents[entry].channels))
    return work, costs


def _add_jobs(plan: Plan, entry: Entry, part: Part, chosen: list[Setup], cache: FeatureCache | None) -> None:
    """Add jobs for one unit's missing results. Tasks share a job if they share owner, backbone and perturbation."""
    options = plan.options
    data_columns = plan.data_columns(entry)
    together = defaultdict(list)
    for setup in chosen:
        for task in setup.tasks(plan.suite.name, entry, data_columns):
            if not options.force and _is_stored(plan, task):
                plan.reused.add(task.record.place)
            elif options.force or part.out_of == 1 or not has_part(plan.store.folder, task.record, part):
                together[setup.spec.owner, setup.spec.backbone, setup.perturbation].append(task)
    for (_, _, perturbation), tasks in together.items():
        plan.jobs.append(Job(plan.suite, entry, tasks, cache, plan.evaluation, part, options.debug, perturbation))


def _is_stored(plan: Plan, task: Task) -> bool:
    """Return whether the task's result is stored. If it was set aside for another version, it is brought back."""
    wanted = task.record
    current = plan.series[task.record.series]
    for stored, scores_path in plan.store.versions_of(wanted):
        if stored.key.configuration != wanted.key.configuration or stored.dataset != wanted.dataset:
            continue
        row = stored.row()
        if stored.status == "unscorable" and current.is_file_of(row):
            return True
        if stored.status != "ok":
            continue
        if stored.key != replace(wanted.key, input_digest=current.digests_for(row).input):
            continue
        if task.spec.own_code and not task.spec.own_code.has(json.loads(row.get("sources") or "{}")):
            continue  # a file that it imported only while it ran has changed
        scores = whole_scores(stored, scores_path)
        if scores is None:
            warn(f"{scores_path} is missing or damaged, so its result is computed again.", stacklevel=1)
            continue
        _, usual_path = plan.store.paths(wanted)
        if scores_path != usual_path and not plan.options.dry_run:
            plan.store.write(Outcome(stored, scores))
        return True
    return False


def evaluation_jobs(plan: Plan) -> list[EvaluationJob]:
    """Return jobs for the stored scores that need evaluating again, of any detector, on the plan's series."""
    to_compute = {task.record.place for job in plan.jobs for task in job.tasks}
    by_series: dict[str, list[tuple[Record, Evaluation]]] = defaultdict(list)
    for record in plan.store.records():
        if record.status != "ok" or record.series not in plan.series or record.place in to_compute:
            continue
        evaluation = plan.evaluation if record.place in plan.reused else plan.evaluation.as_for(record)
        current = plan.series[record.series]
        row = record.row()
        if current.change_since(row) not in ("", "labels"):
            continue  # its scores are of other values
        # A record of version 0.1 gets its digests now, so that a later correction of its labels runs no detector.
        if evaluation.missing(record) or not current.is_file_of(row) or not row["labels_digest"]:
            by_series[record.series].append((record, evaluation))
    return [
        EvaluationJob(
            plan.suite, current.entry, current.data_digest, plan.store.folder, by_series[name], plan.options.debug
        )
        for name, current in plan.series.items()
        if name in by_series
    ]
