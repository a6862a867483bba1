"""Which columns are times, labels, series names and channels."""

import re
from dataclasses import replace
from pathlib import Path
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError, suggest
from tab_ncl.names import plain
from tab_ncl.reading.cells import as_numbers
from tab_ncl.reading.delimited import RawTable
from tab_ncl.reading.formats import read_cells
from tab_ncl.reading.options import NO_COLUMN, ReadOptions
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock, as_clock, choose_clock, counts, holds_dates

_LABEL_NAME = re.compile(r"(is_?|anomaly_)?(labels?|anomaly|anomalous|outlier)|ground_truth|normal_attack")
_LABEL_LIKE_NAME = re.compile(
    r"(.*_)?(is)?(label|anomal|outlier|attack|att_flag|change_?point|ground_truth|incident).*"
)
_INDEX_NAME = re.compile(r"|column_1|unnamed_\d+(_\d+)?|index|level_0|idx|row|id|index_level_\d+")
_FEW_ROWS = 20
_LABEL_WORDS = dict.fromkeys(["0", "0.0", "0,0", "false", "no", "normal"], False) | dict.fromkeys(
    ["1", "1.0", "1,0", "true", "yes", "anomaly", "anomalous", "abnormal", "attack"], True
)


def read_table(path: Path, options: ReadOptions | None = None) -> Table:
    """Whatever is left out is named in a warning."""
    options = options or ReadOptions()
    return as_table(read_cells(path, options), options)


def as_table(raw: RawTable, options: ReadOptions) -> Table:
    frame = _named(raw)
    chosen = [_find(name, frame, "--channels") for name in options.channels]
    label = _label_column(frame.drop(columns=[] if options.label_column else chosen), raw.has_header, options)
    given_ids = [] if options.id_column in (None, NO_COLUMN) else _find_each(options.id_column, frame)
    rest = frame.drop(columns=[name for name in frame if name in (label, *chosen, *given_ids)])
    time_columns, clock = _clock(rest, frame, bool(chosen), options)
    rest = rest.drop(columns=time_columns, errors="ignore")
    ids = given_ids or (_series_columns(rest, clock) if options.id_column is None else [])
    rest, channels = rest.drop(columns=ids, errors="ignore"), {}
    if chosen and len(rest.columns):
        warn(f"The columns {list(rest)} are not among the channels asked for, and are left out.", stacklevel=2)
    for name in chosen or rest:
        numbers = as_numbers(frame[name], options.decimal, raw.likely_decimal)
        if name in chosen and numbers is None and len(frame) < _FEW_ROWS:
            numbers = pd.Series(np.nan, frame.index)  # in a row or two, a fault code does not make a column text
        if reason := _why_not_a_channel(name, numbers, frame, bool(chosen) or len(rest.columns) == 1):
            warn(f"Column {name!r} {reason}, and is left out.", stacklevel=2)
            continue
        assert numbers is not None
        channels[name] = numbers
        if len(words := frame[name][numbers.isna()].dropna()):
            warn(
                f"{len(words):,} cell(s) of {name!r}, such as {words.iloc[0]!r}, are no numbers, and are gaps.",
                stacklevel=2,
            )
    if not channels:
        raise TabNclError("There is no numeric column to score; --delimiter, --decimal or --channels may settle it.")
    table = Table(pd.DataFrame(channels), clock, _labels(frame[label]) if label else None, raw.has_header)
    return replace(table, ids=frame[ids]) if ids else table


def _named(raw: RawTable) -> pd.DataFrame:
    """The frame with a distinct name for each column."""
    if raw.frame.empty:
        raise TabNclError("The file has no rows.")
    columns = {}
    for number, (given, column) in enumerate(raw.frame.items(), 1):
        if not str(given) and column.isna().all():
            continue  # a leading or trailing delimiter
        name = str(given) or f"column {number}"
        if name in columns:
            raise TabNclError(f"Two columns are called {name!r}; rename one.")
        columns[name] = column
    return pd.DataFrame(columns)


def _find(wanted: str, frame: pd.DataFrame, flag: str) -> str:
    for name in sorted(frame, key=lambda name: name != wanted):
        if name.lower() == wanted.lower():
            return name
    if wanted.isdigit() and 1 <= int(wanted) <= frame.shape[1]:
        return frame.columns[int(wanted) - 1]
    raise TabNclError(f"{flag}: there is no column {wanted!r}. {suggest(wanted, frame.columns)}")


def _find_each(wanted: str, frame: pd.DataFrame) -> list[str]:
    return [_find(name.strip(), frame, "--id-column") for name in ([wanted] if wanted in frame else wanted.split(","))]


