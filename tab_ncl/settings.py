"""Named settings: their defaults, their limits, and what to say when a value is wrong."""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from tab_ncl.errors import TabNclError, suggest


@dataclass(frozen=True)
class Setting:
    """Something that a user can change with `--set`.

    Attributes:
        default: Its type is the setting's. If it is None, the setting takes text.
        help: A phrase that `tab-ncl list NAME` shows.
        choices: For text: the values that are allowed, if not all are.
        low: For a number: the least that is allowed.
        high: For a number: the most that is allowed.
        step: For a whole number: it must be a multiple of this.
        implicit: Whether tab-ncl added it to someone else's detector. It then yields to a declared setting of the same
            name.
        neutral: Whether its default does what the detector did before it had this setting, so that stored results still
            hold.
        convert: Checks a value of some other type, and gives the form that is kept.
    """

    default: Any
    help: str = ""
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    step: int = 1
    implicit: bool = False
    neutral: bool = False
    convert: Callable[[Any], Any] | None = None

    def check(self, name: str, value: Any) -> Any:
        """Return a user's `value` in this setting's type, or the default for None. `name` is for the errors."""
        if value is None:
            return self.default
        if self.convert:
            return self.convert(value)
        if self.choices:
            for choice in self.choices:
                if choice.lower() == str(value).lower():
                    return choice
            raise TabNclError(f"{name} cannot be {value!r}. {suggest(value, self.choices)}")
        if isinstance(self.default, bool):
            if str(value).lower() not in ("true", "false"):
                raise TabNclError(f"{name} must be true or false, not {value!r}.")
            return str(value).lower() == "true"
        if isinstance(self.default, Real):
            return self._check_number(name, value)
        if isinstance(self.default, str | None):
            if self.default and isinstance(value, list | tuple):
                raise TabNclError(f"{name} takes one value, not {value}. To try several, list them under one detector.")
            return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        return value

    def _check_number(self, name: str, value: Any) -> float:
        """Return the value as a number that this setting allows, or raise an error that names the nearest one."""
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise TabNclError(f"{name} must be a number of finite size, such as {self.default}, not {value!r}.")
        nearest = min(max(number, self.low), self.high)
        if isinstance(self.default, Integral):
            nearest = round(nearest / self.step) * self.step
        if nearest != number:
            raise TabNclError(f"{name} cannot be {value}; the nearest valid value is {nearest}.")
        return nearest


def setting(default: Any, help: str = "", choices: tuple[str, ...] = (), unset: bool = False, **limits: Any) -> Any:
    """Return a dataclass field that users may set. The arguments are those of `Setting`.

    If `unset`, the field starts as None, and `default` only gives its type.
    """
    return field(default=None if unset else default, metadata={"setting": Setting(default, help, choices, **limits)})


def settings_of(parameters: type) -> dict[str, Setting]:
    """Return the `Setting` of each field of a dataclass that `setting` made, by the field's name."""
    return {each.name: each.metadata["setting"] for each in fields(parameters) if each.metadata}


def checked(options: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that are `given` for the dataclass `options`, without any that are None.

    Those of fields that `setting` made are checked, and an error names the flag.
    """
    known = settings_of(options)
    values = {}
    for name, value in given.items():
        if value is None:
            continue
        if name in known:
            value = known[name].check(flag_of(name), value)
        values[name] = value
    return values


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def resolve(owner: str, known: Mapping[str, Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a value for every `known` setting of the detector `owner`: the `given` one, checked, or the default."""
    for name in given:
        if name not in known:
            raise TabNclError(f"{owner} has no setting {name!r}. {suggest(name, known)}")
    return {name: setting.check(name, given.get(name)) for name, setting in known.items()}


def parse_assignments(assignments: list[str]) -> dict[str, str]:
    """Return the values of texts such as `k=8`, by their names."""
    values = {}
    for text in assignments:
        name, equals, value = text.partition("=")
        if not equals:
            raise TabNclError(f"--set takes KEY=VALUE, such as k=8, not {text!r}.")
        values[name.strip().replace("-", "_")] = value.strip()
    return values


ONLY_LOCATE_WEIGHTS = ("revision", "checkout", "trust_remote_code")
"""Settings that say how to reach a backbone, and so are no part of a detector's name."""


def label_of(name: str, changed: Mapping[str, Any]) -> str:
    """Return a detector's name with its `changed` settings, such as `TTM[horizon=8]`."""
    shown = [f"{key}={value}" for key, value in changed.items() if key not in ONLY_LOCATE_WEIGHTS]
    return f"{name}[{','.join(shown)}]" if shown else name


def parse_label(label: str) -> tuple[str, dict[str, str]]:
    """Return the name and the settings in a label such as `TTM[horizon=8]`."""
    parts = re.fullmatch(r"(.+?)\[([\w-]+=.*)\]", label)
    if not parts:
        return label, {}
    return parts[1], parse_assignments(re.split(r",(?=[\w-]+=)", parts[2]))


SEED = Setting(0, low=0, high=2**32 - 1)
PRECISION = Setting("auto", choices=("auto", "float32", "bfloat16"))
