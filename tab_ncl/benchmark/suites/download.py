"""Downloading a suite's official archive, and taking from it only the files that our manifest knows."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo, is_zipfile
from zlib import error as DecompressionError

import gdown
import pandas as pd

from tab_ncl.benchmark.suites.base import Entry, Suite, manifest
from tab_ncl.benchmark.suites.registry import find_suite
from tab_ncl.benchmark.suites.storage import download_folder
from tab_ncl.benchmark.suites.tab import META, TAB_ALL
from tab_ncl.errors import TabNclError, describe, suggest
from tab_ncl.files import digest, file_digest

TIMEOUT_SECONDS = 60.0
RETRIES = 4


@dataclass(frozen=True)
class Archive:
    """A benchmark's official zip file.

    Attributes:
        url: Where its publishers keep it.
        family: The benchmark, which names the folder that it is unpacked into.
        subfolder: The folder within that one for the series' files.
        suites: The suites whose series it holds.
    """

    url: str
    family: str
    subfolder: str
    suites: tuple[str, ...]


_ARCHIVES = (
    Archive("https://drive.google.com/uc?id=1V5BAHWBKU8uih3hE1R7WdF6_crZlIbQT", "tab", "data", ("tab", "tab-all")),
    Archive("https://www.thedatum.org/datasets/TSB-AD-U.zip", "tsb-ad", "TSB-AD-U", ("tsb-ad-u", "tsb-ad-u-tuning")),
    Archive("https://www.thedatum.org/datasets/TSB-AD-M.zip", "tsb-ad", "TSB-AD-M", ("tsb-ad-m", "tsb-ad-m-tuning")),
)


@dataclass
class Fetched:
    """What `fetch` did.

    Attributes:
        folder: Where the series are now.
        wanted: How many series the suite has.
        stored: How many of them were stored.
        rejected: The reason for each file that was left out, by its name.
        differing: Files that were stored, but are not byte for byte those that the committed rows were made from.
        kept: The downloaded archive, which is kept only if something in it was rejected.
    """

    folder: Path
    wanted: int
    stored: int = 0
    rejected: dict[str, str] = field(default_factory=dict)
    differing: list[str] = field(default_factory=list)
    kept: Path | None = None


def _download(url: str, path: Path, restarts: bool = True) -> None:
    """Download a file to `path`, which appears only when it is complete.

    What has arrived is kept for the next attempt, and for the next call. If the server cannot resume and `restarts` is
    true, the download starts once more from the beginning.
    """
    try:
        gdown.download(url, str(path), resume=True, use_cookies=False, timeout=TIMEOUT_SECONDS, retries=RETRIES)
    except (OSError, gdown.exceptions.DownloadError) as error:
        if "byte range" in str(error) and restarts:  # this server cannot resume
            for partial in path.parent.glob(f"{path.name}*.part*"):
                partial.unlink()
            return _download(url, path, restarts=False)
        raise TabNclError(f"Downloading {url} stopped ({describe(error)}); run this again to resume.") from error


def fetch(suite: str, source: str | None = None, folder: Path | None = None) -> Fetched:
    """Download a suite's series, check them, and store them.

    Args:
        suite: The suite's name.
        source: A URL or a zip file on disk, in place of the official archive.
        folder: Where to store the series. By default, where `tsb-run` looks for them.
    """
    archives = {name: archive for archive in _ARCHIVES for name in archive.suites}
    if suite not in archives:
        raise TabNclError(f"There is nothing to fetch for {suite!r}. {suggest(suite, archives)}")
    archive = archives[suite]
    folder = folder or download_folder(archive.family)
    folder.mkdir(parents=True, exist_ok=True)
    source = source or archive.url
    if "://" not in source:
        return _unpack(Path(source), source, archive, suite, folder)
    downloaded = folder / f"download-{digest(source)}.zip"
    if not downloaded.exists():
        _download(source, downloaded)
    try:
        fetched = _unpack(downloaded, source, archive, suite, folder)
    except TabNclError as error:
        # Moved aside, so that it can be looked at, but the next attempt does not take it for a good one.
        kept = downloaded.replace(downloaded.with_suffix(".rejected.zip"))
        raise TabNclError(f"{error} The download is kept as {kept}.") from error
    except OSError as error:
        raise TabNclError(f"Unpacking stopped ({describe(error)}). {downloaded} is kept; run this again.") from error
    if not fetched.rejected:
        downloaded.unlink()
    else:
        fetched.kept = downloaded.replace(downloaded.with_suffix(".rejected.zip"))
    return fetched


def _unpack(path: Path, source: str, archive: Archive, suite: str, folder: Path) -> Fetched:
    """Check the suite's files in the zip file at `path`, and move the good ones into `folder`.

    `source` is what errors call the archive.
    """
    if not is_zipfile(path):
        raise TabNclError(f"{source} is not a complete zip archive.")
    manifests = [manifest(name) for name in archive.suites if name != TAB_ALL.name]
    known = pd.concat(manifests).set_index("file_name").reindex(columns=["length", "digest"])
    lengths = known["length"]
    digests = known["digest"].dropna()
    listed = find_suite(suite).official_names()
    try:
        with ZipFile(path) as zipped, TemporaryDirectory(dir=folder) as temporary:
            members = _by_file_name(zipped, source)
            staging = Path(temporary)
            if suite == TAB_ALL.name and META in members:
                listed = set(pd.read_csv(zipped.open(members[META]), usecols=["file_name"])["file_name"])
            fetched = Fetched(folder, len(listed))
            if not listed & set(members) or (archive.family == "tab" and META not in members):
                raise TabNclError(f"{source} is not the archive of {suite}: it lacks the suite's files.")
            # Every file is checked before any replaces one that is already there.
            for name in members.keys() & {*lengths.index, *listed, META}:
                with zipped.open(members[name]) as packed, (staging / name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                problem = "" if name == META else _problem(find_suite(suite), staging / name, lengths.get(name))
                if problem:
                    fetched.rejected[name] = problem
                    (staging / name).unlink()
                elif name in digests and file_digest(staging / name) != digests[name]:
                    fetched.differing.append(name)
            (folder / archive.subfolder).mkdir(exist_ok=True)
            for file in list(staging.iterdir()):
                destination = folder if file.name == META else folder / archive.subfolder
                file.replace(destination / file.name)
                if file.name in listed:
                    fetched.stored += 1
    except (BadZipFile, DecompressionError) as error:
        raise TabNclError(f"{source} is damaged: {error}") from error
    return fetched


def _by_file_name(zipped: ZipFile, source: str) -> dict[str, ZipInfo]:
    """Return the archive's files by name, without their folders. Refuse an archive with a path that leads out of it."""
    members = {}
    for member in zipped.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise TabNclError(
                f"{source} holds a path that escapes its folder ({member.filename}); nothing was unpacked."
            )
        if not member.is_dir():
            members[path.name] = member
    return members


def _problem(suite: Suite, path: Path, length: float | None) -> str:
    """Return why a series' file is unusable, or the empty string. `length` is its rows in the manifest, if known."""
    try:
        found = len(suite.read(Entry(path.name, "", 1, path)).values)
    except ValueError as error:
        return describe(error)
    if pd.isna(length) or found == length:
        return ""
    return f"it has {found} points, and the manifest says {length:.0f}"
