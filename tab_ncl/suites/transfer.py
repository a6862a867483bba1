"""Bringing one large file over a connection that may stall or drop."""

import time
from pathlib import Path
from urllib.parse import urlparse

import gdown
import requests

from tab_ncl.errors import TabNclError, describe

TIMEOUT_SECONDS, PAUSES = 60.0, (1.0, 2.0, 4.0, 8.0)


def download(url: str, path: Path) -> None:
    """`path` appears only when it is complete. What has arrived is kept for the next attempt, and the next call."""
    for pause in (*PAUSES, None):
        try:
            if urlparse(url).hostname == "drive.google.com":
                gdown.download(url, str(path), resume=True, use_cookies=False, timeout=TIMEOUT_SECONDS)
            else:
                _resume(url, path)
            return
        except (requests.RequestException, gdown.exceptions.DownloadError) as error:
            status = getattr(getattr(error, "response", None), "status_code", 500)
            if pause is None or (400 <= status < 500 and status not in (408, 429)):
                raise TabNclError(
                    f"Downloading {url} stopped ({describe(error)}); run this again to resume."
                ) from error
            time.sleep(pause)


def _resume(url: str, path: Path) -> None:
    partial = path.with_suffix(".partial")
    start = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if start and response.status_code == requests.codes.requested_range_not_satisfiable:
            partial.unlink()
            return _resume(url, path)
        response.raise_for_status()
        # A server that ignores the range sends the whole file again.
        with partial.open("ab" if response.status_code == requests.codes.partial_content else "wb") as file:
            file.writelines(response.iter_content(2**16))
    partial.replace(path)
