"""Results go to stdout; progress, notes and errors go to stderr."""

import math
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from typing import Any

from rich.console import Console
from rich.table import Table

from tab_ncl.errors import TabNclError

_UNWRAPPED = 10_000  # a width at which no table's row is wrapped, for output to a file or a pipe
INTERRUPTED = 130  # the shell's exit code for Ctrl-C


def console(stderr: bool = False) -> Console:
    """Return a console without markup, so that a name such as `Chronos+NCL[k=8]` is printed as it is."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def note(message: object) -> None:
    print(message, file=sys.stderr)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    out = console()
    if not out.is_terminal:
        out.width = _UNWRAPPED
    for column in table.columns:
        column.overflow = "fold"
    out.print(table)


def show_frame(frame: Any) -> None:
    show_table(list(map(str, frame.columns)), frame.itertuples(index=False))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.4f}"
    return "-" if str(value) == "<NA>" else str(value)


@contextmanager
def _terminating_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM, which schedulers send, as Ctrl-C, so that a run writes the table of what it has finished."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def exit_code(command: Callable[[], int | None], debug: bool | None = None) -> int:
    """Run a command, print any error, and return the exit code.

    An error that we raised is printed as one line, below the frames of any code that is not ours. With `debug`, errors
    are raised as they are.
    """
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no reason to stop
    with warnings.catch_warnings(), _terminating_as_interrupt():
        warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
        try:
            return command() or 0
        except (TabNclError, OSError) as error:
            if debug:
                raise
            note("\n".join([*getattr(error, "__notes__", ()), f"Error: {error}"]))
            return 2
        except Exception:  # Python would exit with 1, which says that there was an event or a failed result
            if debug:
                raise
            note(traceback.format_exc().rstrip())
            return 2
        except KeyboardInterrupt:
            note("Interrupted.")
            return INTERRUPTED
