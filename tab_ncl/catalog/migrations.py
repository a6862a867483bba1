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

_BANK = ("length", "centre", "projection", "points", "ends", "spacing")
_OF_GAPS = ("usual_absence", "usual_blanks", "blank_so_far")
_UNRELATED = 2**30  # from this position on, a history of format 2 did not follow the training part
_VERSIONS_IN_FORMAT_3 = {"DLinear": 2}  # any other of ours was 1, or has changed since
_OF_CALIBRATION = {
    "training_scores": "training_scores",
    "held_out_scores": "held_out_scores",
    "threshold": "default_threshold",
}


def migrated(saved: Snapshot, stored_format: int, spec: DetectorSpec) -> Snapshot:
    if stored_format == 1 and (spec.backbone or "lengths" in saved.arrays) and not spec.address:
        saved = Snapshot(saved.description, _terms_from_format_1(saved.arrays))
    if stored_format <= 2:
        saved = _from_format_2(saved)
    if stored_format <= 3:
        saved = _from_format_3(saved, spec)
    if stored_format <= 4:
        saved = _from_format_4(saved)
    return saved


def _from_format_4(saved: Snapshot) -> Snapshot:
    """Convert a file of format 4.

    It named weights by a commit. If no pin knows that commit, their digest is not known.
    """
    revision = saved.description["revision"] or ""
    weights = digest_of_revision(revision)
    added = {"weights": weights if weights.startswith(DIGEST_PREFIX) else None}
    if revision.startswith("local-"):
        added["revision"] = None
    return Snapshot(saved.description | added, saved.arrays)


def _from_format_3(saved: Snapshot, spec: DetectorSpec) -> Snapshot:
    """Convert a file of format 3.

    It had no version, held the latest rows but seldom the training rows, and kept two settings apart.
    """
    old = saved.arrays
    description = dict(saved.description)
    calendar = description.pop("circumstances")
    settings = description["settings"]
    if "relearn" in spec.settings:
        days = np.array(calendar.get("holidays", ()), "datetime64[D]")
        settings |= {"relearn": calendar.get("relearns", False), "holidays": list(map(str, days))}
    if spec.backbone and "reconstruction" in spec.settings:
        settings.setdefault("reconstruction", False)  # one that was saved without this setting only forecast
    known = spec.settings.get("without")
    if known and known.choices and settings["without"] not in known.choices:
        del settings["without"]  # a term that is gone
    unchanged = spec.plugin or spec.address or spec.version == _VERSIONS_IN_FORMAT_3.get(spec.name, 1)
    description["code"] = spec.code if unchanged else None

    standardiser = Standardiser(old["mean"], old["deviation"])
    history = Rows(
        old.get("history/values", np.empty((0, len(old["mean"])))),
        replace(standardiser, deviation=old.get("history/unit", old["deviation"])),
        int(old["history/train_start"]) if "history/train_start" in old else None,
        int(old.get("history/position", 0)),
        times=old.get("history/times"),
        step=calendar["step"],
        blank=old.get("history/blank"),
    )
    training = replace(history.cut(0, 0), train_start=None)
    length = len(old["training_scores"])
    if history.train_start == 0:
        training = history.cut(0, length)
    elif "train" in old and not spec.address:
        training = Rows(old["train"], standardiser, 0)
    elif "fingerprint" in old and history.channels == 1 and not history.step:  # that of one channel is that channel
        training = Rows(old["fingerprint"].view(np.float64)[:, None], standardiser, 0)
    arrays = {"state/" + name.removeprefix("terms/"): x for name, x in old.items() if not name.startswith("history/")}
    arrays = {name: x for name, x in arrays.items() if name[6:] not in (*_OF_CALIBRATION, "fingerprint")}
    arrays |= {new: old[name] for name, new in _OF_CALIBRATION.items() if name in old}
    arrays |= {"fingerprint": old["fingerprint"]} if "fingerprint" in old and not len(training) else {}
    arrays |= flatten(replace(training, standardiser=standardiser), "training") | flatten(history, "history")
    if "monitor" in description:
        description["monitor"] = _monitor_from_format_3(description["monitor"])
    if description.get("ids"):
        description["series"] = series_name(description["ids"].values())
    return Snapshot(description, arrays)


def _monitor_from_format_3(old: dict[str, Any]) -> dict[str, Any]:
    """Convert a monitor's state of format 3.

    It counted a gap of two rows as usual in any series, which is now left to the step.
    """
    gaps = old["gaps"]
    so_far = gaps["blank_so_far"] or [0] * len(gaps["usual_blanks"])
    absences = {"usual": gaps["usual_absence"] * (gaps["usual_absence"] > 2), "recent": gaps.get("recent_absences", [])}
    blanks = [{"usual": x * (x > 2), "so_far": n} for x, n in zip(gaps["usual_blanks"], so_far, strict=True)]
    counters = {
        key: {"usual": x, "last": last, "steps_since": so_far[int(key)]} for key, (x, last) in old["counters"].items()
    }
    kept = {name: x for name, x in old.items() if name not in ("gaps", "training_rows", "seasons", "by_local_clock")}
    return kept | {"absences": absences, "blanks": blanks, "counters": counters}


def _from_format_2(saved: Snapshot) -> Snapshot:
    """Convert a file of format 2.

    It wrapped each term's channels once more, counted time in steps, and kept one series in its notes.
    """
    arrays = dict(saved.arrays)
    watched = saved.description.get("notes", {}).get("habits")
    arrays = {re.sub(r"^(terms/[^/]+)/channels/", r"\1/", name): array for name, array in arrays.items()}
    step = watched["step"] if watched and watched["dated"] else None
    steps = arrays.pop("history/slots", None)
    if steps is not None and step:
        arrays["history/times"] = steps * step
    if arrays.get("history/position", _UNRELATED) < _UNRELATED:
        arrays["history/train_start"] = -arrays["history/position"]
    added: dict[str, Any] = {"circumstances": {"step": step}, "waiting": 0}
    added["reading"] = {"channels": saved.description["channels"] or []}
    if watched:
        state = {name: value for name, value in watched.items() if name not in (*_OF_GAPS, "time_column")}
        added["monitor"] = state | {"gaps": {name: watched[name] for name in _OF_GAPS}}
        added["reading"]["time_columns"] = [watched["time_column"]] if watched["time_column"] and not step else []
    return Snapshot(saved.description | added, arrays)


def _terms_from_format_1(old: Arrays) -> Arrays:
    """Convert the arrays of format 1. Format 1 kept every detector's arrays side by side, and no history."""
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
