"""Everything that `tsb-run` can be told, from flags or a run file, checked."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any

from loky import cpu_count

from tab_ncl.backbones.cache import DEFAULT_GIGABYTES
from tab_ncl.benchmark.runs.run_file import read_run_file
from tab_ncl.benchmark.suites.base import Suite
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.benchmark.suites.registry import DEFAULT_SUITE, find_suite
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.reading.options import ReadOptions
from tab_ncl.settings import PRECISION, checked, parse_label, setting, settings_of

_PATHS = ("data", "file_list", "out", "cache_dir")
_LISTS = ("datasets", "series", "metrics")
_ALIASES = {"detector": "detectors", "dataset": "datasets", "metric": "metrics", "set": "settings"}
_READ_OPTIONS = [option.name for option in fields(ReadOptions)]
_PERTURBATION_SETTINGS = settings_of(Perturbation)
MAX_CONFIGURATIONS = 1000  # a larger grid is more likely a mistake than a plan


@dataclass(frozen=True)
class DetectorChoice:
    """A detector that the user asked for.

    Attributes:
        name: Anything that `create` takes: a name, an address, a class or a spec.
        settings: The settings that apply to this detector alone.
    """

    name: Any
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags of `tsb-run`, which `tsb-run --help` explains."""

    detectors: tuple[DetectorChoice, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Each applies to every detector that has it."""
    suite: str = setting(DEFAULT_SUITE)
    data: Path | None = None
    datasets: tuple[str, ...] = ()
    series: tuple[str, ...] = ("*",)
    metrics: tuple[str, ...] = ()
    file_list: Path | None = None
    train_size: float | None = setting(0.25, low=0, unset=True)
    out: Path | None = None
    seeds: int = setting(3, low=1, high=1000)
    jobs: int | None = setting(1, low=1, high=4096, unset=True)
    device: str = setting("auto")
    precision: str = setting("auto", choices=PRECISION.choices)
    cache_dir: Path | None = None
    cache_gb: float = setting(DEFAULT_GIGABYTES, low=0)
    no_cache: bool = setting(False)
    shard: tuple[int, int] = (0, 1)
    ray: str | None = None
    ray_gpus: float = setting(0.0, low=0, high=1)
    reference_metrics: bool = setting(False)
    dry_run: bool = setting(False)
    force: bool = setting(False)
    debug: bool = setting(False)
    time_limit: float | None = setting(60.0, "in minutes", low=0, unset=True)
    timeout: float | None = setting(60.0, "in minutes, for each job", low=0.001, unset=True)
    perturbations: tuple[Perturbation, ...] = (Perturbation(),)
    """Every detector is run under each."""
    read_options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def workers(self) -> int:
        """The most worker processes. By default, the cores that this process may use, within any container's limit."""
        return self.jobs or cpu_count()

    def open_suite(self) -> Suite:
        """Return the suite that these options name. A folder is split and read as they say."""
        return find_suite(self.suite, self.train_size, self.read_options, self.out)


def build_options(flags: Mapping[str, Any], run_file: Path | None = None, needs_detectors: bool = True) -> Options:
    """Return the checked options of a run.

    Args:
        flags: Options from the command line or from a call. They win over the run file.
        run_file: A YAML file of options.
        needs_detectors: Whether to refuse options that name neither a detector nor a metric.
    """
    given = _merged(flags, run_file)
    given["read_options"] = ReadOptions.taken_from(given)
    given["perturbations"] = _take_perturbations(given)

    items = _items(given.get("detectors", []))
    if needs_detectors and not items and not given.get("metrics"):
        raise TabNclError("Name a detector, as in --detector Chronos+NCL. `tab-ncl list` shows them all.")
    _require_few_configurations(items, len(given["perturbations"]))
    given["detectors"] = tuple(choice for item in items for choice in _choices(item))

    for name in _LISTS:
        if name in given:
            given[name] = tuple(str(item) for item in _items(given[name]))
    for name in _PATHS:
        if name in given:
            given[name] = Path(str(given[name])).expanduser()
    if "shard" in given:
        given["shard"] = _shard(given["shard"])

    options = Options(**checked(Options, given))
    _require_possible_on_ray(options)
    return options


def _merged(flags: Mapping[str, Any], run_file: Path | None) -> dict[str, Any]:
    """Return the run file's options with the flags laid over them. Detector settings are merged one by one."""
    from_file = {}
    if run_file:
        from_file = _named(read_run_file(run_file), f"The run file {run_file}")
    from_flags = _named(dict(flags), "The call")
    given = from_file | from_flags
    file_settings = _mapping(from_file.get("settings", {}), "settings")
    flag_settings = _mapping(from_flags.get("settings", {}), "settings")
    given["settings"] = file_settings | flag_settings
    if from_flags.get("cache_dir") and not from_flags.get("no_cache"):
        given["no_cache"] = False  # naming a cache overrules a run file that turns it off
    return given


def _take_perturbations(given: dict[str, Any]) -> tuple[Perturbation, ...]:
    """Remove the perturbations' options from `given`, and return every combination of their values."""
    axes = []
    for name, declared in _PERTURBATION_SETTINGS.items():
        values = _items(given.pop(name, None))
        axes.append([declared.check(name, value) for value in values])
    return tuple(Perturbation(*values) for values in product(*axes))


def _require_few_configurations(items: list[Any], perturbations: int) -> None:
    grid_sizes = [math.prod(len(_items(values)) for values in _grid(item).values()) for item in items]
    count = perturbations * sum(grid_sizes)
    if count > MAX_CONFIGURATIONS:
        raise TabNclError(
            f"The grid asks for {count:,} configurations, past the limit of {MAX_CONFIGURATIONS:,} in a run."
        )


def _require_possible_on_ray(options: Options) -> None:
    if not options.ray:
        return
    ray_device = "cuda" if options.ray_gpus else "cpu"
    if options.device != "auto" and not options.device.startswith(ray_device):
        raise TabNclError(
            "On Ray, a job runs on CUDA if --ray-gpus gives it a share of a GPU, and otherwise on the CPU."
        )
    if options.timeout:
        raise TabNclError("--timeout stops a worker on this machine, so it cannot be given with --ray.")


def _named(content: Any, what: str) -> dict[str, Any]:
    """Return the options in `content` that have a value, under their names in `Options`. `what` starts any error."""
    known = [
        *(option.name for option in fields(Options) if option.name not in ("read_options", "perturbations")),
        *_READ_OPTIONS,
        *_PERTURBATION_SETTINGS,
    ]
    options = {}
    for key, value in _mapping(content, what).items():
        name = _ALIASES.get(key, key.replace("-", "_"))
        if name not in known:
            raise TabNclError(f"{what} has an unknown key {key!r}. {suggest(key, known)}")
        if value is not None:
            options[name] = value
    return options


def _mapping(content: Any, what: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise TabNclError(f"{what} must hold `key: value` lines, not {content!r}.")
    return {str(key): value for key, value in content.items()}


def _items(value: Any) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    return list(value) if isinstance(value, list | tuple) else [value]


def _grid(item: Any) -> dict[str, Any]:
    """Return one item of `detectors` as a mapping, with its `name` and its settings. Any value may be a list."""
    grid = _mapping(item, "A detector") if isinstance(item, dict) else {"name": item}
    if "name" not in grid:
        raise TabNclError(f"The detector {item!r} needs a `name`.")
    return grid


def _choices(item: Any) -> list[DetectorChoice]:
    """Return the detectors that one item of `detectors` asks for.

    The item is a name, a label such as `TTM[horizon=8]`, or a mapping with `name` and settings. Lists in a mapping ask
    for every combination of their values.
    """
    if isinstance(item, str):
        return [DetectorChoice(*parse_label(item))]
    settings = _grid(item)
    names = []
    for name in _items(settings.pop("name")):
        # YAML may read a name as a number or a list. As text, it gets the usual error for an unknown detector.
        is_plain_data = isinstance(name, int | float | list | dict | None)
        names.append(str(name) if is_plain_data else name)
    combinations = product(names, *map(_items, settings.values()))
    return [DetectorChoice(name, dict(zip(settings, values, strict=True))) for name, *values in combinations]


def _shard(text: Any) -> tuple[int, int]:
    """Return this shard's index, from 0, and the number of shards, given text such as `1/4`."""
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", str(text))
    if not match or int(match[1]) > int(match[2]):
        raise TabNclError(f"--shard takes I/N with I at most N, such as 1/4, not {text!r}.")
    shards = int(match[2])
    # Counting from 0 and counting from 1 both cover every series, since N/N is 0/N.
    return int(match[1]) % shards, shards
