"""Where downloaded suites live."""

import os
from pathlib import Path

from platformdirs import user_data_path

from tab_ncl.errors import TabNclError


def download_folder(family: str) -> Path:
    """Return the folder that `fetch` fills for a benchmark, `tab` or `tsb-ad`."""
    return Path(os.environ.get("TAB_NCL_DATA") or user_data_path("tab-ncl")) / family


def locate(data: Path | None, family: str, landmark: str, suite: str) -> Path:
    """Return the path of a file or folder that a suite's data must have, or raise an error that says how to get it.

    Args:
        data: The folder that the user gave, or None for the one that `fetch` fills.
        family: The benchmark, `tab` or `tsb-ad`.
        landmark: The name of the file or folder.
        suite: The suite's name, for the error.
    """
    path = (data or download_folder(family)) / landmark
    if path.exists():
        return path
    if data:
        raise TabNclError(f"{data} has no {landmark}; --data is the folder that holds it.")
    raise TabNclError(f"The data of {suite} is not here. Run `tab-ncl fetch {suite}`, or give --data.")
