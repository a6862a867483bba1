"""Finding a backbone's weights, on the Hugging Face Hub or on disk, and naming the exact ones found."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tab_ncl.backbones.spec import BackboneSpec
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import digest, file_digest


class Weights(NamedTuple):
    path: Path
    revision: str
    """The Hub commit, or a digest of the local files."""


def find_weights(spec: BackboneSpec, checkpoint: str | None, revision: str) -> Weights:
    if checkpoint is None:
        if spec.repository:
            raise TabNclError(f"{spec.name} is not on the Hub: set checkpoint to the file from {spec.repository}.")
        return Weights(Path(), "none")
    path = Path(checkpoint).expanduser()
    if path.exists():
        files = [path] if path.is_file() else sorted({file for pattern in spec.files for file in path.glob(pattern)})
        if not files:
            raise TabNclError(f"The folder {path} holds none of {', '.join(spec.files)}.")
        return Weights(path, "local-" + digest([_digest_once(file, file.stat().st_mtime_ns) for file in files]))
    if spec.repository or path.is_absolute() or checkpoint.startswith("."):
        raise TabNclError(f"The checkpoint {checkpoint} does not exist.")
    return _download(checkpoint, revision, spec.files)


@cache
def _digest_once(file: Path, modified: int) -> str:
    return file_digest(file)


@cache
def _download(repository: str, revision: str, files: tuple[str, ...]) -> Weights:
    from huggingface_hub import errors, snapshot_download

    if re.fullmatch("[0-9a-f]{40}", revision):  # a commit never changes, so a whole copy of it needs no request
        with suppress(errors.LocalEntryNotFoundError, errors.HFValidationError):
            folder = Path(snapshot_download(repository, revision=revision, local_files_only=True))
            if all(any(folder.glob(pattern)) for pattern in files):
                return Weights(folder, revision)
    try:
        folder = Path(snapshot_download(repository, revision=revision, allow_patterns=list(files)))
    except errors.GatedRepoError as error:
        raise TabNclError(f"{repository} is gated: accept its terms on the Hub, then run `hf auth login`.") from error
    except errors.RevisionNotFoundError as error:
        raise TabNclError(f"{repository} has no revision {revision!r}; revision=main takes its latest.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise TabNclError(f"{repository} is neither a local folder nor a model that the Hub offers you.") from error
    except errors.LocalEntryNotFoundError as error:
        refusal = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        cause = f"the Hub refused it (HTTP {refusal})" if refusal else "the Hub cannot be reached"
        raise TabNclError(f"{repository} is not cached and {cause}; set checkpoint to a local folder.") from error
    except Exception as error:  # the Hub's client raises those of requests or of httpx, depending on its version
        raise TabNclError(f"Downloading {repository} failed with {describe(error)}") from error
    return Weights(folder, folder.name)
