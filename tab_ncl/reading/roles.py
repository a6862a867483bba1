"""Which columns are times, labels and channels."""

import re
from dataclasses import dataclass
from pathlib import Path
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError, describe, suggest
from tab_ncl.reading.cells import as_instants, as_numbers, holds_dates
from tab_ncl.reading.delimited import RawTable, read_delimited
from tab_ncl.reading.options import NO_COLUMN, ReadOptions

MAX_BYTES = 2_000_000_000
_LABEL_NAME = re.compile(r"(is_?|anomaly_)?(labels?|anomaly|anomalous|outlier)|ground_truth|normal_attack")
_TIME_NAME = re.compile(r"time_?stamps?|date_?time|dates?|time|epoch|unix_?time|ds|ts")
_INDEX_NAME = re.compile(r"|unnamed_\d+(_\d+)?|index|level_0|idx|row|index_level_\d+")
_MAYBE_TIME_NAME = re.compile(r"(.*_)?(time|timestamp|date|epoch|t|id|step|seconds|year)(_.*)?")
_LABEL_WORDS = dict.fromkeys(["0", "0.0", "0,0", "false", "no", "normal"], False) | dict.fromkeys(
    ["1", "1.0", "1,0", "true", "yes", "anomaly", "anomalous", "abnormal", "attack"], True
)


@dataclass(frozen=True)
class Table:
    channels: pd.DataFrame
    times: pd.Series | None
    """As the file spells them."""
    labels: np.ndarray | None
    has_header: bool

    def in_time_order(self) -> "Table":
        return self


def read_table(path: Path, options: ReadOptions | None = None, as_written: bool = False) -> Table:
    """What is left out, filled or out of order is reported as a warning."""
    options = options or ReadOptions()
    raw = _read(path, options)
    frame, unnamed = _named(raw)
    label = _label_column(frame, raw.has_header, options)
    rest = frame.drop(columns=[name for name in frame if name == label or _LABEL_NAME.fullmatch(_plain(name))])
    chosen = [_find(name, frame, "--channels") for name in options.channels]
    clocks = _clock_columns(rest.drop(columns=chosen, errors="ignore"), frame, unnamed, options)
    channels = {}
    for name in chosen or rest.columns.drop(clocks):
        numbers = as_numbers(frame[name], options.decimal, raw.likely_decimal)
        if numbers is None or not np.isfinite(numbers).any():
            warn(f"Column {name!r} holds {'text' if numbers is None else 'no values'}, and is left out.", stacklevel=2)
        else:
            channels[name] = numbers
    if not channels:
        raise TabNclError(f"{path} has no numeric column to score; --delimiter, --decimal or --channels may settle it.")
    labels = _labels(frame[label]) if label else None
    return Table(pd.DataFrame(channels), _times(frame, clocks, unnamed), labels, raw.has_header)


def _read(path: Path, options: ReadOptions) -> RawTable:
    if not path.is_file():
        raise TabNclError(f"{path} is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise TabNclError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:g} GB; split it.")
    if path.suffix.lower() not in (".parquet", ".pq"):
        return read_delimited(path, options)
    try:
        frame = pd.read_parquet(path)
    except (ValueError, OSError) as error:
        raise TabNclError(f"{path} cannot be read as Parquet: {describe(error)}") from error
    return RawTable(frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex), allow_duplicates=True))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def _named(raw: RawTable) -> tuple[pd.DataFrame, set[str]]:
    """The frame with a distinct name for each column, and the names of those that are a saved index."""
    if raw.frame.empty:
        raise TabNclError("The file has no rows.")
    columns, indexes = {}, set()
    for number, (given, column) in enumerate(raw.frame.items(), 1):
        name = str(given)
        if not name and column.isna().all():
            continue  # a trailing delimiter
        name = name or f"column {number}"
        if name in columns:
            raise TabNclError(f"Two columns are called {name!r}; rename one.")
        if raw.has_header and _INDEX_NAME.fullmatch(_plain(str(given))) and (given != "" or number == 1):
            indexes.add(name)
        columns[name] = column
    return pd.DataFrame(columns), indexes


