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
    """What all the tasks of one detector share.

    Attributes:
        label: Its name, with any settings that differ from the defaults.
        key: That of its results, but for the seed and the series.
        splits: Whether a long series can be scored in parts, each of some channels.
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
        tasks = []
        for seed in self.seeds:
            key = replace(self.key, seed=seed)
            columns = self.columns | data_columns
            record = Record(key, suite_name, entry.dataset, entry.name, self.label, self.settings, columns)
            tasks.append(Task(self.spec, self.params | {"seed": seed}, record))
        return tasks


def setups(options: Options) -> list[Setup]:
    """Return one for each label."""
    specs = [find_detector(request.name) for request in options.detectors]
    known = {name: None for spec in specs for name in spec.settings}
    for name in options.settings:
        if name not in known:
            raise TabNclError(f"No chosen detector has a setting {name!r}. {suggest(name, known)}")
    # A cluster's devices are resolved by its workers, and this machine's say nothing about them.
    device = "cpu" if options.ray else options.device
    precision = "float32" if options.ray_gpus and options.precision == "auto" else options.precision
    declared = {name for spec in specs for name, each in spec.settings.items() if not each.implicit}
    by_label: dict[str, Setup] = {}
    for request, spec in zip(options.detectors, specs, strict=True):
        takes = [name for name, each in spec.settings.items() if not (each.implicit and name in declared)]
        settings = {name: value for name, value in options.settings.items() if name in takes}
        settings |= request.settings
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
