"""Which detectors a table, figure or submission shows, and under which names."""

from collections.abc import Iterable, Sequence

import pandas as pd

from tab_ncl.benchmark.results.provenance import separate_makes
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.names import matching, plain


def labels_called(name: str, labels: Sequence[str]) -> list[str]:
    """The label that `name` spells, or else its versions, or else that detector with any settings."""
    stems = ([label for label in labels if plain(label.partition(mark)[0]) == plain(name)] for mark in "#[")
    return matching(name, labels) or next(filter(None, stems), [])


def one_label(name: str, labels: Iterable[str]) -> str:
    found = labels_called(name, labels := list(labels))
    if len(found) > 1:
        raise TabNclError(f"{name} was run with several settings or versions; choose from {', '.join(found)}.")
    if not found:
        raise TabNclError(f"These results have no detector {name!r}. {suggest(name, labels)}")
    return found[0]


def only_detectors(results: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Those detectors' rows, on the series that all of them were run on."""
    labels = separate_makes(results)["detector"]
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
