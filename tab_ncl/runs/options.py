"""Everything that `tsb-run` can be told, from flags or a run file, checked."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from tab_ncl.backbones.cache import DEFAULT_GIGABYTES
from tab_ncl.detectors.settings import PRECISION, Setting
from tab_ncl.errors import TabNclError, describe, suggest

_PATHS = ("data", "file_list", "out", "cache_dir")
_ALIASES = {"detector": "detectors", "dataset": "datasets", "set": "settings"}
_LIMITS = {
    "suite": Setting("demo"),
    "series": Setting("*"),
    "device": Setting("auto"),
    "seeds": Setting(3, low=1, high=1000),
    "jobs": Setting(1, low=1, high=4096),
    "train_size": Setting(0.25, low=0),
    "precision": PRECISION,
    "cache_gb": Setting(DEFAULT_GIGABYTES, low=0),
    "ray_gpus": Setting(0.0, low=0, high=1),
    "no_cache": Setting(False),
    "reference_metrics": Setting(False),
    "dry_run": Setting(False),
}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Request:
    """A detector, with settings that apply to it alone."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Options:
    detectors: tuple[Request, ...]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Each applies to every detector that has it."""
    suite: str = "demo"
    data: Path | None = None
    datasets: tuple[str, ...] = ()
    series: str = "*"
    file_list: Path | None = None
    train_size: float | None = None
    out: Path | None = None
    seeds: int = 3
    jobs: int = field(default_factory=_cores)
    device: str = "auto"
    precision: str = "auto"
    cache_dir: Path | None = None
    cache_gb: float = DEFAULT_GIGABYTES
    no_cache: bool = False
    shard: tuple[int, int] = (0, 1)
    ray: str | None = None
    ray_gpus: float = 0.0
    reference_metrics: bool = False
    dry_run: bool = False


def build_options(flags: Mapping[str, Any], run_file: Path | None = None) -> Options:
    """Flags win over the run file."""
    from_file = _read_run_file(run_file) if run_file else {}
    given = from_file | {name: value for name, value in flags.items() if value is not None}
    given["settings"] = _mapping(from_file.get("settings", {}), "settings") | (flags.get("settings") or {})
    if not given.get("detectors"):
        raise TabNclError("Name a detector, as in --detector Chronos+NCL. `tab-ncl list` shows them all.")
    given["detectors"] = tuple(request for item in _items(given["detectors"]) for request in _requests(item))
    given["datasets"] = tuple(map(str, _items(given.get("datasets", []))))
    given |= {name: limits.check(name, given[name]) for name, limits in _LIMITS.items() if name in given}
    given |= {name: Path(str(given[name])).expanduser() for name in _PATHS if name in given}
    if "shard" in given:
        given["shard"] = _shard(given["shard"])
    return Options(**given)


def _read_run_file(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise TabNclError(f"The run file {path} cannot be read: {describe(error)}") from error
    known = [option.name for option in fields(Options)]
    options = {}
    for key, value in _mapping(content, f"The run file {path}").items():
        name = _ALIASES.get(key, key.replace("-", "_"))
        if name not in known:
            raise TabNclError(f"The run file {path} has an unknown key {key!r}. {suggest(key, known)}")
        if value is not None:
            options[name] = value
    return options


def _mapping(content: Any, what: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise TabNclError(f"{what} must hold `key: value` lines, not {content!r}.")
    return {str(key): value for key, value in content.items()}


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _requests(item: Any) -> list[Request]:
    """A name, or a mapping with `name` and settings. A list of values asks for each."""
    if not isinstance(item, dict):
        return [Request(str(item))]
    settings = _mapping(item, "A detector")
    if "name" not in settings:
        raise TabNclError(f"The detector {item!r} needs a `name`.")
    names = _items(settings.pop("name"))
    combinations = product(map(str, names), *map(_items, settings.values()))
    return [Request(name, dict(zip(settings, values, strict=True))) for name, *values in combinations]


def _shard(text: Any) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d+)/([1-9]\d*)", str(text))
    if not parts or int(parts[1]) > int(parts[2]):
        raise TabNclError(f"--shard takes I/N with I at most N, such as 1/4, not {text!r}.")
    # Counting from 0 and counting from 1 both cover every series, since N/N is 0/N.
    return int(parts[1]) % int(parts[2]), int(parts[2])
