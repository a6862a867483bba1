"""Saved detectors of earlier formats, as the present one would have them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from tab_ncl.backbones.pins import DIGEST_PREFIX
from tab_ncl.backbones.spec import digest_of_revision
from tab_ncl.detectors.rows import Rows, Standardiser
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.state import Arrays, flatten
from tab_ncl.detectors.storage import Snapshot
from tab_ncl.reading.table import series_name

_BANK = ("length", "centre", "projection", "points", "ends", "spacing")  # the arrays of a memory bank in format 1
_OF_GAPS = ("usual_absence", "usual_blanks", "blank_so_far")  # what a monitor of format 2 knew about gaps
_ALWAYS_USUAL_GAP = 2  # rows; format 3 counted so short a gap as usual in any series
_UNRELATED = 2**30  # from this position on, a history of format 2 did not follow the training part
_VERSIONS_IN_FORMAT_3 = {"DLinear": 2}  # any other of ours was 1, or has changed since
_OF_CALIBRATION = {  # from the names in format 3 to today's
    "training_scores": "training_scores",
    "held_out_scores": "held_out_scores",
    "threshold": "default_threshold",
}


def migrated(saved: Snapshot, stored_format: int, spec: DetectorSpec) -> Snapshot:
    """Return a saved detector in today's format. Each step converts one format into the next."""
    is_memory = "lengths" in saved.arrays
    if stored_format == 1 and (spec.backbone or is_memory) and not spec.address:
        saved = Snapshot(saved.description, _terms_from_format_1(saved.arrays))
    if stored_format <= 2:
        saved = _from_format_2(saved)
    if stored_format <= 3:
        saved = Snapshot(_description_from_format_3(saved.description, spec), _arrays_from_format_3(saved, spec))
    if stored_format <= 4:
        saved = _from_format_4(saved)
    # Format 6 only added fields to `detect`'s schedules, and their defaults are right for format 5.
    return saved


def _from_format_4(saved: Snapshot) -> Snapshot:
    """Name the weights by their digest. Format 4 had a commit, whose digest is known only if a pin names it."""
    revision = saved.description["revision"] or ""
    weights = digest_of_revision(revision)
    added = {"weights": weights if weights.startswith(DIGEST_PREFIX) else None}
    if revision.startswith("local-"):
        added["revision"] = None
    return Snapshot(saved.description | added, saved.arrays)


def _description_from_format_3(old: dict[str, Any], spec: DetectorSpec) -> dict[str, Any]:
    """Add the version of the code, and make settings of the two options that format 3 kept as `circumstances`."""
    description = dict(old)
    circumstances = description.pop("circumstances")
    settings = description["settings"]
    if "relearn" in spec.settings:
        days = np.array(circumstances.get("holidays", ()), "datetime64[D]")
        settings["relearn"] = circumstances.get("relearns", False)
        settings["holidays"] = [str(day) for day in days]
    if spec.backbone and "reconstruction" in spec.settings:
        settings.setdefault("reconstruction", False)  # one that was saved without this setting only forecast
    without = spec.settings.get("without")
    if without and without.choices and settings["without"] not in without.choices:
        del settings["without"]  # a term that is gone

    is_unchanged = spec.plugin or spec.address or spec.version == _VERSIONS_IN_FORMAT_3.get(spec.name, 1)
    description["code"] = spec.code if is_unchanged else None  # None has it fitted anew
    if "monitor" in description:
        description["monitor"] = _monitor_from_format_3(description["monitor"])
    if description.get("ids"):
        description["series"] = series_name(description["ids"].values())
    return description


def _arrays_from_format_3(saved: Snapshot, spec: DetectorSpec) -> Arrays:
    """Sort the arrays into the method's state, the calibration, the training rows and the latest rows."""
    old = saved.arrays
    standardiser = Standardiser(old["mean"], old["deviation"])
    history = Rows(
        old.get("history/values", np.empty((0, len(old["mean"])))),
        replace(standardiser, deviation=old.get("history/unit", old["deviation"])),
        int(old["history/train_start"]) if "history/train_start" in old else None,
        int(old.get("history/position", 0)),
        times=old.get("history/times"),
        step=saved.description["circumstances"]["step"],
        blank=old.get("history/blank"),
    )
    training = replace(_training_rows_in_format_3(old, history, spec), standardiser=standardiser)

    arrays = flatten(training, "training") | flatten(history, "history")
    for name, array in old.items():
        if name in _OF_CALIBRATION:
            arrays[_OF_CALIBRATION[name]] = array
        elif name == "fingerprint":
            if not len(training):
                arrays[name] = array
        elif not name.startswith("history/"):
            arrays["state/" + name.removeprefix("terms/")] = array
    return arrays


