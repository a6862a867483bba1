"""The choices that settle an ambiguous file: those that the user gives, and all of them once they are made."""

import math
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from tab_ncl.errors import TabNclError, suggest
from tab_ncl.settings import checked, setting

NO_COLUMN = "none"
DEFAULT_TRAIN_SIZE = 0.25
FEWEST_TRAINING_ROWS = 4
PARQUET = (".parquet", ".pq")
EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
JSON = (*JSON_LINES, ".json")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")


class NoRows(TabNclError):
    """A source that can be read, but holds no row."""


def _one_character(delimiter: Any) -> str:
    if delimiter in ("tab", "\\t"):
        return "\t"
    if len(str(delimiter)) != 1:
        raise TabNclError(f"--delimiter is one character, or tab, not {delimiter!r}.")
    return str(delimiter)


def _decimal_mark(mark: Any) -> str:
    if mark not in (".", ","):
        raise TabNclError(f"--decimal is . or , and not {mark!r}.")
    return mark


def _zone_name(name: Any) -> str:
    if str(name) not in available_timezones():
        advice = suggest(str(name), get_close_matches(str(name), available_timezones()))
        raise TabNclError(f"--timezone takes a name such as Europe/Berlin, not {name!r}. {advice}")
    return str(name)


def _names(channels: Any) -> tuple[str, ...]:
    if not isinstance(channels, list | tuple):
        channels = [channels]
    return tuple(str(channel) for channel in channels)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user says about a file, by the flags of the same names. None leaves a choice to the reader.

    Columns are given by name, or by number from 1.
    """

    delimiter: str | None = setting(None, convert=_one_character)
    decimal: str | None = setting(None, convert=_decimal_mark)
    header: bool | None = setting(True, unset=True)
    time_column: str | None = setting(None)
    label_column: str | None = setting(None)
    channels: tuple[str, ...] = setting((), convert=_names)
    encoding: str | None = setting(None)
    id_column: str | None = setting(None)
    date_order: str | None = setting(None, choices=("dmy", "mdy"))
    time_format: str | None = setting(None)
    timezone: str | None = setting(None, convert=_zone_name)

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> "ReadOptions":
        """Return the checked options among a user's keywords. They are removed from `given`."""
        return cls(**checked(cls, {each.name: given.pop(each.name, None) for each in fields(cls)}))


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a source is written, as decided from its whole table. It is saved, and settles what later rows leave open.

    Attributes:
        delimiter: That of a text file.
        columns: The names of all its columns, in order.
        time_columns: The column of times, or one of dates and one of times of day.
        id_columns: The columns that say which series a row belongs to.
        channels: The columns that are scored.
        decimals: Each channel's decimal mark.
        units: The unit that each channel's values are converted to.
        date_order: `dmy` or `mdy`.
        time_format: The user's `--time-format`.
        timezone: The user's `--timezone`.
        offsets: The zone of the timestamps, as a few instants with their offsets from UTC.
    """

    delimiter: str | None = None
    columns: list[str] = field(default_factory=list)
    time_columns: list[str] = field(default_factory=list)
    id_columns: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)
    decimals: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    date_order: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    offsets: list[list[float]] = field(default_factory=list)


def content_suffix(path: Path) -> str:
    """Return the suffix that tells a file's kind, in lower case: `.csv` for both `a.csv` and `a.csv.gz`."""
    if path.suffix.lower() in COMPRESSIONS:
        path = path.with_suffix("")
    return path.suffix.lower()


def is_table(path: Path) -> bool:
    """Whether a file in a folder of series is one, by its name. A plain `.json` is more often a description."""
    return content_suffix(path) in (".csv", ".tsv", *PARQUET, *EXCEL, *JSON_LINES, ".npy") and path.is_file()


def training_rows(size: float, rows: int) -> int:
    """Return the number of training rows. `size` is such a number, or a fraction of the `rows`."""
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
