"""From the detectors that were asked for to their labels, keys and tasks."""

import json
import shlex
from dataclasses import asdict
from glob import escape

from tab_ncl.benchmark.results.provenance import describing_fields
from tab_ncl.benchmark.runs.job import Task
from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.runs.records import Record, software
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors import Detector
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.files import digest
from tab_ncl.settings import flag_of, label_of, resolve


class Setup:
    """What all the tasks of one detector share."""

    def __init__(self, detector: Detector, options: Options, perturbation: Perturbation) -> None:
        self.spec, self.settings, self.options = detector.spec, detector.settings, options
        self.perturbation, self.changed = perturbation, self.spec.changed(self.settings) | perturbation.changed
        self.label = label_of(self.spec.name, self.changed)
        self.provenance, self.splits = detector.method_.provenance(), detector.method_.averages_channels
        self.params = detector.get_params() | {"device": options.device}
        revision = self.provenance["revision"] = self.provenance.pop("weights", None)
        if encoder := detector.method_.encoder:
            # Pinned, so that every worker uses the weights and precision that the key names.
            self.params |= {"revision": encoder.weights.revision, "precision": encoder.source.precision}
            pin = encoder.spec.pin_of(self.settings["checkpoint"])
            if pin and pin.digest == revision:
                revision = (*pin.aliases, pin.commit)[0]
        self.configuration = self.spec.configuration(
            self.settings | perturbation.changed, revision, self.provenance.get("precision")
        )

    def tasks(self, suite: Suite, entry: Entry, data_digest: str, suite_size: int) -> list[Task]:
        metrics_by = "TSB-AD" if self.options.reference_metrics else "tab-ncl"
        provenance = self.provenance | {
            "configuration": self.configuration,
            "changed_settings": json.dumps(self.changed) if self.changed else "",
            "checkpoint": self.settings.get("checkpoint"),
            "data_digest": data_digest,
            "suite_size": suite_size,
            "metrics_by": metrics_by,
            "software": software(),
            "address": self.spec.address,
            "source_digest": self.spec.source_digest,
            **describing_fields(self.spec),
        }
        tasks = []
        for seed in range(self.options.seeds if self.spec.random else 1):
            key = digest([suite.name, entry.name, entry.dataset, data_digest, self.configuration, seed, metrics_by])
            record = Record(key, suite.name, entry.dataset, entry.name, self.label, seed, self.settings, provenance)
            tasks.append(Task(self.spec, self.params | {"seed": seed}, record, self._command(entry, seed)))
        return tasks

    def _command(self, entry: Entry, seed: int) -> str:
        options, reading = self.options, asdict(self.options.reading)
        header, channels = reading.pop("header"), reading.pop("channels")
        words = ["tsb-run", "--detector", self.spec.address or self.spec.name, "--suite", options.suite]
        for flag, value in [
            ("--series", escape(entry.name)),
            ("--data", options.data),
            ("--file-list", options.file_list),
            ("--train-size", options.train_size),
            ("--out", options.out),
            ("--seeds", seed + 1),
            *(("--set", f"{name}={value}") for name, value in self.spec.changed(self.settings).items()),
            *self.perturbation.changed.items(),
            *((f"--{name}", self.provenance.get(name)) for name in ("device", "precision")),
            *((flag_of(name), value) for name, value in reading.items()),
            *(("--channels", name) for name in channels),
        ]:
            words += [flag, str(value)] * (value is not None)
        words += ["--header" if header else "--no-header"] * (header is not None)
        return shlex.join(words + ["--reference-metrics"] * options.reference_metrics)


def setups(options: Options) -> list[Setup]:
    """One for each label: the name, with any settings that differ from the defaults."""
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
        for setup in (Setup(detector, options, each) for each in options.perturbations):
            if (other := by_label.setdefault(setup.label, setup)).spec.source_digest != spec.source_digest:
                raise TabNclError(
                    f"{other.spec.address} and {spec.address} would share the name {spec.name}; rename one."
                )
    return list(by_label.values())
