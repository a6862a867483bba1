"""Which columns are times, labels, series names and channels."""

import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError, suggest
from tab_ncl.limits import MAX_CHANNELS, require_within_limits
from tab_ncl.names import normalised_name
from tab_ncl.reading.delimited import RawTable
from tab_ncl.reading.formats import read_cells
from tab_ncl.reading.numbers import numeric_columns
from tab_ncl.reading.options import NO_COLUMN, NoRows, Reading, ReadOptions
from tab_ncl.reading.series import FEW_ROWS, series_columns
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock, as_clock, choose_clock, counts, holds_dates, joined
from tab_ncl.reading.zones import in_saved_zone, in_zone, sampled_offsets

_LABEL_NAME = re.compile(r"(is_?|anomaly_)?(labels?|anomaly|anomalous|outlier)|ground_truth|normal_attack")
_LABEL_LIKE_NAME = re.compile(
    r"(.*_)?(is)?(label|anomal|outlier|attack|att_flag|change_?point|ground_truth|incident).*"
)
_INDEX_NAME = re.compile(r"|column_1|unnamed_\d+(_\d+)?|index|level_0|idx|row|id|index_level_\d+")
_MOST_OTHER_COLUMNS = 20  # beside the channels: times, labels and names
_UNREAD_SHARE, _UNREAD_ROWS = 0.05, 2  # more unreadable times than both are a form of writing, and no accident
_LABEL_WORDS = dict.fromkeys(["0", "0.0", "0,0", "false", "no", "normal"], False) | dict.fromkeys(
    ["1", "1.0", "1,0", "true", "yes", "anomaly", "anomalous", "abnormal", "attack"], True
)


def read_table(path: Path, options: ReadOptions | None = None) -> Table:
    """Read a file, and give each column its role. Whatever is left out is named in a warning."""
    options = options or ReadOptions()
    return as_table(read_cells(path, options), options)


def as_table(raw: RawTable, options: ReadOptions, known: Reading | None = None) -> Table:
    """Give each column its role.

    A few rows say little, so how the source was `known` to read decides wherever the user and the rows do not.
    """
    is_far_too_wide = raw.frame.shape[1] > MAX_CHANNELS + _MOST_OTHER_COLUMNS
    if is_far_too_wide and not options.channels and not (known and known.channels):
        require_within_limits(*raw.frame.shape)
    known, names = known or Reading(), _names(raw, known)
    frame = _named(raw.frame, names)
    written = cache(lambda: _named(raw.as_written().loc[raw.frame.index], names) if raw.as_written else frame)
    by_name = raw.has_header or list(frame) == known.columns
    familiar = by_name and bool(known.channels) and set(known.channels) <= set(frame)
    chosen = [_find(name, frame, "--channels") for name in options.channels] or (known.channels if familiar else [])
    label = _label_column(frame.drop(columns=[] if options.label_column else chosen), raw.has_header, options)
    ids = [] if options.id_column in (None, NO_COLUMN) else _find_each(options.id_column, frame)
    if options.id_column is None and familiar:
        ids = [name for name in known.id_columns if name in frame]
    rest = frame.drop(columns=[name for name in frame if name in (label, *chosen, *ids)])
    time_columns, clock = _clock(rest, frame, bool(chosen), options, known)
    rest = rest.drop(columns=time_columns, errors="ignore")
    if options.id_column is None and clock is not None and not ids:
        ids = series_columns(rest, written, clock)
    rest = rest.drop(columns=ids, errors="ignore")
    if options.channels and len(rest.columns):
        warn(f"The columns {list(rest)} are not among the channels asked for, and are left out.", stacklevel=2)
    elif chosen and (new := [name for name in rest if name not in known.columns]):
        warn(f"The columns {new} are not among the saved channels, and are left out.", stacklevel=2)
    found, decimals, units = numeric_columns(frame[chosen or list(rest)], written, raw.delimiter, options, known)
    channels = {}
    for name in chosen or rest:
        numbers = found.get(name)
        is_known = familiar and name in known.channels
        if numbers is None and (is_known or (chosen and len(frame) < FEW_ROWS)):
            numbers = pd.Series(np.nan, frame.index)  # in a row or two, a fault code does not make a column text
        if not is_known and (why := _why_not_a_channel(name, numbers, frame, bool(chosen) or rest.shape[1] == 1)):
            warn(f"Column {name!r} {why}, and is left out.", stacklevel=2)
            continue
        channels[name] = numbers
        words = frame[name][pd.isna(numbers)].dropna()
        if len(words):
            example = words.iloc[0]
            warn(
                f"{len(words):,} cell(s) of {name!r}, such as {example!r}, are no numbers, and are gaps.", stacklevel=2
            )
    if not channels:
        raise TabNclError("There is no numeric column to score; --delimiter, --decimal or --channels may settle it.")
    require_within_limits(len(frame), len(channels))
    reading = Reading(
        delimiter=raw.delimiter or known.delimiter,
        columns=list(frame),
        time_columns=time_columns,
        id_columns=ids,
        channels=list(channels),
        decimals=known.decimals | decimals,
        units=known.units | units,
        date_order=(clock and clock.date_order) or options.date_order or known.date_order,
        timezone=options.timezone or known.timezone,
        time_format=options.time_format or known.time_format,
        offsets=known.offsets
        or (sampled_offsets(clock.instants, clock.local) if clock and clock.dated and clock.zoned else []),
    )
    labels = _labels(frame[label]) if label else None
    has_names = raw.has_header or familiar
    return Table(pd.DataFrame(channels), clock, labels, has_names, reading, written()[ids] if ids else None)


