"""From the detectors that were asked for to their labels, keys and tasks."""

from dataclasses import replace
from typing import Any

from tab_ncl.benchmark.results.key import ResultKey, as_cell, family_columns
from tab_ncl.benchmark.results.records import Record
from tab_ncl.benchmark.runs.job import Task
from tab_ncl.benchmark.runs.machine import software
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.suites.base import Entry
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors import Detector
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.settings import label_of, resolve


class Setup:
    """What all the tasks of one detector share, under one perturbation.

    Attributes:
        spec: The detector.
        settings: The value of each of its settings.
        changed: The settings that differ from the defaults.
        perturbation: How each series is made harder first.
        label: The detector's name in tables, with any changed settings.
        seeds: The seeds that it runs with. A detector that is not random has one.
        splits: Whether a long series can be scored in parts, each of some channels.
        key: The key of its results, without the seed and the series.
        params: The keywords that `create` takes to make it in a worker.
        columns: What its rows say about it, beyond the key.
    """

    def __init__(self, detector: Detector, options: Options, perturbation: Perturbation) -> None:
        spec = detector.spec
        method = detector.method_
        self.spec = spec
        self.settings = detector.settings
        self.perturbation = perturbation
        self.changed = spec.changed(self.settings)
        self.label = label_of(spec.name, {**spec.variant, **self.changed, **perturbation.changed})
        self.seeds = range(options.seeds if spec.random else 1)
        self.splits = method.averages_channels
        made_with = method.provenance()
        weights = made_with.get("weights", "")
        precision = made_with.get("precision", "")
        self.key = ResultKey.of_detector(spec, self.settings, weights, precision, as_cell(perturbation.changed))
        self.params = detector.get_params() | {"device": options.device}
        if method.encoder:  # so that every worker uses the weights and the precision that the key names
            self.params |= {"revision": method.encoder.weights.revision, "precision": precision}
        self.columns = family_columns(spec) | {
            "changed_settings": as_cell(self.changed),
            "checkpoint": self.settings.get("checkpoint") or "",
            "software": software(),
        }
        if "device" in made_with:
            self.columns["device"] = made_with["device"]

    def row(self) -> dict[str, Any]:
        """Return what its rows will say about the detector."""
        return self.columns | vars(self.key) | {"detector": self.label}

    def tasks(self, suite_name: str, entry: Entry, data_columns: dict[str, Any]) -> list[Task]:
        """Return a task for each seed on one series. `data_columns` is what the rows say about that series."""
        tasks = []
        for seed in self.seeds:
            key = replace(self.key, seed=seed)
            columns = self.columns | data_columns
            record = Record(key, suite_name, entry.dataset, entry.name, self.label, self.settings, columns)
            tasks.append(Task(self.spec, self.params | {"seed": seed}, record))
        return tasks


def setups(options: Options) -> list[Setup]:
    """Return a setup for each chosen detector under each perturbation. A detector that was named twice gets one."""
    specs = [find_detector(choice.name) for choice in options.detectors]
    known = {name: None for spec in specs for name in spec.settings}
    for name in options.settings:
        if name not in known:
            raise TabNclError(f"No chosen detector has a setting {name!r}. {suggest(name, known)}")
    # A cluster's devices are resolved by its workers, and this machine's say nothing about them.
    device = "cpu" if options.ray else options.device
    precision = "float32" if options.ray_gpus and options.precision == "auto" else options.precision
    # We add some settings to others' detectors. If any detector declares one of that name, `--set` means that one.
    declared = {name for spec in specs for name, each in spec.settings.items() if not each.implicit}
    by_label: dict[str, Setup] = {}
    for choice, spec in zip(options.detectors, specs, strict=True):
        takes = [name for name, each in spec.settings.items() if not (each.implicit and name in declared)]
        settings = {name: value for name, value in options.settings.items() if name in takes}
        settings |= choice.settings
        resolve(spec.name, spec.settings, settings)
        detector = create(spec, device=device, precision=precision, **settings)
        for perturbation in options.perturbations:
            setup = Setup(detector, options, perturbation)
            other = by_label.setdefault(setup.label, setup)
            if other.key != setup.key:
                names = [each.spec.address or each.spec.name for each in (other, setup)]
                raise TabNclError(
                    f"{names[0]} and {names[1]} differ, but would share the name {setup.label}. "
                    "Rename one, or run it into another folder."
                )
    return list(by_label.values())
