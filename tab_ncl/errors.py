"""The error that users are meant to read, and the words that go into it."""

import os
import sysconfig
import traceback
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path

_OURS = (str(Path(__file__).parent) + os.sep, "<frozen ")  # how the file names of frames that help no user begin
_LIBRARY_FRAMES = 3  # how many are shown if none is in the user's own files
TSB_AD_INSTALL = 'To add it, run: pip install --no-deps TSB-AD && pip install "tab-ncl[tsb-ad]"'


class TabNclError(ValueError):
    """A problem with the input or the set-up. The commands print it without a traceback."""


def require_tsb_ad(user: str) -> None:
    """Raise an error unless TSB-AD is installed. `user` names what needs it."""
    if not find_spec("TSB_AD"):
        raise TabNclError(f"{user} needs TSB-AD. {TSB_AD_INSTALL}")


def suggest(word: object, known: Iterable[str]) -> str:
    """Return a sentence that offers the `known` names nearest to a wrong `word`, or all of them if none is near."""
    by_lowercase = {name.lower(): name for name in known}
    near = get_close_matches(str(word).lower(), by_lowercase, n=3, cutoff=0.5)
    if near:
        return f"Did you mean {' or '.join(by_lowercase[name] for name in near)}?"
    return f"Choose from: {', '.join(by_lowercase.values())}." if by_lowercase else "There are none."


def users_frames(error: BaseException) -> str:
    """Return the lines of a traceback that are in someone else's code, or the empty string if there are none.

    The user's own files are shown if there are any, and otherwise the last few frames in installed packages.
    """
    while isinstance(error, TabNclError) and error.__cause__:
        error = error.__cause__
    frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_OURS)]
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib"))
    own = [each for each in frames if not each.filename.startswith(installed)]
    return "".join(traceback.format_list(own or frames[-_LIBRARY_FRAMES:])).rstrip()


def failure(message: str, cause: BaseException) -> TabNclError:
    """Return the error to raise for a crash in someone else's code. Its note has their frames, which commands print."""
    error = TabNclError(f"{message} {describe(cause)}")
    frames = users_frames(cause)
    if frames:
        error.add_note(frames)
    return error


def describe(error: BaseException) -> str:
    """Return an exception as one line. Any but our own starts with the name of its type."""
    message = " ".join(str(error).split())
    return message if isinstance(error, TabNclError) else f"{type(error).__name__}: {message}"


def listing(names: Sequence[str], most: int = 10) -> str:
    """Return the names as a phrase, with a count in place of any beyond the `most`."""
    shown = list(names[:most])
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"
