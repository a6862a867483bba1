"""What made a result row, and so which rows may stand together.

A row's `code` names the version of each part of the code behind it. With its weights and precision, that is its make.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from tab_ncl.backbones.spec import digest_of_revision
from tab_ncl.catalog.registry import named_specs
from tab_ncl.detectors.spec import SCORING_VERSION, DetectorSpec
from tab_ncl.errors import TabNclError
from tab_ncl.settings import ONLY_LOCATE_WEIGHTS, resolve
from tab_ncl.sources import digest_of_address

IMPORTED = "imported"
RIVAL_SEPARATOR = ";"
WINDOW_SETTINGS = ("checkpoint", "context", "horizon", "target", "channels")
"""Those that a backbone's detectors share, and that move scores as much as any adapter does."""
MAKE = ["code", "revision", "precision"]
Row = Mapping[str, Any]


def describing_fields(spec: DetectorSpec) -> dict[str, str]:
    """What a row says about its detector, so that nothing has to be read out of its label."""
    return {
        "method": spec.name,
        "backbone": spec.backbone.name if spec.backbone else "",
        "adapter": spec.adapter,
        "rivals": RIVAL_SEPARATOR.join(spec.rivals),
        "code": "; ".join(f"{part}: {version}" for part, version in spec.code.items()),
    }


