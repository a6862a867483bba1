"""Rows and records of version 0.1, as the present version would have them.

Those had one digest, `configuration`, in place of a key with named fields, and they named weights by a commit.
"""

import json
from collections.abc import Mapping
from typing import Any

from tab_ncl.backbones.spec import digest_of_revision
from tab_ncl.benchmark.results.key import IMPORTED, Row, as_cell, code_of, code_parts, family_columns
from tab_ncl.catalog.registry import installed_spec
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError
from tab_ncl.files import digest
from tab_ncl.settings import ONLY_LOCATE_WEIGHTS, resolve

OLD_COLUMNS = [
    "detector",
    "configuration",
    "changed_settings",
    "revision",
    "precision",
    "method",
    "backbone",
    "adapter",
    "rivals",
    "origin",
    "address",
    "source_digest",
    "code",
]
"""All that `migrated` reads. The earliest rows lack some of them."""
ONLY_OLD_COLUMNS = ["revision", "source_digest"]


def migrated(row: Row) -> dict[str, Any]:
    """Return the columns that an earlier row lacks, or has in another form."""
    old = {name: row.get(name) or "" for name in OLD_COLUMNS}
    given = json.loads(old["changed_settings"] or "{}")
    perturbation = {name: value for name, value in given.items() if name.startswith("--")}
    settings = {name: value for name, value in given.items() if name not in perturbation}
    method = old["method"] or old["detector"].partition("[")[0]
    new = {
        "method": method,
        "changed_settings": as_cell(settings),
        "perturbation": as_cell(perturbation),
        "weights": digest_of_revision(old["revision"]),
        "settings_digest": f"unknown-{old['configuration']}",
        "code": old["code"] or f"detector {method}: unknown {old['configuration']}",
    }
    if old["origin"] == IMPORTED:
        return new | {"settings_digest": "", "code": ""}
    if old["address"]:
        return new | _of_own_detector(old, method, settings)
    spec = installed_spec(method)
    if spec is None:
        return new
    new |= {name: old[name] or value for name, value in family_columns(spec).items()}
    return new | _if_defaults_are_todays(old, spec, settings, perturbation)


def _of_own_detector(old: Row, method: str, settings: Mapping[str, Any]) -> dict[str, str]:
    keyed = {name: value for name, value in settings.items() if name not in ONLY_LOCATE_WEIGHTS}
    code = old["code"] or f"scoring: 1; detector {method}: 1 code {old['source_digest']}"
    return {"settings_digest": digest(keyed), "code": code}


def _if_defaults_are_todays(
    old: Row, spec: DetectorSpec, settings: Mapping[str, Any], perturbation: Mapping[str, Any]
) -> dict[str, str]:
    """Return the key's settings and code, if they can be known.

    The old digest covers the defaults of its day. If today's give the same digest, the settings are known.
    """
    try:
        keyed = spec.keyed(resolve(spec.name, spec.settings, settings))
    except TabNclError:
        return {}
    code = old["code"] or code_of(spec)
    if old["configuration"] != _old_configuration(old, spec.name, {**keyed, **perturbation}, code):
        return {}
    return {"settings_digest": digest(keyed), "code": code}


def _old_configuration(old: Row, name: str, settings: Mapping[str, Any], code: str) -> str:
    """Return the digest as version 0.1 computed it."""
    # A part is named as in `backbone Chronos`, and its version is a number that a plugin's stamp may follow.
    by_kind = {part.split()[0]: version for part, version in code_parts(code).items()}
    numbers = []
    plugin_stamps = []
    for version in (by_kind.get("scoring"), by_kind.get("adapter") or by_kind.get("detector"), by_kind.get("backbone")):
        number, _, stamp = (version or "").partition(" ")
        numbers.append(int(number) if number.isdigit() else None)
        if stamp:
            plugin_stamps.append(stamp)
    return digest([name, settings, [old["revision"] or None, old["precision"] or None], numbers, *plugin_stamps])
