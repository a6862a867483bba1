"""The error that users are meant to read, and the words that go into it."""

import sysconfig
import traceback
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path

_OURS = (str(Path(__file__).parent / "_")[:-1], "<frozen ")
_LIBRARY_FRAMES = 3
TSB_AD_INSTALL = 'To add it, run: pip install --no-deps TSB-AD && pip install "tab-ncl[tsb-ad]"'


class TabNclError(ValueError):
    """A problem with the input or the set-up. The commands print it without a traceback."""


def require_tsb_ad(user: str) -> None:
    if not find_spec("TSB_AD"):
        raise TabNclError(f"{user} needs TSB-AD. {TSB_AD_INSTALL}")


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or all of them when none is near."""
    by_lowercase = {name.lower(): name for name in known}
    near = get_close_matches(str(word).lower(), by_lowercase, n=3, cutoff=0.5)
    if near:
        return f"Did you mean {' or '.join(by_lowercase[name] for name in near)}?"
    return f"Choose from: {', '.join(by_lowercase.values())}." if by_lowercase else "There are none."


def users_frames(error: BaseException) -> str:
    """Where in someone else's code an error arose, as a traceback shows it. Empty if that was all in tab-ncl's.

    The user's own files are shown if there are any, and otherwise the last few frames in installed packages.
    """
    while isinstance(error, TabNclError) and error.__cause__:
        error = error.__cause__
    frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_OURS)]
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib"))
    own = [each for each in frames if not each.filename.startswith(installed)]
    return "".join(traceback.format_list(own or frames[-_LIBRARY_FRAMES:])).rstrip()


def failure(message: str, cause: BaseException) -> TabNclError:
    """The error for a crash in someone else's code. Its note has their frames, which the commands print."""
    error = TabNclError(f"{message} {describe(cause)}")
    frames = users_frames(cause)
    if frames:
        error.add_note(frames)
    return error


def describe(error: BaseException) -> str:
    """An exception on one line."""
    message = " ".join(str(error).split())
    return message if isinstance(error, TabNclError) else f"{type(error).__name__}: {message}"


def listing(names: Sequence[str], most: int = 10) -> str:
    """Return the names as a phrase, with a count in place of any beyond the `most`."""
    shown = list(names[:most])
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
