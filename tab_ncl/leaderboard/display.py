"""Which detectors a table, figure or submission shows, and under which names."""

from collections.abc import Iterable, Sequence

import pandas as pd

from tab_ncl.errors import TabNclError, suggest
from tab_ncl.leaderboard.results import find_labels, separate_configurations
from tab_ncl.names import matching


def one_label(name: str, labels: Iterable[str]) -> str:
    """The label that `name` spells, or else the only one that is that detector with some settings."""
    labels = list(labels)
    found = matching(name, labels) or find_labels(name, labels)
    if len(found) > 1:
        raise TabNclError(f"{name} fits several detectors; choose from {', '.join(found)}.")
    if not found:
        raise TabNclError(f"These results have no detector {name!r}. {suggest(name, labels)}")
    return found[0]


def only_detectors(results: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Those detectors' rows, on the series that all of them were run on."""
    labels = separate_configurations(results)["detector"]
    chosen = {one_label(name, labels.unique()) for name in names}
    labels = labels[labels.isin(chosen)]
    shared = labels.groupby(results["series"]).transform("nunique") == len(chosen)
    if not shared.any():
        raise TabNclError("These detectors share no series.")
    return results.loc[shared.index[shared]]


def display_names(wanted: Sequence[str], labels: Iterable[str]) -> dict[str, str]:
    """What to call each label. `wanted` holds texts such as `Chronos+NCL=Ours`."""
    names = {label: label for label in labels}
    for text in wanted:
        detector, _, name = text.rpartition("=")  # a label's settings have equals signs too
        if not detector or not name.strip():
            raise TabNclError(f"--name takes DETECTOR=NAME, such as Chronos+NCL=Ours, not {text!r}.")
        names[one_label(detector, names)] = name.strip()
    if len(set(names.values())) < len(names):
        raise TabNclError("--name gives two detectors the same name.")
    return names
