"""A term's typed state as named arrays, and back.

A state is a dataclass of arrays, numbers, lists of those, dictionaries of arrays, and other such dataclasses.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

Arrays = dict[str, np.ndarray]


def flatten(value: Any, name: str) -> Arrays:
    """The arrays of `value`, each named by its path from `name`."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, dict | list):
        return {name: np.asarray(value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {path: array for key, part in parts for path, array in flatten(part, f"{name}/{key}").items()}


def rebuild(kind: Any, arrays: Mapping[str, np.ndarray], name: str) -> Any:
    """The value of type `kind` that `flatten` stored under `name`."""
    parts: dict[str, Arrays] = defaultdict(dict)
    for path, array in arrays.items():
        if path.startswith(name + "/"):
            parts[path[len(name) + 1 :].partition("/")[0]][path] = array
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(*(rebuild(hints[f.name], parts[f.name], f"{name}/{f.name}") for f in fields(kind)))
    if get_origin(kind) is list:
        return [rebuild(get_args(kind)[0], parts[str(index)], f"{name}/{index}") for index in range(len(parts))]
    if get_origin(kind) is dict:
        return {key: part[f"{name}/{key}"] for key, part in parts.items()}
    return arrays[name] if kind is np.ndarray else kind(arrays[name].item())
