"""Which detectors a table, figure or submission shows, and under which names."""

from collections.abc import Iterable, Sequence

from tab_ncl.benchmark.results.results import Results
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.names import matching, normalised_name
from tab_ncl.settings import parse_label

UNTRAINED = {"epochs": "0"}
"""The setting of the control that `audit` adds beside a detector that learns."""


def labels_called(name: str, labels: Sequence[str]) -> list[str]:
    """Return the label that `name` spells, or else its versions, or else that detector with any settings."""
    exact = matching(name, labels)
    if exact:
        return exact
    for mark in "#[":
        found = [label for label in labels if normalised_name(label.partition(mark)[0]) == normalised_name(name)]
        if found:
            return found
    return []


def _is_untrained_control(label: str, others: Sequence[str]) -> bool:
    name, settings = parse_label(label)
    if not UNTRAINED.items() <= settings.items():
        return False
    return any(other != label and parse_label(other)[0] == name for other in others)


def one_label(name: str, labels: Iterable[str]) -> str:
    """Return the one label that `name` stands for. A detector's short name never means its untrained control."""
    labels = list(labels)
    found = labels_called(name, labels)
    found = [label for label in found if not _is_untrained_control(label, found)] or found
    if len(found) > 1:
        raise TabNclError(f"{name} was run with several settings or versions; choose from {', '.join(found)}.")
    if not found:
        raise TabNclError(f"These results have no detector {name!r}. {suggest(name, labels)}")
    return found[0]


def only_detectors(results: Results, names: Sequence[str]) -> Results:
    """Return those detectors' results, on the series that all of them were run on."""
    chosen = {one_label(name, results.detectors) for name in names}
    rows = results.rows[results.rows["detector"].isin(chosen)]
    is_shared = rows.groupby("series")["detector"].transform("nunique") == len(chosen)
    if not is_shared.any():
        raise TabNclError("These detectors share no series.")
    return results.only(rows[is_shared])


def display_names(wanted: Sequence[str], labels: Iterable[str]) -> dict[str, str]:
    """Return what to call each label. `wanted` holds texts such as `Chronos+NCL=Ours`."""
    names = {label: label for label in labels}
    for text in wanted:
        detector, _, name = text.rpartition("=")  # a label's settings have equals signs too
        if not detector or not name.strip():
            raise TabNclError(f"--name takes DETECTOR=NAME, such as Chronos+NCL=Ours, not {text!r}.")
        names[one_label(detector, names)] = name.strip()
    if len(set(names.values())) < len(names):
        raise TabNclError("--name gives two detectors the same name.")
    return names
