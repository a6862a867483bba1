"""The error that users are meant to read, and the words that go into it."""

from collections.abc import Iterable
from difflib import get_close_matches


class TabNclError(ValueError):
    """A problem with the input or the set-up. The commands print it without a traceback."""


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or all of them when none is near."""
    by_lowercase = {name.lower(): name for name in known}
    near = get_close_matches(str(word).lower(), by_lowercase, n=3, cutoff=0.5)
    if near:
        return f"Did you mean {' or '.join(by_lowercase[name] for name in near)}?"
    return f"Choose from: {', '.join(by_lowercase.values())}." if by_lowercase else "There are none."


def describe(error: BaseException) -> str:
    """An exception on one line."""
    message = " ".join(str(error).split())
    return message if isinstance(error, TabNclError) else f"{type(error).__name__}: {message}"
