"""Where a run's series were. Its folder remembers that, so that later commands need not be told again."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import write_text

_FILE = "run.json"


@dataclass(frozen=True)
class RunNotes:
    """What a folder remembers beside its rows. It holds paths of one machine, so a board has none.

    Attributes:
        data: What was given as `--data` or, for a folder of the user's own files, that folder.
        metrics: The metrics that were asked for beside the protocol's. Later runs into the folder get them too.
        merged_from: For a merged folder: the runs that hold its scores.
    """

    data: str | None = None
    metrics: list[str] = field(default_factory=list)
    merged_from: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "RunNotes":
        path = folder / _FILE
        if not path.is_file():
            return cls()
        try:
            return cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise TabNclError(f"{path} is damaged ({describe(error)}); delete it, and give --data again.") from error

    def write(self, folder: Path) -> None:
        if self != RunNotes.read(folder):
            write_text(folder / _FILE, json.dumps(asdict(self), indent=2) + "\n")


def remembered_data(folders: Sequence[Path]) -> Path | None:
    """Return where the first of these runs that remembers it found its series, if that folder is still there."""
    for folder in folders:
        data = RunNotes.read(folder).data
        if data and Path(data).is_dir():
            return Path(data)
    return None


def score_folders(folders: Sequence[Path]) -> list[Path]:
    """Return the folders, and the runs that any of them was merged from."""
    shards = [Path(shard) for folder in folders for shard in RunNotes.read(folder).merged_from]
    return list(dict.fromkeys([*folders, *shards]))
