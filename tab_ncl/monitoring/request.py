"""Everything that `detect` can be told, checked before any work is done."""

import re
from dataclasses import dataclass, field, fields
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

from tab_ncl.detectors.calibration import rate_per_row
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.files import require_writable
from tab_ncl.reading.options import ReadOptions
from tab_ncl.settings import checked, flag_of, setting

STANDARD_INPUT = "-"
_IMAGE_FORMATS = ("png", "svg", "pdf")
_OUTPUTS = ("out", "events", "plot", "save")
_INPUTS = ("data", "train", "load", "ignore")
DEFAULT_DETECTOR = "Ensemble-Alarms"


def _share(min_change: Any) -> float:
    """Read `--min-change`. A plain number of 1 or more is refused, since it could mean a share or a percentage."""
    parts = re.fullmatch(r"(?P<number>\d*\.?\d+) ?(?P<percent>%?)", str(min_change))
    if parts and parts["percent"]:
        return float(parts["number"]) / 100
    if parts and float(parts["number"]) < 1:
        return float(parts["number"])
    raise TabNclError(f"--min-change takes a share of the expected value, such as 20% or 0.2, not {min_change}.")


@dataclass(kw_only=True)
class DetectRequest:
    """The arguments of `tab_ncl.detect`. Each field is the flag of that name, and None means that it was not given."""

    data: Any
    train: Any = None
    train_size: float | None = None
    detector: Any = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    device: str | None = None
    precision: str | None = None
    false_alarms: float | str | None = None
    threshold: float | None = setting(3.0, unset=True)
    resample: str | None = None
    holidays: Any = None
    relearn: bool | None = None
    only: str | None = setting(None, choices=("rise", "drop"))
    min_change: float | None = setting(None, convert=_share)
    min_size: float | None = setting(1.0, low=0, unset=True)
    ignore: Any = None
    until: Any = None
    debug: bool = False
    load: Path | None = None
    save: Path | None = None
    out: Path | None = None
    events: Path | None = None
    plot: Path | None = None
    read_options: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(cls, **given: Any) -> "DetectRequest":
        """Return a request from the user's keywords, which include the options for reading."""
        read_options = ReadOptions.taken_from(given)
        known = [each.name for each in fields(cls)]
        unknown = [name for name in given if name not in known]
        if unknown:
            raise TabNclError(f"detect has no option {unknown[0]!r}. {suggest(unknown[0], known)}")
        return cls(read_options=read_options, **checked(cls, given))

    def __post_init__(self) -> None:
        for name in (*_OUTPUTS, *_INPUTS):
            value = getattr(self, name)
            if isinstance(value, str | PathLike):
                setattr(self, name, Path(value))
        fixed_by_the_file = ("seed", "precision") if self.load else ()
        for group in (("load", "train", "train_size", *fixed_by_the_file), ("false_alarms", "threshold")):
            clashing = self._given(*group)
            if len(clashing) > 1:
                raise TabNclError(f"{' and '.join(map(_flag, clashing))} cannot be given together.")
        if self.false_alarms is not None:
            rate_per_row(self.false_alarms, step_seconds=1e-6)  # only its form can be checked before the step is known
        if self.plot and self.plot.suffix[1:].lower() not in _IMAGE_FORMATS:
            raise TabNclError(f"--plot must end in one of {', '.join(_IMAGE_FORMATS)}.")
        self._check_paths()

    def _given(self, *names: str) -> dict[str, Any]:
        """Return the values of those of the fields that were given."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _check_paths(self) -> None:
        """Refuse an output that would overwrite an input or another output, or that cannot be written."""
        paths = {name: path for name, path in self._given(*_OUTPUTS, *_INPUTS).items() if isinstance(path, Path)}
        named_paths = list(paths.items())
        holidays = self.holidays if isinstance(self.holidays, list | tuple) else [self.holidays]
        for each in holidays:
            if isinstance(each, str | Path) and Path(each).is_file():
                named_paths.append(("holidays", Path(each)))
        for (first, path), (second, other) in combinations(named_paths, 2):
            same = path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other))
            if first in _OUTPUTS and same and (first, second) != ("save", "load"):
                raise TabNclError(f"{_flag(first)} would overwrite {other}, which is {_flag(second)}.")
        for name, path in paths.items():
            if name in _OUTPUTS:
                require_writable(path)


def _flag(name: str) -> str:
    return "FILE" if name == "data" else flag_of(name)
