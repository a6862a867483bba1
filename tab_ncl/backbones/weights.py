"""Finding a backbone's weights, on the Hugging Face Hub or on disk, and naming them by their content."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tab_ncl.backbones.pins import Pin, weights_digest
from tab_ncl.backbones.spec import BackboneSpec
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import file_digest

LATEST = "main"


class Checkpoint(NamedTuple):
    """A backbone's weights on this machine's disk.

    Attributes:
        path: The folder, or the single file, that holds them.
        digest: Their name in results, cached features and saved detectors. It depends on their content alone.
        revision: A commit at which the Hub had them, or None for local files.
    """

    path: Path
    digest: str
    revision: str | None = None


class DownloadError(TabNclError):
    """The Hub did not give a revision."""


class HubUnreachable(DownloadError):
    """The Hub did not answer, so it is no use asking for another revision."""


def find_weights(spec: BackboneSpec, checkpoint: str | None, revision: str | None = None) -> Checkpoint:
    """Return the weights of `checkpoint`, which is a local path or a Hub repository. Download them if need be.

    Without a `revision`, a pinned repository gives its pinned files or an error.
    """
    if checkpoint is None:
        if spec.repository:
            raise TabNclError(f"{spec.name} is not on the Hub: set checkpoint to the file from {spec.repository}.")
        return Checkpoint(Path(), "none")
    path = Path(checkpoint).expanduser()
    if path.exists():
        if not _files_in(path, spec.files):
            patterns = ", ".join(spec.files)
            raise TabNclError(f"The folder {path} holds none of {patterns}, the `files` in the spec of {spec.name}.")
        return Checkpoint(path, _digest_of(path, spec.files))
    if spec.repository or path.is_absolute() or checkpoint.startswith("."):
        raise TabNclError(f"The checkpoint {checkpoint} does not exist.")
    pin = spec.pin_of(checkpoint)
    if pin and (not revision or pin.is_named_by(revision)):
        return _pinned_weights(pin, spec.files)
    if not revision:
        revision = spec.revision if checkpoint == spec.checkpoint else LATEST
    folder = _download(checkpoint, revision, spec.files)
    found = _digest_of(folder, spec.files)
    if pin and found == pin.digest:
        return Checkpoint(folder, found, pin.commit)  # a mirror's own commit id means nothing elsewhere
    return Checkpoint(folder, found, folder.name)


@cache
def _pinned_weights(pin: Pin, patterns: tuple[str, ...]) -> Checkpoint:
    """Look in the cache, then at the publisher's commit, and then on `main`, which is all that some mirrors serve."""
    for folder in _cached_snapshots(pin.repository):
        if _digest_of(folder, patterns) == pin.digest:
            return Checkpoint(folder, pin.digest, pin.commit)
    try:
        folder = _download(pin.repository, pin.commit, patterns)
    except HubUnreachable:
        raise
    except DownloadError:
        folder = _download(pin.repository, LATEST, patterns)
    found = _digest_of(folder, patterns)
    if found != pin.digest:
        raise TabNclError(
            f"The Hub does not give the pinned weights of {pin.repository} ({pin.digest}, from commit "
            f"{pin.commit[:8]}), but other files ({found}, now in {folder}). To take the Hub's latest, set "
            f"revision={LATEST}; their rows are kept apart from those of the pinned weights. If that folder is "
            "damaged, delete it."
        )
    return Checkpoint(folder, pin.digest, pin.commit)


def _cached_snapshots(repository: str) -> Iterator[Path]:
    """Yield every revision of the repository that the Hub's client has stored, under whatever commit id."""
    from huggingface_hub.constants import HF_HUB_CACHE

    yield from sorted(Path(HF_HUB_CACHE).glob(f"models--{repository.replace('/', '--')}/snapshots/*"))


def _files_in(path: Path, patterns: tuple[str, ...]) -> list[Path]:
    if path.is_file():
        return [path]
    files = {file for pattern in patterns for file in path.glob(pattern) if file.is_file()}
    return sorted(files, key=Path.as_posix)  # Windows would sort paths without regard to case


def _digest_of(path: Path, patterns: tuple[str, ...]) -> str:
    return weights_digest(_cached_file_digest(file, file.stat().st_mtime_ns) for file in _files_in(path, patterns))


@cache
def _cached_file_digest(file: Path, modified: int) -> str:
    """Return a file's digest. `modified` is an argument so that a file that has changed is read again."""
    return file_digest(file)


@cache
def _download(repository: str, revision: str, patterns: tuple[str, ...]) -> Path:
    """Return the local folder with a Hub repository's files at that revision. Any failure is a `DownloadError`."""
    from huggingface_hub import errors, snapshot_download

    if re.fullmatch("[0-9a-f]{40}", revision):  # a commit never changes, so a whole copy of it needs no request
        with suppress(errors.LocalEntryNotFoundError, errors.HFValidationError):
            folder = Path(snapshot_download(repository, revision=revision, local_files_only=True))
            if all(any(folder.glob(pattern)) for pattern in patterns):
                return folder
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(patterns)))
    except errors.GatedRepoError as error:
        raise DownloadError(f"{repository} is gated: accept its terms on the Hub, then run `hf auth login`.") from error
    except errors.RevisionNotFoundError as error:
        raise DownloadError(f"{repository} has no revision {revision!r}; revision=main takes its latest.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise DownloadError(f"{repository} is neither a local folder nor a model that the Hub offers you.") from error
    except errors.LocalEntryNotFoundError as error:
        advice = "set checkpoint to a local folder"
        status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        if status is None:
            raise HubUnreachable(f"{repository} is not cached and the Hub cannot be reached; {advice}.") from error
        raise DownloadError(f"{repository} is not cached and the Hub refused it (HTTP {status}); {advice}.") from error
    except Exception as error:  # the Hub's client raises those of requests or of httpx, depending on its version
        raise DownloadError(f"Downloading {repository} failed with {describe(error)}") from error