def _clock(
    rest: pd.DataFrame, frame: pd.DataFrame, has_channels: bool, options: ReadOptions
) -> tuple[list[str], Clock | None]:
    if options.time_column == NO_COLUMN:
        return [], None
    if options.time_column:
        return [name := _find(options.time_column, frame, "--time-column")], as_clock(frame[name])
    lone_number = rest.shape[1] == 1 and not has_channels and not holds_dates(rest.iloc[:, 0])
    return ([], None) if lone_number else choose_clock(rest)


def _series_columns(rest: pd.DataFrame, clock: Clock | None) -> list[str]:
    """If most times are repeated, the text column, or else all of them, that makes each row unique."""
    if clock is None or (times := pd.Series(clock.instants)).duplicated().mean() < 0.25:
        return []
    words = [name for name in rest if pd.api.types.infer_dtype(rest[name]) in ("string", "categorical")]
    words = [
        name
        for name in words
        if 1 < rest[name].nunique() <= len(rest) / 2 and as_numbers(rest[name], ".", None) is None
    ]
    codes = [name for name in rest if pd.api.types.is_integer_dtype(rest[name]) and plain(name).split("_")[-1] == "id"]
    for names in [*([name] for name in words), words, *([name] for name in codes)]:
        if names and rest[names].duplicated().any() and rest[names].assign(**{"": times}).duplicated().mean() < 0.01:
            warn(f"The file holds one series for each {', '.join(names)}; --id-column chooses otherwise.", stacklevel=3)
            return names
    return []


def _why_not_a_channel(name: str, numbers: pd.Series | None, frame: pd.DataFrame, wanted: bool) -> str:
    if numbers is None:
        binary = pd.api.types.infer_dtype(frame[name]) == "bytes"
        return "holds binary data" if binary else "holds other times" if holds_dates(frame[name]) else "holds text"
    if not np.isfinite(numbers).any() and (len(frame) >= _FEW_ROWS or not wanted):
        return "holds no values"
    if wanted:
        return ""
    if _is_label_like(name, frame[name]) or _LABEL_NAME.fullmatch(plain(name)):
        return "holds labels"
    if name == "table" and "_value" in frame:
        return "is InfluxDB's number for a series"
    numbers_rows = counts(numbers) or (len(numbers) < 3 and plain(name) != "index" and numbers.mod(1).eq(0).all())
    leads = name == frame.columns[0] and len(numbers) > 2 and numbers.mod(1).eq(0).all()
    if numbers_rows and (_INDEX_NAME.fullmatch(plain(name)) or leads or (len(numbers) > 2 and as_clock(numbers).dated)):
        return "only counts the rows (--channels can name it)"
    saved_index = (
        re.fullmatch(r"column_1|unnamed_\d+", plain(name)) and numbers.is_unique and numbers.mod(1).eq(0).all()
    )
    return (
        "is a saved index (--channels can name it)"
        if saved_index and not frame.columns[1].startswith("column ")
        else ""
    )


def _is_label_like(name: str, column: pd.Series) -> bool:
    """A sensor may be called `temperature_anomaly` too, but it holds more than 0 and 1."""
    return bool(_LABEL_LIKE_NAME.fullmatch(plain(name))) and set(_words(column)) <= {*_LABEL_WORDS, "-1", "-999"}


def _words(column: pd.Series) -> pd.Series:
    return column.dropna().astype(str).str.strip().str.lower()


def _label_column(frame: pd.DataFrame, has_header: bool, options: ReadOptions) -> str | None:
    if options.label_column:
        return None if options.label_column == NO_COLUMN else _find(options.label_column, frame, "--label-column")
    named = [name for name in frame if _LABEL_NAME.fullmatch(plain(name))]
    if len(named) > 1:
        raise TabNclError(f"Each of {named} could hold the labels; choose with --label-column.")
    measured = [name for name in frame.columns[:-1] if not holds_dates(frame[name]) and not counts(frame[name])]
    if not has_header and measured and frame[last := frame.columns[-1]].isin([0, 1]).all():
        warn("The last column holds only 0 and 1, and is taken as labels; --label-column none scores it.", stacklevel=3)
        return last
    alike = [
        name for name in frame if _is_label_like(name, frame[name]) and set(_words(frame[name])) <= set(_LABEL_WORDS)
    ]
    if not named and len(alike) == 1 and len(frame.columns) > 1:
        warn(f"Column {alike[0]!r} is taken as the labels, and is not scored.", stacklevel=3)
        return alike[0]
    return named[0] if named else None


def _labels(column: pd.Series) -> np.ndarray:
    words = _words(column)
    if strange := sorted(set(words) - set(_LABEL_WORDS)):
        raise TabNclError(
            f"Labels are 0 or 1, but column {column.name!r} holds {strange[0]!r}; "
            "name another with --label-column, or give --label-column none."
        )
    if len(words) < len(column):
        warn(f"{len(column) - len(words)} empty label(s) count as normal.", stacklevel=3)
    return words.map(_LABEL_WORDS).reindex(column.index, fill_value=False).to_numpy(dtype=bool)