def _training_rows_in_format_3(old: Arrays, history: Rows, spec: DetectorSpec) -> Rows:
    """Return the training rows, which format 3 held only by the way. There are no rows if it lacks them."""
    if history.train_start == 0:
        return history.cut(0, len(old["training_scores"]))
    if "train" in old and not spec.address:
        return Rows(old["train"], history.standardiser, 0)
    if "fingerprint" in old and history.channels == 1 and not history.step:  # that of one channel is that channel
        return Rows(old["fingerprint"].view(np.float64)[:, None], history.standardiser, 0)
    return replace(history.cut(0, 0), train_start=None)


def _monitor_from_format_3(old: dict[str, Any]) -> dict[str, Any]:
    """Split what `detect` knew about gaps into absent rows, each channel's blank cells, and the counters."""

    def usual(gap: float) -> float:
        return gap if gap > _ALWAYS_USUAL_GAP else 0

    gaps = old["gaps"]
    blank_so_far = gaps["blank_so_far"] or [0] * len(gaps["usual_blanks"])
    dropped = ("gaps", "training_rows", "seasons", "by_local_clock")
    monitor = {name: value for name, value in old.items() if name not in dropped}
    monitor["absences"] = {"usual": usual(gaps["usual_absence"]), "recent": gaps.get("recent_absences", [])}
    monitor["blanks"] = [
        {"usual": usual(gap), "so_far": so_far} for gap, so_far in zip(gaps["usual_blanks"], blank_so_far, strict=True)
    ]
    monitor["counters"] = {
        channel: {"usual": usual_rise, "last": last, "steps_since": blank_so_far[int(channel)]}
        for channel, (usual_rise, last) in old["counters"].items()
    }
    return monitor


def _from_format_2(saved: Snapshot) -> Snapshot:
    """Convert a file of format 2 into one of format 3.

    Format 2 wrapped each term's channels once more, counted time in steps, and kept `detect`'s state in its notes.
    """
    arrays = {re.sub(r"^(terms/[^/]+)/channels/", r"\1/", name): array for name, array in saved.arrays.items()}
    monitor = saved.description.get("notes", {}).get("habits")
    step = monitor["step"] if monitor and monitor["dated"] else None
    steps = arrays.pop("history/slots", None)
    if steps is not None and step:
        arrays["history/times"] = steps * step
    if arrays.get("history/position", _UNRELATED) < _UNRELATED:
        arrays["history/train_start"] = -arrays["history/position"]

    added: dict[str, Any] = {"circumstances": {"step": step}, "waiting": 0}
    added["reading"] = {"channels": saved.description["channels"] or []}
    if monitor:
        added["monitor"] = {name: value for name, value in monitor.items() if name not in (*_OF_GAPS, "time_column")}
        added["monitor"]["gaps"] = {name: monitor[name] for name in _OF_GAPS}
        added["reading"]["time_columns"] = []
        if monitor["time_column"] and not step:
            added["reading"]["time_columns"] = [monitor["time_column"]]
    return Snapshot(saved.description | added, arrays)


def _terms_from_format_1(old: Arrays) -> Arrays:
    """Name the arrays of a backbone's or a memory detector as format 2 did. Format 1 had them side by side."""
    state = {name: old[name] for name in ("mean", "deviation", "training_scores", "threshold")}
    if "lengths" not in old:
        return state | {re.sub(r"^ncl\.", "terms/error/weights/", name): old[name] for name in old if "." in name}
    state["fingerprint"] = old["fingerprint"]
    sample = np.empty(0)
    if len(old["mean"]) == 1:  # the fingerprint of one channel is that channel
        train = old["fingerprint"].view(np.float64)
        sample = (train - old["mean"]) / (old["deviation"][0] or 1)
        state |= {"history/values": train[:, None], "history/position": np.array(0), "history/unit": old["deviation"]}
    for channel, keep_level in enumerate(old["keep_level"]):
        prefix = f"terms/windows/channels/{channel}"
        state |= {f"{prefix}/keep_level": np.array(keep_level), f"{prefix}/sample": sample}
        for index, length in enumerate(old["lengths"]):
            state[f"{prefix}/by_length/{index}/baseline"] = old[f"{channel}.{length}.usual"]
            state |= {f"{prefix}/by_length/{index}/bank/{name}": old[f"{channel}.{length}.{name}"] for name in _BANK}
    if "regression" in old:
        state |= {"terms/relations/matrix": old["regression"], "terms/relations/baseline": old["usual_misfit"]}
    return state
