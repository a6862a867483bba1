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
from tab_ncl.reading.labels import find_label_column, looks_like_labels, read_labels
from tab_ncl.reading.numbers import numeric_columns
from tab_ncl.reading.options import NO_COLUMN, Dialect, NoRows, ReadOptions
from tab_ncl.reading.series import FEW_ROWS, series_columns
from tab_ncl.reading.table import Table
from tab_ncl.reading.time_column import choose_clock, times_in
from tab_ncl.reading.times import Clock, as_clock, date_orders, holds_dates, steps_evenly
from tab_ncl.reading.zones import in_saved_zone, in_zone, sampled_offsets

_INDEX_NAME = re.compile(r"|column_1|unnamed_\d+(_\d+)?|index|level_0|idx|row|id|index_level_\d+")
_UNNAMED_INDEX = re.compile(r"column_1|unnamed_\d+")
_MOST_OTHER_COLUMNS = 20  # beside the channels: times, labels and names
# More unreadable times than both of these are a way of writing that we do not know, and no accident.
_UNREAD_SHARE = 0.05
_UNREAD_ROWS = 2


def read_table(path: Path, options: ReadOptions | None = None) -> Table:
    """Read a file, and give each column its role. Whatever is left out is named in a warning."""
    options = options or ReadOptions()
    return as_table(read_cells(path, options), options)


def as_table(raw: RawTable, options: ReadOptions, known: Dialect | None = None) -> Table:
    """Give each column its role: first the labels, then the time, then the series' names. The rest are channels.

    Args:
        raw: The cells.
        options: The user's choices, which always win.
        known: How the source was read before. A few rows say little, so this decides whatever they leave open.
    """
    known = known or Dialect()
    is_far_too_wide = raw.frame.shape[1] > MAX_CHANNELS + _MOST_OTHER_COLUMNS
    if is_far_too_wide and not options.channels and not known.channels:
        require_within_limits(*raw.frame.shape)
    names = _column_names(raw, known)
    frame = _named(raw.frame, names)

    @cache
    def written() -> pd.DataFrame:
        """Return the frame's cells as the source spelt them. That reads a text file again, so it is put off."""
        if raw.as_written is None:
            return frame
        return _named(raw.as_written().loc[raw.frame.index], names)

    has_names = raw.has_header or list(frame) == known.columns
    has_known_channels = has_names and bool(known.channels) and set(known.channels) <= set(frame)
    known_channels = known.channels if has_known_channels else []
    chosen = [_find(name, frame, "--channels") for name in options.channels] or known_channels

    label = _label_column(frame, chosen, raw.has_header, options)
    ids = _stated_id_columns(frame, options, known.id_columns if has_known_channels else [])
    rest = frame.drop(columns=[name for name in frame if name in (label, *chosen, *ids)])

    time_columns, clock = _time_columns(rest, frame, bool(chosen), options, known)
    rest = rest.drop(columns=time_columns, errors="ignore")
    if clock is not None:
        _require_readable(clock, time_columns[0])
        clock = _in_its_zone(clock, options.timezone or known.timezone, known)
        if options.id_column is None and not ids:
            ids = series_columns(rest, written, clock)
            rest = rest.drop(columns=ids)

    if chosen:
        _warn_of_unchosen(list(rest), options, known)
    candidates = chosen or list(rest)
    numeric = numeric_columns(frame[candidates], written, raw.delimiter, options, known)
    channels = _channels(frame, candidates, numeric.values, known_channels, are_chosen=bool(chosen))

    offsets = known.offsets
    if not offsets and clock and clock.dated and clock.zoned:
        offsets = sampled_offsets(clock.instants, clock.local)
    dialect = Dialect(
        delimiter=raw.delimiter or known.delimiter,
        columns=list(frame),
        time_columns=time_columns,
        id_columns=ids,
        channels=list(channels),
        decimals=known.decimals | numeric.decimals,
        units=known.units | numeric.units,
        date_order=(clock and clock.date_order) or options.date_order or known.date_order,
        timezone=options.timezone or known.timezone,
        time_format=options.time_format or known.time_format,
        offsets=offsets,
    )
    return Table(
        channels=channels,
        clock=clock,
        labels=read_labels(frame[label]) if label else None,
        has_header=raw.has_header or has_known_channels,
        dialect=dialect,
        ids=written()[ids] if ids else None,
    )


