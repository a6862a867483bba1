"""Which decimal mark and unit each column has, judged by the whole table."""

from collections.abc import Callable

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.reading.cells import Digits
from tab_ncl.reading.delimited import ONE_COLUMN
from tab_ncl.reading.options import Reading, ReadOptions


def numeric_columns(
    frame: pd.DataFrame,
    written: Callable[[], pd.DataFrame],
    delimiter: str | None,
    options: ReadOptions,
    known: Reading,
) -> tuple[dict[str, pd.Series], dict[str, str], dict[str, str]]:
    """Return the columns that hold numbers, and the decimal mark and the unit of each."""
    found = {}
    digits = {}
    decimals = {}
    units = dict[str, str]()
    for name, column in sorted(frame.items(), key=lambda item: pd.api.types.is_numeric_dtype(item[1])):  # text first
        if pd.api.types.is_timedelta64_dtype(column):
            column = column.dt.total_seconds()
        if not pd.api.types.is_numeric_dtype(column):
            digits[name] = Digits.of(column)
            continue
        found[name] = numbers = column.astype("float64")
        if delimiter and not options.decimal and pd.api.types.is_float_dtype(column):
            sizes = numbers.dropna().abs()
            if not (sizes.round(3).eq(sizes) & (sizes.between(1, 1000) | sizes.eq(0))).all():
                decimals[name] = "."
            elif (
                delimiter != ","
                or any(digits.values())
                or "," in known.decimals.values()
                or (sizes % 1 == 0).mean() > 0.1
            ):
                # Its points may mark thousands.
                digits[name] = Digits.of(written()[name].where(numbers.notna()))
    evident = {name: mark for name, each in digits.items() if each and (mark := each.evident_mark)} | decimals
    of_table = "," if "," in evident.values() and "." not in evident.values() else "." if evident else None
    for name, each in digits.items():
        remembered = known.decimals.get(name) if of_table in (None, *known.decimals.values()) else None
        mark = options.decimal or evident.get(name) or remembered or of_table
        if each and not mark:
            mark = _unambiguous_mark(name, each.text, delimiter)
        if each and (read := each.numbers(mark or ".", known.units.get(name))):
            found[name] = read[0].reindex(frame.index)
            decimals |= {name: mark} if mark else {}
            units |= {} if read[1] is None else {name: read[1]}
    everywhere = {
        name: mark for name in found if (mark := options.decimal or (None if name in known.decimals else of_table))
    }
    return found, everywhere | decimals, {name: "" for name in found if name not in {*digits, *known.units}} | units


def _unambiguous_mark(name: str, text: pd.Series, delimiter: str | None) -> str | None:
    """Choose the decimal mark for numbers that either reads: the one that goes with the delimiter, unless 950 stands
    beside 1.009.
    """
    marked = text.str.contains("[.,]")
    if not marked.any():
        return None
    example = text[marked].iloc[0]
    mark = "," if "," in example else "."
    usual = {";": ",", ONE_COLUMN: mark}.get(delimiter or "", ".")
    if mark != usual or text[~marked].str.fullmatch(r"-?\d{3}").any():
        raise TabNclError(
            f"In column {name}, the mark in {example} could mark decimals or thousands; give --decimal , or --decimal ."
        )
    return mark
