"""Naming weights by their content, so that the same files have one name on every Hub, mirror and disk."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tab_ncl.files import DIGEST_LENGTH, digest

DIGEST_PREFIX = "sha256-"


def weights_digest(file_digests: Iterable[str]) -> str:
    """Return the name of a checkpoint, from the SHA-256 of each of its files in the order of their paths."""
    return DIGEST_PREFIX + digest([sha256[:DIGEST_LENGTH] for sha256 in file_digests])


@dataclass(frozen=True, kw_only=True)
class Pin:
    """The exact files that a Hub repository must give.

    Attributes:
        repository: The repository, such as `amazon/chronos-bolt-tiny`.
        commit: The publisher's commit that holds the files. It only says where to look first.
        sha256: For each file name, the SHA-256 of its content.
        aliases: Other commit ids under which stored results name the same files.
    """

    repository: str
    commit: str
    sha256: Mapping[str, str] = field(hash=False)
    aliases: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return weights_digest(self.sha256[name] for name in sorted(self.sha256))

    def is_named_by(self, revision: str) -> bool:
        return revision == self.commit or revision in self.aliases