def _find(wanted: str, frame: pd.DataFrame, flag: str) -> str:
    for name in frame:
        if name.lower() == wanted.lower():
            return name
    if wanted.isdigit() and 1 <= int(wanted) <= frame.shape[1]:
        return frame.columns[int(wanted) - 1]
    raise TabNclError(f"{flag}: there is no column {wanted!r}. {suggest(wanted, frame.columns)}")


def _label_column(frame: pd.DataFrame, has_header: bool, options: ReadOptions) -> str | None:
    if options.label_column:
        return None if options.label_column == NO_COLUMN else _find(options.label_column, frame, "--label-column")
    named = [name for name in frame if _LABEL_NAME.fullmatch(_plain(name))]
    if len(named) > 1:
        raise TabNclError(f"Each of {named} could hold the labels; choose with --label-column.")
    last = frame.columns[-1]
    measured = [name for name in frame.columns[:-1] if not holds_dates(frame[name]) and not _counts(frame[name])]
    if not has_header and measured and frame[last].isin([0, 1]).all():
        warn("The last column holds only 0 and 1, and is taken as labels; --label-column none scores it.", stacklevel=3)
        return last
    return named[0] if named else None


def _labels(column: pd.Series) -> np.ndarray:
    words = column.dropna().astype(str).str.strip().str.lower()
    if strange := sorted(set(words) - set(_LABEL_WORDS)):
        raise TabNclError(
            f"Labels are 0 or 1, but column {column.name!r} holds {strange[0]!r}; "
            "name another with --label-column, or give --label-column none."
        )
    if len(words) < len(column):
        warn(f"{len(column) - len(words)} empty label(s) count as normal.", stacklevel=3)
    return words.map(_LABEL_WORDS).reindex(column.index, fill_value=False).to_numpy(dtype=bool)


def _counts(column: pd.Series) -> bool:
    """Whether it rises as a row number or a clock does: mostly by one constant step."""
    if not pd.api.types.is_numeric_dtype(column) or len(column) < 3:
        return False
    steps = column.astype("float64").diff().dropna()
    return bool(
        len(steps) and steps.median() != 0 and np.isclose(steps, steps.median(), rtol=1e-3, atol=0).mean() > 0.9
    )


def _clock_columns(candidates: pd.DataFrame, frame: pd.DataFrame, indexes: set[str], options: ReadOptions) -> list[str]:
    """Timestamps and indexes."""
    if options.time_column == NO_COLUMN:
        return [name for name in candidates if name in indexes]
    clocks = [_find(options.time_column, frame, "--time-column")] if options.time_column else []
    for name, column in candidates.drop(columns=clocks, errors="ignore").items():
        plain, alone = _plain(name), candidates.shape[1] - len(clocks) == 1 and not options.channels
        leading = list(frame).index(name) <= len(clocks)
        if holds_dates(column) or (not alone and (name in indexes or _TIME_NAME.fullmatch(plain))):
            clocks.append(name)
        elif not alone and (_rises(column) if _MAYBE_TIME_NAME.fullmatch(plain) else leading and _counts(column)):
            warn(
                f"Column {name!r} runs like a clock or an index, and is not scored; --channels can name it.",
                stacklevel=3,
            )
            clocks.append(name)
    return clocks


def _rises(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and (column.astype("float64").diff().dropna() > 0).mean() > 0.9


def _times(frame: pd.DataFrame, clocks: list[str], indexes: set[str]) -> pd.Series | None:
    dated = [name for name in clocks if holds_dates(frame[name])]
    ranked = dated or sorted(
        (name for name in clocks if name not in indexes), key=lambda name: not _TIME_NAME.fullmatch(_plain(name))
    )
    if not ranked:
        return None
    times = frame[ranked[0]]
    if len(dated) > 1 and ":" not in str(times.iloc[0]) and re.match(r"\d\d?:", str(frame[dated[1]].iloc[0])):
        times = times.astype(str) + " " + frame[dated[1]].astype(str)  # a date column and a time column
    instants = as_instants(times).dropna()
    for count, problem in [
        ((instants < instants.shift()).sum(), "out of order (earlier than the one before)"),
        (instants.duplicated().sum(), "repeated"),
        (len(times) - len(instants), "missing or unreadable"),
    ]:
        if count:
            warn(f"{count} timestamp(s) are {problem}; rows are scored in file order.", stacklevel=3)
    return times
