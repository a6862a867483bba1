"""The key of a result: all that its scores depend on. Resuming, staleness and pooling all go by it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.files import digest
from tab_ncl.settings import ONLY_LOCATE_WEIGHTS

IMPORTED = "imported"
"""The `origin` of a row whose scores were made elsewhere."""
RIVAL_SEPARATOR = ";"
WINDOW_SETTINGS = ("checkpoint", "context", "horizon", "target", "channels")
"""Those that a backbone's detectors share, and that move scores as much as any adapter does."""
Row = Mapping[str, Any]


@dataclass(frozen=True)
class ResultKey:
    """Two results with one key have the same scores. Each field is a column of the results file.

    The labels and the metrics are no part of it, because they are applied to stored scores.

    Attributes:
        method: The detector's name, without its settings.
        settings_digest: A digest of all its settings, defaults included.
        code: The version of each part of the code behind it.
        weights: A digest of its weights, or the version of the outside code that it runs.
        precision: The precision of a backbone's matrix products.
        perturbation: As JSON, by flag: how the series was made harder. It is empty for an official result.
        seed: The seed of a random detector, and otherwise 0.
        input_digest: A digest of the series' values and of its split. It is empty until the series has been read.
    """

    method: str
    settings_digest: str = ""
    code: str = ""
    weights: str = ""
    precision: str = ""
    perturbation: str = ""
    seed: int = 0
    input_digest: str = ""

    @classmethod
    def of_detector(
        cls, spec: DetectorSpec, settings: Mapping[str, Any], weights: str, precision: str, perturbation: str
    ) -> "ResultKey":
        """Return the key for seed 0, before any series is read. `settings` are all of the detector's."""
        keyed = spec.keyed(settings)
        if spec.own_code:  # its defaults are in its source, and rows can then be checked without running that
            keyed = spec.changed(keyed)
        return cls(spec.name, digest(keyed), code_of(spec), weights, precision, perturbation)

    @classmethod
    def of_row(cls, row: Row) -> "ResultKey":
        return cls(**{name: row[name] for name in KEY_COLUMNS})

    @property
    def configuration(self) -> str:
        """A digest of all but the seed and the series. Rows are pooled only if they share it."""
        return digest([getattr(self, name) for name in CONFIGURATION_COLUMNS])

    def changes_to(self, now: "ResultKey") -> list[str]:
        """Return a clause for each way in which the configuration `now` differs from this one."""
        before = code_parts(self.code)
        changes = [
            f"{part} was {before.get(part, 'unknown')} and is {version}"
            for part, version in code_parts(now.code).items()
            if before.get(part) != version
        ]
        if self.weights != now.weights:
            changes.append(f"its weights were {self.weights} and are {now.weights}")
        if self.settings_digest != now.settings_digest and not changes:
            changes.append("the defaults of its settings have changed")
        return changes


KEY_COLUMNS = [field.name for field in fields(ResultKey)]
CONFIGURATION_COLUMNS = [name for name in KEY_COLUMNS if name not in ("seed", "input_digest")]


def code_of(spec: DetectorSpec) -> str:
    """Return a key's `code`, such as `scoring: 1; detector Memory: 1`."""
    return "; ".join(f"{part}: {version}" for part, version in spec.code.items())


def code_parts(code: str) -> dict[str, str]:
    """Return the version of each part that a key's `code` names."""
    return dict(re.findall("([^;]+?): ([^;]+)(?:; |$)", code))


def family_columns(spec: DetectorSpec) -> dict[str, str]:
    """Return what a row says about its detector beside its key, so that nothing has to be read out of its name."""
    return {
        "backbone": spec.backbone.name if spec.backbone else "",
        "adapter": spec.adapter,
        "rivals": RIVAL_SEPARATOR.join(spec.rivals),
        "address": spec.address,
    }


def as_cell(content: Mapping[str, Any]) -> str:
    """Return a mapping as the JSON that a row holds. An empty one is an empty cell."""
    return json.dumps(content) if content else ""


def given_settings(row: Row) -> dict[str, Any]:
    """Return the settings that were given to a row's detector, as it would be created again."""
    return json.loads(row["changed_settings"] or "{}")


def changed_settings(row: Row) -> dict[str, Any]:
    """Return those of the given settings that can change scores."""
    return {name: value for name, value in given_settings(row).items() if name not in ONLY_LOCATE_WEIGHTS}


def perturbation_of(row: Row) -> dict[str, float]:
    return json.loads(row["perturbation"] or "{}")


def rivals_of(row: Row) -> list[str]:
    return [name for name in row["rivals"].split(RIVAL_SEPARATOR) if name]


def conflicts(first: Row, second: Row) -> list[str]:
    """Return what two detectors' rows should share and do not: a part's version, or one checkpoint's weights."""
    ours = code_parts(first["code"])
    theirs = code_parts(second["code"])
    found = [part for part in ours if theirs.get(part, ours[part]) != ours[part]]
    if first["backbone"] and all(first[name] == second[name] for name in ("backbone", "checkpoint")):
        found += [name for name in ("weights", "precision") if first[name] != second[name]]
    return found
