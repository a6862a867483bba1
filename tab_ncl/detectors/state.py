"""A method's typed state as named arrays, and back.

A state is a dataclass of arrays, numbers, other such dataclasses, and lists and dictionaries of those.
A field may be optional. An array is stored under the path of its field, so renaming a field needs `stored_as`.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import Field, fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

Arrays = dict[str, np.ndarray]


def stored_as(name: str) -> dict[str, str]:
    """Return the metadata for a field that saved files hold under another name than its own."""
    return {"stored_as": name}


def _stored_name(field: Field) -> str:
    return field.metadata.get("stored_as", field.name)


def flatten(value: Any, name: str) -> Arrays:
    """Return the arrays of `value`, each named by its path from `name`."""
    if value is None:
        return {}
    if is_dataclass(value):
        value = {_stored_name(field): getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, dict | list):
        return {name: np.asarray(value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    arrays: Arrays = {}
    for key, part in parts:
        arrays |= flatten(part, f"{name}/{key}")
    return arrays


def rebuild(kind: Any, arrays: Mapping[str, np.ndarray], name: str) -> Any:
    """Return the value of type `kind` that `flatten` stored under `name`."""
    if kind is Any:
        return None
    prefix = name + "/"
    inside = {path: array for path, array in arrays.items() if path.startswith(prefix)}
    if isinstance(kind, UnionType):  # an optional field, of which nothing is stored if it was None
        if name not in arrays and not inside:
            return None
        return rebuild(get_args(kind)[0], arrays, name)

    by_key: dict[str, Arrays] = defaultdict(dict)
    for path, array in inside.items():
        key, _, _ = path.removeprefix(prefix).partition("/")
        by_key[key][path] = array

    def part(part_kind: Any, key: str) -> Any:
        return rebuild(part_kind, by_key[key], prefix + key)

    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(*(part(hints[each.name], _stored_name(each)) for each in fields(kind)))
    if get_origin(kind) is list:
        (item_kind,) = get_args(kind)
        return [part(item_kind, str(index)) for index in range(len(by_key))]
    if get_origin(kind) is dict:
        _, item_kind = get_args(kind)
        if item_kind is np.ndarray:  # such keys may themselves hold slashes
            return {path.removeprefix(prefix): array for path, array in inside.items()}
        return {key: part(item_kind, key) for key in by_key}
    if kind is np.ndarray:
        return arrays[name]
    return kind(arrays[name].item())
