"""From a name to a suite."""

from functools import cache
from pathlib import Path

from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.suites.base import Suite
from tab_ncl.benchmark.suites.demo import Demo
from tab_ncl.benchmark.suites.folder import PREFIX, Folder
from tab_ncl.discovery import registered_objects
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.reading.options import ReadOptions

DEFAULT_SUITE = Demo.name
DEFAULT_TUNING_SUITE = "tsb-ad-u-tuning"


@cache
def registered_suites() -> dict[str, Suite]:
    """Return every installed suite, by name."""
    return registered_objects("suite", Suite)


def suite_of_rows(name: str) -> Suite | None:
    """Return the suite that result rows name, or None if it was a folder of someone's own files."""
    if name in registered_suites():
        return registered_suites()[name]
    if name.startswith(PREFIX):
        return None
    raise TabNclError(
        f"These results are of the suite {name!r}, which is not installed, so their protocol is not known. "
        f"Install the package that adds it. {suggest(name, registered_suites())}"
    )


def protocol_of(name: str) -> Protocol:
    """Return the protocol of the suite that result rows name."""
    return (suite_of_rows(name) or Folder).protocol


def find_suite(
    name: str, train_size: float | None = None, reading: ReadOptions | None = None, out: Path | None = None
) -> Suite:
    """Return a registered suite, or a folder of labelled files as a suite.

    Args:
        name: A name that `tab-ncl list` shows, in any case, or the path of a folder.
        train_size: For a folder: the training rows of each file, or their share.
        reading: For a folder: how its files are read.
        out: For a folder: the run's own folder, in which nothing is a series.
    """
    by_lowercase = {known.lower(): suite for known, suite in registered_suites().items()}
    if name.lower() in by_lowercase:
        if train_size is not None:
            raise TabNclError(f"{name} has its own split; --train-size is for a folder of your own files.")
        if reading not in (None, ReadOptions()):
            raise TabNclError(f"{name} has its own layout; the column options are for a folder of your own files.")
        return by_lowercase[name.lower()]
    if Path(name).expanduser().is_dir():
        return Folder(Path(name).expanduser(), train_size, reading, out)
    raise TabNclError(f"{name!r} is neither a suite nor a folder. {suggest(name, registered_suites())}")
