"""Saved detectors of earlier formats, as the present one would have them."""

import re
from typing import Any

import numpy as np

from tab_ncl.detectors.state import Arrays
from tab_ncl.detectors.storage import Snapshot

_BANK = ("length", "centre", "projection", "points", "ends", "spacing")
_OF_GAPS = ("usual_absence", "usual_blanks", "blank_so_far")
_UNRELATED = 2**30  # from this position on, a history of format 2 did not follow the training part
_MOVED_SINCE_FORMAT_2 = {
    r"^(terms/[^/]+)/channels/": r"\1/",
    r"^(terms/.+)/space/": r"\1/reference/",
}


def migrated(saved: Snapshot, stored_format: int, has_terms: bool) -> Snapshot:
    if stored_format == 1 and has_terms:
        saved = Snapshot(saved.description, _terms_from_format_1(saved.arrays))
    return _from_format_2(saved, has_terms) if stored_format <= 2 else saved


def _from_format_2(saved: Snapshot, has_terms: bool) -> Snapshot:
    """It wrapped each term's channels once more, counted time in steps, and kept one series in its notes."""
    arrays, watched = dict(saved.arrays), saved.description.get("notes", {}).get("habits")
    for old, new in _MOVED_SINCE_FORMAT_2.items() if has_terms else ():
        arrays = {re.sub(old, new, name): array for name, array in arrays.items()}
    step = watched["step"] if watched and watched["dated"] else None
    if (steps := arrays.pop("history/slots", None)) is not None and step:
        arrays["history/times"] = steps * step
    if arrays.get("history/position", _UNRELATED) < _UNRELATED:
        arrays["history/train_start"] = -arrays["history/position"]
    added: dict[str, Any] = {"circumstances": {"step": step}, "waiting": 0}
    added["reading"] = {"channels": saved.description["channels"] or []}
    if watched:
        state = {name: value for name, value in watched.items() if name not in (*_OF_GAPS, "time_column")}
        added["monitor"] = state | {"gaps": {name: watched[name] for name in _OF_GAPS}, "by_local_clock": False}
        added["reading"]["time_columns"] = [watched["time_column"]] * bool(watched["time_column"] and not step)
    return Snapshot(saved.description | added, arrays)


def _terms_from_format_1(old: Arrays) -> Arrays:
    """Format 1 kept every detector's arrays side by side, and no history."""
    state = {name: old[name] for name in ("mean", "deviation", "training_scores", "threshold")}
    if "lengths" not in old:
        return state | {re.sub(r"^ncl\.", "terms/error/weights/", name): old[name] for name in old if "." in name}
    state["fingerprint"], sample = old["fingerprint"], np.empty(0)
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