def _column_names(raw: RawTable, known: Dialect) -> dict[int, str]:
    """Return a distinct name for each column, by its position. A leading or trailing delimiter makes no column."""
    if raw.frame.empty:
        raise NoRows("The file has no rows.")
    if not raw.has_header and raw.delimiter and len(known.columns) == raw.frame.shape[1]:
        return dict(enumerate(known.columns))
    names = {}
    for position, (name, column) in enumerate(raw.frame.items()):
        if str(name) or column.notna().any():
            names[position] = str(name) or f"column {position + 1}"
    index = pd.Index(names.values())
    twice = index[index.duplicated()]
    if len(twice):
        raise TabNclError(f"Two columns are called {twice[0]!r}; rename one.")
    return names


def _named(frame: pd.DataFrame, names: dict[int, str]) -> pd.DataFrame:
    """Return the columns at those positions, under those names."""
    return frame.iloc[:, list(names)].set_axis(list(names.values()), axis=1).reset_index(drop=True)


def _find(wanted: str, frame: pd.DataFrame, flag: str) -> str:
    """Return the column that a user's `flag` names: exactly, or in another case, or by its number from 1."""
    if wanted in frame:
        return wanted
    for name in frame:
        if name.lower() == wanted.lower():
            return name
    if wanted.isdigit() and 1 <= int(wanted) <= frame.shape[1]:
        return frame.columns[int(wanted) - 1]
    raise TabNclError(f"{flag}: there is no column {wanted!r}. {suggest(wanted, frame.columns)}")


def _label_column(frame: pd.DataFrame, channels: list[str], has_header: bool, options: ReadOptions) -> str | None:
    if options.label_column == NO_COLUMN:
        return None
    if options.label_column:
        return _find(options.label_column, frame, "--label-column")
    return find_label_column(frame.drop(columns=channels), has_header)


def _stated_id_columns(frame: pd.DataFrame, options: ReadOptions, known: list[str]) -> list[str]:
    """Return the columns that name series by `--id-column` or, without that, those of the `known` that are here."""
    if options.id_column is None:
        return [name for name in known if name in frame]
    if options.id_column == NO_COLUMN:
        return []
    if options.id_column in frame:  # a name may itself hold a comma
        return [_find(options.id_column.strip(), frame, "--id-column")]
    return [_find(name.strip(), frame, "--id-column") for name in options.id_column.split(",")]


def _time_columns(
    rest: pd.DataFrame, frame: pd.DataFrame, has_channels: bool, options: ReadOptions, known: Dialect
) -> tuple[list[str], Clock | None]:
    """Return the columns that hold the time, and their clock. `rest` are those of the `frame` without a role yet."""
    if options.time_column == NO_COLUMN:
        return [], None
    read = partial(
        as_clock,
        orders=date_orders(options.date_order),
        likely_order=known.date_order,
        form=options.time_format or known.time_format,
    )
    if options.time_column:
        name = _find(options.time_column, frame, "--time-column")
        return [name], read(frame[name])
    if known.time_columns and set(known.time_columns) <= set(rest):
        return known.time_columns, read(times_in(frame, known.time_columns))

    is_the_only_channel = rest.shape[1] == 1 and not has_channels and not holds_dates(rest.iloc[:, 0])
    had_no_time_before = list(frame) == known.columns
    if is_the_only_channel or had_no_time_before:
        return [], None
    return choose_clock(rest, read, has_format=bool(options.time_format))


def _require_readable(clock: Clock, column: str) -> None:
    if clock.doubt:
        raise TabNclError(clock.doubt)
    unread = clock.written[np.isnan(clock.instants) & clock.written.notna()]
    if len(unread) > max(_UNREAD_SHARE * len(clock.written), _UNREAD_ROWS):
        raise TabNclError(
            f"{len(unread):,} times in column {column!r}, such as {unread.iloc[0]!r}, cannot be read. Give their "
            "form with --time-format, such as '%d.%m.%Y %H:%M', or give --time-column none."
        )


