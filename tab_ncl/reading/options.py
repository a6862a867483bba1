"""The choices that settle an ambiguous file: those that the user gives, and all of them once they are made."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tab_ncl.errors import TabNclError

NO_COLUMN = "none"
DEFAULT_TRAIN_SIZE = 0.25
FEWEST_TRAINING_ROWS = 4
PARQUET, EXCEL, JSON = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xls", ".ods"), (".jsonl", ".ndjson", ".json")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves a choice to the reader. Columns are given by name, or by number from 1."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    time_column: str | None = None
    label_column: str | None = None
    channels: tuple[str, ...] = ()
    encoding: str | None = None
    id_column: str | None = None
    date_order: str | None = None
    time_format: str | None = None

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """From a user's words, checked."""
        given = {name: value for name, value in given.items() if value is not None}
        if given.get("delimiter") in ("tab", "\\t"):
            given["delimiter"] = "\t"
        if len(str(given.get("delimiter", ","))) != 1:
            raise TabNclError(f"--delimiter is one character, or tab, not {given['delimiter']!r}.")
        if given.get("decimal", ".") not in (".", ","):
            raise TabNclError(f"--decimal is . or , and not {given['decimal']!r}.")
        if given.get("date_order", "dmy") not in ("dmy", "mdy"):
            raise TabNclError(f"--date-order is dmy or mdy, not {given['date_order']!r}.")
        channels = given.pop("channels", ())
        given |= {name: str(value) for name, value in given.items() if name != "header"}
        return cls(channels=tuple(map(str, channels if isinstance(channels, list | tuple) else [channels])), **given)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a source was read, as decided from its whole table. It is saved, and settles what later rows leave open."""

    delimiter: str | None = None
    columns: list[str] = field(default_factory=list)
    time_columns: list[str] = field(default_factory=list)
    id_columns: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)
    decimals: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    date_order: str | None = None
    time_format: str | None = None
    offsets: list[list[float]] = field(default_factory=list)
    """The zone, as a few instants with their offsets from UTC."""


def is_table(path: Path) -> bool:
    """Whether its name says that it is a file of a kind that we read."""
    name = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return name.suffix.lower() in (".csv", ".tsv", *PARQUET, *EXCEL, *JSON[:2], ".npy") and path.is_file()


def training_rows(size: float, rows: int) -> int:
    """`size` is a number of rows, or a fraction of them."""
    if not math.isfinite(size) or size <= 0 or (size >= 1 and size != int(size)):
        raise TabNclError(f"--train-size is a whole number of rows or a fraction between 0 and 1, not {size:g}.")
    count = int(size) if size >= 1 else round(size * rows)
    if count > rows:
        raise TabNclError(f"--train-size {count} is more than the {rows} rows there are.")
    if count < FEWEST_TRAINING_ROWS:
        raise TabNclError(
            f"--train-size {size:g} leaves {count} of {rows} rows to learn from; {FEWEST_TRAINING_ROWS} are needed."
        )
    return count
