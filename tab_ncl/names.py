"""One rule for when two spellings name the same thing."""

import re
from collections.abc import Iterable


def identifier_of(name: str) -> str:
    """Return the name with each run of punctuation and space as one underscore: `Chronos+NCL` gives `Chronos_NCL`."""
    return re.sub(r"[\W_]+", "_", name).strip("_")


def normalised_name(name: str) -> str:
    """Return the form in which names are compared, which ignores case and the kind of punctuation."""
    return identifier_of(name).lower()


def matching(name: str, known: Iterable[str]) -> list[str]:
    """Return the name alone if it is `known`, and otherwise the known ones that differ only in case and punctuation."""
    known = list(known)
    if name in known:
        return [name]
    return [each for each in known if normalised_name(each) == normalised_name(name)]