def _in_its_zone(clock: Clock, zone: str | None, known: Dialect) -> Clock:
    """Return the clock with its local times in the user's `zone`, or else in the zone that the source had before."""
    if not clock.dated:
        return clock
    if zone:
        return replace(clock, local=in_zone(clock.instants, zone), zoned=True, written_in_utc=not clock.zoned)
    if known.offsets and clock.zoned:
        return replace(clock, local=in_saved_zone(clock.instants, clock.local, known.offsets))
    return clock


def _warn_of_unchosen(columns: list[str], options: ReadOptions, known: Dialect) -> None:
    new = [name for name in columns if name not in known.columns]
    if options.channels and columns:
        warn(f"The columns {columns} are not among the channels asked for, and are left out.", stacklevel=3)
    elif new:
        warn(f"The columns {new} are not among the saved channels, and are left out.", stacklevel=3)


def _channels(
    frame: pd.DataFrame, candidates: list[str], values: dict[str, pd.Series], known: list[str], are_chosen: bool
) -> pd.DataFrame:
    """Return the `candidates` that are channels, and warn of the others.

    Args:
        frame: All the columns, as they were read.
        candidates: The columns without another role.
        values: The numbers of those that hold any.
        known: The channels that the source had before. They stay channels, whatever they hold now.
        are_chosen: Whether the candidates were asked for, by the user or by an earlier file.
    """
    channels = {}
    for name in candidates:
        numbers = values.get(name)
        if numbers is None and (name in known or (are_chosen and len(frame) < FEW_ROWS)):
            numbers = pd.Series(np.nan, frame.index)  # in a row or two, a fault code does not make a column text
        if name not in known:
            why = _why_not_a_channel(name, numbers, frame, is_wanted=are_chosen or len(candidates) == 1)
            if why:
                warn(f"Column {name!r} {why}, and is left out.", stacklevel=3)
                continue
        channels[name] = numbers
        words = frame[name][pd.isna(numbers)].dropna()
        if len(words):
            example = words.iloc[0]
            warn(
                f"{len(words):,} cell(s) of {name!r}, such as {example!r}, are no numbers, and are gaps.", stacklevel=3
            )
    if not channels:
        raise TabNclError("There is no numeric column to score; --delimiter, --decimal or --channels may settle it.")
    require_within_limits(len(frame), len(channels))
    return pd.DataFrame(channels)


def _why_not_a_channel(name: str, numbers: pd.Series | None, frame: pd.DataFrame, is_wanted: bool) -> str:
    """Return why a column is left out, or the empty string. One that `is_wanted` need only hold numbers."""
    if numbers is None:
        if pd.api.types.infer_dtype(frame[name]) == "bytes":
            return "holds binary data"
        return "holds other times" if holds_dates(frame[name]) else "holds text"
    if not np.isfinite(numbers).any() and (len(frame) >= FEW_ROWS or not is_wanted):
        return "holds no values"
    if is_wanted:
        return ""
    if looks_like_labels(name, frame[name]):
        return "holds labels"
    if _counts_rows(name, numbers, is_first=name == frame.columns[0]):
        return "only counts the rows (--channels can name it)"
    is_the_only_unnamed = _UNNAMED_INDEX.fullmatch(normalised_name(name)) and not frame.columns[1].startswith("column ")
    if is_the_only_unnamed and numbers.is_unique and _are_whole(numbers):
        return "is a saved index (--channels can name it)"
    return ""


def _counts_rows(name: str, numbers: pd.Series, is_first: bool) -> bool:
    """Whether a column is a row number or a second clock. An even ramp is otherwise a channel like any other."""
    name = normalised_name(name)
    is_named_so = bool(_INDEX_NAME.fullmatch(name))
    if len(numbers) < 3:  # too few rows to show their steps, and `index` may then be a price index
        return is_named_so and name != "index" and _are_whole(numbers)
    if not steps_evenly(numbers):
        return False
    return is_named_so or (is_first and _are_whole(numbers)) or as_clock(numbers).dated


def _are_whole(numbers: pd.Series) -> bool:
    return bool(numbers.mod(1).eq(0).all())
