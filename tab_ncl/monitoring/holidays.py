"""The days that `--holidays` names."""

import re
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.reading.cells import kind
from tab_ncl.reading.formats import decoded
from tab_ncl.reading.times import DAY, as_clock

_YEARS = range(1970, 2100)


def holiday_days(given: Any, date_order: str | None) -> tuple[int, ...]:
    """In days since 1970, from a country's code such as `DE` or `US-CA`, a file with a date on each line, or dates."""
    if not isinstance(given, str | Path):
        dates = [str(date) for date in given]
    elif Path(given).is_file():
        lines = decoded(Path(given).read_bytes(), None, str(given)).splitlines()
        cells = ([cell.strip('" ') for cell in re.split("[,;\t]", line)] for line in lines if line.strip())
        found = [(next((cell for cell in row if kind(cell) == "date"), None), row[0]) for row in cells]
        if wrong := [first for date, first in found[1:] if date is None and not first.startswith("#")]:
            raise TabNclError(f"The line {wrong[0]!r} of {given} holds no date, such as 2025-12-25.")
        dates = [date for date, _ in found if date]
    else:
        dates = _of_country(str(given))
    if not dates:
        raise TabNclError(f"--holidays {given} names no date.")
    clock = as_clock(pd.Series(dates), (date_order,) if date_order else ("mdy", "dmy"))
    if clock.doubt or np.isnan(clock.local).any():
        raise TabNclError(f"In --holidays, {clock.doubt or f'{dates[np.isnan(clock.local).argmax()]!r} is no date.'}")
    return tuple(np.unique(clock.local // DAY).astype(int).tolist())


def _of_country(code: str) -> list[str]:
    import holidays

    country, _, region = code.upper().partition("-")
    try:
        with catch_warnings(action="ignore"):  # some calendars remark on years that they only estimate
            return [str(day) for day in holidays.country_holidays(country, region or None, _YEARS)]
    except NotImplementedError as error:
        raise TabNclError(f"--holidays {code} is neither a file nor a country's code, such as DE or US-CA.") from error