def completed(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of earlier releases lack some of those fields. Their digest shows whether the installed code made them."""
    old = rows[(rows["code"] == "") & (rows["origin"] != IMPORTED)]
    specs = named_specs() if len(old) else {}
    for _, alike in old.groupby(["detector", "configuration"]):
        row = alike.iloc[0]
        name = row["method"] or row["detector"].partition("[")[0]
        spec = None if row["address"] else specs.get(name)
        fields = describing_fields(spec) if spec else {"method": name}
        if not (spec and _has_configuration(row, spec)):
            fields["code"] = f"detector {name}: unknown {row['configuration']}"
        for field in (field for field in fields if not row[field]):
            rows.loc[alike.index, field] = fields[field]
    digests = {revision: digest_of_revision(revision) for revision in rows["revision"].unique()}
    return rows.assign(revision=rows["revision"].map(digests))


def _has_configuration(row: Row, spec: DetectorSpec) -> bool:
    try:
        settings = resolve(spec.name, spec.settings, own_settings(row))
    except TabNclError:
        return False
    return row["configuration"] == spec.configuration(settings, row["revision"] or None, row["precision"] or None)


def changed_settings(row: Row) -> dict[str, Any]:
    changed = json.loads(row["changed_settings"] or "{}")
    return {name: value for name, value in changed.items() if name not in ONLY_LOCATE_WEIGHTS}


def perturbation_of(row: Row) -> dict[str, float]:
    """How its series was made harder, by flag. It is empty for an official row."""
    return {name: value for name, value in changed_settings(row).items() if name.startswith("--")}


def own_settings(row: Row) -> dict[str, Any]:
    return {name: x for name, x in json.loads(row["changed_settings"] or "{}").items() if not name.startswith("--")}


def unofficial(results: pd.DataFrame) -> list[str]:
    """The detectors whose series were made harder."""
    return [
        row["detector"]
        for row in separate_makes(results).drop_duplicates("detector").to_dict("records")
        if perturbation_of(row)
    ]


def _parts(code: str) -> dict[str, str]:
    return dict(re.findall("([^;]+?): ([^;]+)(?:; |$)", code))


def conflicts(first: Row, second: Row) -> list[str]:
    """What two rows should share and do not: a part's version or, on one checkpoint, its commit or precision."""
    ours, theirs = _parts(first["code"]), _parts(second["code"])
    found = [part for part in ours if theirs.get(part, ours[part]) != ours[part]]
    if first["backbone"] and all(first[name] == second[name] for name in ("backbone", "checkpoint")):
        found += [name for name in ("revision", "precision") if first[name] != second[name]]
    return found


def separate_makes(results: pd.DataFrame) -> pd.DataFrame:
    """Rows that share a name but not their code, weights or precision get a name each."""
    make = results.groupby(["detector", *MAKE])["configuration"].transform("min")
    mixed = make.groupby(results["detector"]).transform("nunique") > 1
    return results.assign(detector=results["detector"].mask(mixed, results["detector"] + "#" + make.str[:6]))


def outdated(results: pd.DataFrame) -> dict[str, str]:
    """For each detector whose rows the installed code and the pinned weights would not give: why not."""
    specs, rows = named_specs(), separate_makes(results).drop_duplicates("detector")
    reasons = {row["detector"]: _why_outdated(row, specs) for row in rows.to_dict("records")}
    return {label: reason for label, reason in reasons.items() if reason}


def _why_outdated(row: Row, specs: Mapping[str, DetectorSpec]) -> str:
    if row["origin"] == IMPORTED:
        return ""
    if row["address"]:
        try:
            edited = digest_of_address(row["address"]) != row["source_digest"]
        except (OSError, ImportError, SyntaxError):
            return f"its source, {row['address']}, cannot be read"
        rescored = _parts(row["code"]).get("scoring", str(SCORING_VERSION)) != str(SCORING_VERSION)
        return "its source has changed" if edited else "the scoring has changed" * rescored
    if (spec := specs.get(row["method"])) is None:
        return "it is not installed"
    then = _parts(row["code"])
    if moved := [
        f"{x} was {then.get(x, 'unknown')} and is {now}" for x, now in spec.code.items() if then.get(x) != now
    ]:
        return ", ".join(moved)
    try:
        settings = resolve(spec.name, spec.settings, own_settings(row))
    except TabNclError as error:
        return str(error).rstrip(".")
    if spec.backbone and (row["checkpoint"] or None) != settings["checkpoint"]:
        return f"its checkpoint was {row['checkpoint']} and is {settings['checkpoint']}"
    pin = spec.backbone.pin_of(settings["checkpoint"]) if spec.backbone else None
    if pin and pin.digest != row["revision"] and not settings["revision"]:
        return f"its weights were {row['revision']} and are {pin.digest}"
    return ""


def superseded(results: pd.DataFrame) -> dict[str, str]:
    """Those of `outdated` that stand beside rows of another version of their code or weights, and so get no rank.

    A table of one version throughout is as good as it was, whatever is installed now.
    """
    rows, versions = separate_makes(results).drop_duplicates("detector").to_dict("records"), defaultdict(set)
    parts = {row["detector"]: _parts(row["code"]) | {f"weights {row['checkpoint']}": row["revision"]} for row in rows}
    for part, version in (item for own in parts.values() for item in own.items()):
        versions[part].add(version)
    mixed = {part for part, found in versions.items() if len(found) > 1} - {"weights "}
    return {label: why for label, why in (outdated(results) if mixed else {}).items() if mixed & parts[label].keys()}


def conditions(rows: list[Row]) -> list[str]:
    """For each detector's row: how it was run, in whatever respects some other one here was run differently."""
    specs, notes = named_specs(), []
    windows = [
        {name: changed_settings(row).get(name) for name in WINDOW_SETTINGS if name in spec.settings}
        if row["backbone"] and (spec := specs.get(row["method"]))
        else {name: x for name, x in changed_settings(row).items() if name in WINDOW_SETTINGS and row["backbone"]}
        for row in rows
    ]
    for row, own in zip(rows, windows, strict=True):
        unlike = [name for name in own if any(other.get(name, own[name]) != own[name] for other in windows)]
        words = [f"default {name}" if own[name] is None else f"{name}={own[name]}" for name in unlike]
        made = _parts(row["code"]) | {"revision": row["revision"][:8], "precision": row["precision"]}
        words += [f"{name} {made[name]}" for name in sorted({x for other in rows for x in conflicts(row, other)})]
        notes.append(", ".join([*words, *(f"{flag} {x}" for flag, x in perturbation_of(row).items())]))
    return notes
