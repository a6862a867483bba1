"""From options to jobs, which hold only what the store lacks."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tab_ncl.backbones.cache import FeatureCache, default_folder
from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.runs.parts import has_part
from tab_ncl.benchmark.runs.records import Store
from tab_ncl.benchmark.runs.selection import Selection, select
from tab_ncl.benchmark.runs.setup import Setup, setups
from tab_ncl.benchmark.runs.sharding import Part, balanced, parts_of
from tab_ncl.benchmark.suites.base import Entry, Extent, Suite
from tab_ncl.benchmark.suites.registry import find_suite
from tab_ncl.errors import TabNclError, require_tsb_ad

_COST_WITHOUT_A_BACKBONE = 0.05

Unit = tuple[Entry, Part]


@dataclass(frozen=True)
class Plan:
    options: Options
    suite: Suite
    selection: Selection
    store: Store
    jobs: list[Job]
    reused: int
    data_digests: dict[str, str]
    """Of this shard's series."""


def open_suite(options: Options) -> tuple[Suite, Store]:
    suite = find_suite(options.suite, options.train_size, options.reading, options.out)
    if options.reference_metrics and not suite.has_reference_metrics:
        raise TabNclError(f"--reference-metrics is TSB-AD's get_metrics, which is not the protocol of {suite.name}.")
    if options.reference_metrics:
        require_tsb_ad("--reference-metrics")
    store = Store(options.out or Path("results") / suite.name)
    store.require_own(suite.name)
    return suite, store


def make_plan(options: Options) -> Plan:
    suite, store = open_suite(options)
    chosen, selection = setups(options), select(suite, options)
    store.require_origin([setup.label for setup in chosen], "")
    budget = int(options.cache_gb * 1e9)
    folder = options.cache_dir or default_folder()
    cache = None if options.no_cache else FeatureCache(folder, budget, refreshes=options.force)
    work, costs = units({entry: suite.extent(entry) for entry in selection.entries}, chosen)
    index, count = options.shard
    share = balanced(costs, count)[index]
    digests = {entry.name: suite.digest(entry) for entry in dict(share)}
    jobs, reused = [], set()
    for entry, part in share:
        by_backbone = defaultdict(list)
        for setup in work[entry, part]:
            for task in setup.tasks(suite, entry, digests[entry.name], selection.suite_size):
                if not options.force and store.finished(task.record, restore=not options.dry_run):
                    reused.add(task.record.key)
                elif options.force or part.out_of == 1 or not has_part(store.folder, task.record, part):
                    by_backbone[setup.spec.backbone, setup.perturbation].append(task)
        for (_, perturbation), tasks in by_backbone.items():
            jobs.append(Job(suite, entry, tasks, cache, options.reference_metrics, part, options.debug, perturbation))
    return Plan(options, suite, selection, store, jobs, len(reused), digests)


def units(extents: dict[Entry, Extent], chosen: list[Setup]) -> tuple[dict[Unit, list[Setup]], dict[Unit, float]]:
    """What one shard takes whole, a series or a part of one: its detectors, and its rough cost."""
    work: dict[Unit, list[Setup]] = defaultdict(list)
    for entry, extent in extents.items():
        for setup in chosen:
            for part in parts_of(extent) if setup.splits else [Part()]:
                work[entry, part].append(setup)
    costs = {}
    for (entry, part), members in work.items():
        passes = len({setup.spec.backbone for setup in members} - {None}) + _COST_WITHOUT_A_BACKBONE
        costs[entry, part] = passes * extents[entry].rows * len(part.channels(extents[entry].channels))
    return work, costs
