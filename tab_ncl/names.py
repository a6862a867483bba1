"""One rule for when two spellings name the same thing."""

import re
from collections.abc import Iterable


def identifier_of(name: str) -> str:
    """With every run of punctuation and space as one underscore."""
    return re.sub(r"[\W_]+", "_", name).strip("_")


def plain(name: str) -> str:
    return identifier_of(name).lower()


def matching(name: str, known: Iterable[str]) -> list[str]:
    """The name itself if it is known, and otherwise those that differ from it only in case and punctuation."""
    known = list(known)
    return [name] if name in known else [each for each in known if plain(each) == plain(name)]
