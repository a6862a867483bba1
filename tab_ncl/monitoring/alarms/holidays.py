"""The days that the setting `holidays` names."""

import re
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.names import matching
from tab_ncl.reading.cells import cell_kind
from tab_ncl.reading.delimited import read_delimited
from tab_ncl.reading.formats import decoded, read_cells
from tab_ncl.reading.options import COMPRESSIONS, EXCEL, JSON, PARQUET, ReadOptions
from tab_ncl.reading.times import DAY, as_clock, date_orders, holds_dates

_YEARS = range(1970, 2100)


def calendars(wanted: Any, date_order: str | None = None) -> tuple[str, ...]:
    """Return the user's holidays as countries' codes and ISO dates, which unlike a file can be saved.

    Args:
        wanted: A country's code, a date or a file of dates, or a list of those.
        date_order: The user's `--date-order`.
    """
    if isinstance(wanted, str | PathLike) or not np.iterable(wanted):
        wanted = [wanted]
    found: list[str] = []
    for each in wanted:
        text = str(each)
        if re.fullmatch(r"\d{4}-\d\d-\d\d( 00:00:00.*)?", text):
            found.append(text[:10])
        elif Path(text).is_file():
            found += _dates(_cells_of(Path(text)), date_order)
        elif cell_kind(text) == "date":
            found += _dates([text], date_order)
        else:
            _of_country(text)  # which refuses an unknown code now
            found.append(text)
    return tuple(sorted(set(found)))


@cache
def holiday_days(entries: tuple[str, ...]) -> np.ndarray:
    """Return the days, counted from 1970, that the entries from `calendars` name."""
    dates = []
    for entry in entries:
        if entry[0].isdigit():
            dates.append(entry)
        else:
            dates += _of_country(entry)
    return np.array(dates, "datetime64[D]").astype(np.int64)


def _cells_of(path: Path) -> list[str]:
    """Return a file's column of dates. Lines that start with # are comments."""
    try:
        if path.suffix.lower() in (*EXCEL, *PARQUET, *JSON, *COMPRESSIONS):
            frame = read_cells(path, ReadOptions()).frame
        else:
            lines = decoded(path.read_bytes(), None, path.name).splitlines()
            text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
            frame = read_delimited(text, path.name, ReadOptions()).frame
    except TabNclError as error:
        raise TabNclError(f"--holidays {path} must have a date in each row, such as 2025-12-25. {error}") from error
    columns = [column.dropna() for _, column in frame.items()]
    for column in columns:
        if holds_dates(column):
            return list(column.astype(str))
    for column in columns:
        if pd.api.types.is_numeric_dtype(column) and len(column):
            clock = as_clock(column.rename("date"))  # which reads a spreadsheet's serial dates
            if clock.dated and not (clock.local % DAY).any():
                return list(pd.to_datetime(clock.local, unit="s").strftime("%Y-%m-%d"))
    raise TabNclError(f"--holidays {path} has no column of dates, such as 2025-12-25.")


def _dates(cells: list[str], date_order: str | None) -> list[str]:
    """Return the cells as ISO dates."""
    clock = as_clock(pd.Series(cells), date_orders(date_order))
    if clock.doubt:
        raise TabNclError(f"In --holidays, {clock.doubt}")
    is_unread = np.isnan(clock.local)
    if is_unread.any():
        raise TabNclError(f"In --holidays, {cells[is_unread.argmax()]!r} is no date.")
    return list(pd.to_datetime(clock.local, unit="s").strftime("%Y-%m-%d"))


@cache
def _of_country(code: str) -> list[str]:
    """Return the public holidays of a country such as DE, or of a region such as US-CA, as ISO dates."""
    import holidays

    country, _, region = code.partition("-")
    country = country.upper()
    regions = holidays.list_supported_countries().get(country)
    if regions is None or (region and not matching(region, regions)):
        raise TabNclError(f"--holidays {code} is neither a file nor a country's code, such as DE or US-CA.")
    subdivision = matching(region, regions)[0] if region else None
    with catch_warnings(action="ignore"):  # some calendars remark on years that they only estimate
        return [str(day) for day in holidays.country_holidays(country, subdivision, _YEARS)]
