"""A method's typed state as named arrays, and back.

A state is a dataclass of arrays, numbers, other such dataclasses, and lists and dictionaries of those.
A field may be optional.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

Arrays = dict[str, np.ndarray]


def flatten(value: Any, name: str) -> Arrays:
    """Return the arrays of `value`, each named by its path from `name`."""
    if value is None:
        return {}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, dict | list):
        return {name: np.asarray(value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {path: array for key, part in parts for path, array in flatten(part, f"{name}/{key}").items()}


def rebuild(kind: Any, arrays: Mapping[str, np.ndarray], name: str) -> Any:
    """Return the value of type `kind` that `flatten` stored under `name`."""
    if kind is Any:
        return None
    if isinstance(kind, UnionType):
        held = any(path == name or path.startswith(name + "/") for path in arrays)
        return rebuild(get_args(kind)[0], arrays, name) if held else None
    parts: dict[str, Arrays] = defaultdict(dict)
    for path, array in arrays.items():
        if path.startswith(name + "/"):
            parts[path[len(name) + 1 :].partition("/")[0]][path] = array
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(*(rebuild(hints[f.name], parts[f.name], f"{name}/{f.name}") for f in fields(kind)))
    if get_origin(kind) is list:
        return [rebuild(get_args(kind)[0], parts[str(index)], f"{name}/{index}") for index in range(len(parts))]
    if get_origin(kind) is dict and get_args(kind)[1] is not np.ndarray:
        return {key: rebuild(get_args(kind)[1], part, f"{name}/{key}") for key, part in parts.items()}
    if get_origin(kind) is dict:
        return {path[len(name) + 1 :]: array for part in parts.values() for path, array in part.items()}
    return arrays[name] if kind is np.ndarray else kind(arrays[name].item())