def _names(raw: RawTable, known: Reading | None) -> dict[int, str]:
    """Return a distinct name for each column, by its place. A leading or trailing delimiter makes no column."""
    if raw.frame.empty:
        raise NoRows("The file has no rows.")
    if known and not raw.has_header and raw.delimiter and len(known.columns) == raw.frame.shape[1]:
        return dict(enumerate(known.columns))
    given = enumerate(raw.frame.items())
    names = {place: str(name) or f"column {place + 1}" for place, (name, x) in given if str(name) or x.notna().any()}
    index = pd.Index(names.values())
    twice = index[index.duplicated()]
    if len(twice):
        raise TabNclError(f"Two columns are called {twice[0]!r}; rename one.")
    return names


def _named(frame: pd.DataFrame, names: dict[int, str]) -> pd.DataFrame:
    return frame.iloc[:, list(names)].set_axis(list(names.values()), axis=1).reset_index(drop=True)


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
    rest: pd.DataFrame, frame: pd.DataFrame, has_channels: bool, options: ReadOptions, known: Reading
) -> tuple[list[str], Clock | None]:
    orders = (options.date_order,) if options.date_order else ("mdy", "dmy")
    read = partial(
        as_clock, orders=orders, likely_order=known.date_order, form=options.time_format or known.time_format
    )
    lone_number = rest.shape[1] == 1 and not has_channels and not holds_dates(rest.iloc[:, 0])
    if options.time_column == NO_COLUMN:
        return [], None
    names = [_find(options.time_column, frame, "--time-column")] if options.time_column else known.time_columns
    if names and set(names) <= set(frame if options.time_column else rest):
        found: tuple[list[str], Clock | None] = names, read(joined(frame, names))
    else:
        found = (
            ([], None)
            if lone_number or list(frame) == known.columns
            else choose_clock(rest, read, bool(options.time_format))
        )
    names, clock = found
    if clock is None:
        return found
    if clock.doubt:
        raise TabNclError(clock.doubt)
    unread = clock.written[np.isnan(clock.instants) & clock.written.notna()]
    if len(unread) > max(_UNREAD_SHARE * len(frame), _UNREAD_ROWS):
        raise TabNclError(
            f"{len(unread):,} times in column {names[0]!r}, such as {unread.iloc[0]!r}, cannot be read. Give their "
            "form with --time-format, such as '%d.%m.%Y %H:%M', or give --time-column none."
        )
    zone = options.timezone or known.timezone
    if zone and clock.dated:
        clock = replace(clock, local=in_zone(clock.instants, zone), zoned=True, written_in_utc=not clock.zoned)
    elif known.offsets and clock.dated and clock.zoned:
        clock = replace(clock, local=in_saved_zone(clock.instants, clock.local, known.offsets))
    return names, clock


def _why_not_a_channel(name: str, numbers: pd.Series | None, frame: pd.DataFrame, wanted: bool) -> str:
    if numbers is None:
        binary = pd.api.types.infer_dtype(frame[name]) == "bytes"
        return "holds binary data" if binary else "holds other times" if holds_dates(frame[name]) else "holds text"
    if not np.isfinite(numbers).any() and (len(frame) >= FEW_ROWS or not wanted):
        return "holds no values"
    if wanted:
        return ""
    if _is_label_like(name, frame[name]) or _LABEL_NAME.fullmatch(normalised_name(name)):
        return "holds labels"
    numbers_rows = counts(numbers) or (
        len(numbers) < 3 and normalised_name(name) != "index" and numbers.mod(1).eq(0).all()
    )
    leads = name == frame.columns[0] and len(numbers) > 2 and numbers.mod(1).eq(0).all()
    if numbers_rows and (
        _INDEX_NAME.fullmatch(normalised_name(name)) or leads or (len(numbers) > 2 and as_clock(numbers).dated)
    ):
        return "only counts the rows (--channels can name it)"
    saved_index = (
        re.fullmatch(r"column_1|unnamed_\d+", normalised_name(name))
        and numbers.is_unique
        and numbers.mod(1).eq(0).all()
    )
    return (
        "is a saved index (--channels can name it)"
        if saved_index and not frame.columns[1].startswith("column ")
        else ""
    )


def _is_label_like(name: str, column: pd.Series) -> bool:
    """Whether a column looks like labels.

    A sensor may be called `temperature_anomaly` too, but it holds more than 0 and 1.
    """
    return bool(_LABEL_LIKE_NAME.fullmatch(normalised_name(name))) and set(_words(column)) <= {
        *_LABEL_WORDS,
        "-1",
        "-999",
    }


def _words(column: pd.Series) -> pd.Series:
    return column.dropna().astype(str).str.strip().str.lower()


def _label_column(frame: pd.DataFrame, has_header: bool, options: ReadOptions) -> str | None:
    if options.label_column:
        return None if options.label_column == NO_COLUMN else _find(options.label_column, frame, "--label-column")
    named = [name for name in frame if _LABEL_NAME.fullmatch(normalised_name(name))]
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
    strange = sorted(set(words) - set(_LABEL_WORDS))
    if strange:
        raise TabNclError(
            f"Labels are 0 or 1, but column {column.name!r} holds {strange[0]!r}; "
            "name another with --label-column, or give --label-column none."
        )
    if len(words) < len(column):
        warn(f"{len(column) - len(words)} empty label(s) count as normal.", stacklevel=3)
    return words.map(_LABEL_WORDS).reindex(column.index, fill_value=False).to_numpy(dtype=bool)
