"""Who entered a detector on a board, and whether its rows have been rerun."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from tab_ncl.benchmark.results.key import IMPORTED
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.rows import metric_columns
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import digest, folder_name, write_text

COMPUTED = "computed"
# These folders of a board each hold a file for every outside entry.
ENTRIES = "entries"
RERUNS = "reruns"
RUN_FILES = "runs"


@dataclass(frozen=True, kw_only=True)
class EntryRecord:
    """What its authors say about an entry.

    Attributes:
        detector: The name of its rows.
        authors: Who made it.
        code: Where its source is.
        paper: Where it is described, or the empty string.
        licence: The licence of its code.
        install: What pip must install to run it. An imported entry needs none.
        tuned_on: Which series its settings were chosen on.
        origin: `computed` by tab-ncl, or `imported` as scores.
    """

    detector: str
    authors: str
    code: str
    paper: str = ""
    licence: str
    install: str = ""
    tuned_on: str
    origin: str

    def write(self, board: Path) -> Path:
        path = entry_path(board, ENTRIES, self.detector)
        write_text(path, json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n")
        return path


def entry_path(board: Path, kind: str, detector: str) -> Path:
    """Return a detector's file in the board's folder `kind`, which is `ENTRIES`, `RERUNS` or `RUN_FILES`."""
    return board / kind / (folder_name(detector) + (".yaml" if kind == RUN_FILES else ".json"))


def read_record(board: Path, detector: str) -> EntryRecord | None:
    path = entry_path(board, ENTRIES, detector)
    if not path.is_file():
        return None
    try:
        return EntryRecord(**{name: str(value) for name, value in json.loads(path.read_bytes()).items()})
    except (ValueError, TypeError, AttributeError) as error:
        raise TabNclError(f"{path} is not the record of an entry: {describe(error)}") from error


def rows_digest(rows: pd.DataFrame) -> str:
    """Return a digest of one detector's keys and figures. A rerun vouches only for the rows that had this digest."""
    figures = [name for name in metric_columns(rows) if name != "label" and rows[name].notna().any()]
    table = rows[["series", "seed", "status", "configuration", *figures]].sort_values(["series", "seed"])
    return digest(table.to_csv(index=False, float_format="%.9f", lineterminator="\n"))


def rerun_series(board: Path, detector: str, rows: pd.DataFrame) -> int:
    """Return on how many series these very rows were rerun, or 0."""
    path = entry_path(board, RERUNS, detector)
    if not path.is_file():
        return 0
    try:
        rerun = json.loads(path.read_bytes())
        return len(rerun["series"]) if rerun["rows"] == rows_digest(rows) else 0
    except (ValueError, TypeError, KeyError) as error:
        raise TabNclError(f"{path} is not the record of a rerun: {describe(error)}") from error


def entries_table(results: Results) -> pd.DataFrame:
    """Return a row for each detector that has a record, with that record and its `standing` in words."""
    lines = []
    for name, row in results.detectors.items():
        for folder in results.folders:
            record = read_record(folder, row["label"])
            if record:
                count = rerun_series(folder, row["label"], results.rows[results.rows["detector"] == name])
                origin = IMPORTED if row["origin"] == IMPORTED else COMPUTED  # the rows know better than the record
                standing = f"rerun on {count} series" if count and origin == COMPUTED else "not rerun"
                lines.append(asdict(record) | {"detector": name, "origin": origin, "standing": standing})
                break
    return pd.DataFrame(lines, columns=[*EntryRecord.__dataclass_fields__, "standing"])


def credits(results: Results) -> pd.Series:
    """Return a phrase for each detector that came from outside: who entered it, and how far it was checked."""
    phrases = {name: "imported; not rerun" for name, row in results.detectors.items() if row["origin"] == IMPORTED}
    for entry in entries_table(results).itertuples():
        phrases[entry.detector] = f"by {entry.authors}; {entry.origin}; {entry.standing}"
    return pd.Series(phrases, dtype=object)
