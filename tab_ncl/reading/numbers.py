"""Which decimal mark and unit each column has, judged by the whole table."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.reading.cells import NumericText
from tab_ncl.reading.delimited import ONE_COLUMN
from tab_ncl.reading.options import Dialect, ReadOptions

_MANY_WHOLE_NUMBERS = 0.1  # a measurement with three decimals is a whole number far less often than this


class NumericColumns(NamedTuple):
    """A table's numbers. Each field is by the column's name.

    Attributes:
        values: The columns that hold numbers, as floats.
        decimals: Their decimal marks, where those are known.
        units: The unit that each is now in, where that is new.
    """

    values: dict[str, pd.Series]
    decimals: dict[str, str]
    units: dict[str, str]


def numeric_columns(
    frame: pd.DataFrame,
    written: Callable[[], pd.DataFrame],
    delimiter: str | None,
    options: ReadOptions,
    known: Dialect,
) -> NumericColumns:
    """Read every column that holds numbers.

    Args:
        frame: The columns as pandas read them.
        written: Returns the same cells as the text that they were.
        delimiter: That of a text file, or None for any other source.
        options: The user's choices.
        known: How the source was read before.
    """
    values = {}
    texts = {}  # the columns that still have to be read from their text; None for one that holds words
    for name, column in frame.items():
        if pd.api.types.is_timedelta64_dtype(column):
            values[name] = column.dt.total_seconds()
        elif pd.api.types.is_numeric_dtype(column):
            values[name] = column.astype("float64")
        else:
            texts[name] = NumericText.of(column)

    # pandas has read every point as a decimal mark, but that in 1.013 may mark thousands.
    decimals = {}
    if delimiter and not options.decimal:
        for name, numbers in values.items():
            if not pd.api.types.is_float_dtype(frame[name]):
                continue
            sizes = numbers.dropna().abs()
            has_many_whole = (sizes % 1 == 0).mean() > _MANY_WHOLE_NUMBERS
            if not _could_be_thousands(sizes):
                decimals[name] = "."
            elif delimiter != "," or any(texts.values()) or "," in known.decimals.values() or has_many_whole:
                texts[name] = NumericText.of(written()[name].where(numbers.notna()))

    evident = {name: text.evident_mark for name, text in texts.items() if text and text.evident_mark} | decimals
    table_mark = _mark_of_table(set(evident.values()))
    # What was known before no longer holds if this table plainly has another mark.
    remembered = known.decimals if table_mark in (None, *known.decimals.values()) else {}
    units = {name: "" for name in values if name not in texts and name not in known.units}
    for name, text in texts.items():
        if text is None:
            continue
        mark = options.decimal or evident.get(name) or remembered.get(name) or table_mark
        mark = mark or _mark_by_delimiter(name, text.text, delimiter)
        read = text.numbers(mark or ".", known.units.get(name))
        if read is None:
            continue
        numbers, unit = read
        values[name] = numbers.reindex(frame.index)
        if mark:
            decimals[name] = mark
        if unit is not None:
            units[name] = unit

    for name in values:  # a column of whole numbers may have decimals in a later file
        if options.decimal:
            decimals.setdefault(name, options.decimal)
        elif table_mark and name not in known.decimals:
            decimals.setdefault(name, table_mark)
    return NumericColumns(values, decimals, units)


def _could_be_thousands(sizes: pd.Series) -> bool:
    """Whether each number is 0, or lies from 1 to 1,000 with three decimals at most."""
    return bool((sizes.round(3).eq(sizes) & (sizes.between(1, 1000) | sizes.eq(0))).all())


def _mark_of_table(evident: set[str | None]) -> str | None:
    """Return the decimal mark of a table whose columns show those marks. Where they differ, the point wins."""
    if not evident:
        return None
    return "." if "." in evident else ","


def _mark_by_delimiter(name: str, text: pd.Series, delimiter: str | None) -> str | None:
    """Return the decimal mark of a column such as 1.009, which both marks fit, or None if no cell has a mark.

    The mark is taken for decimals if it is the usual one with this delimiter. If it is not, or if a number such as 950
    stands beside 1.009, the user must say.
    """
    is_marked = text.str.contains("[.,]")
    if not is_marked.any():
        return None
    example = text[is_marked].iloc[0]
    mark = "," if "," in example else "."
    usual = {";": ",", ONE_COLUMN: mark}.get(delimiter or "", ".")
    if mark != usual or text[~is_marked].str.fullmatch(r"-?\d{3}").any():
        raise TabNclError(
            f"In column {name}, the mark in {example} could mark decimals or thousands; give --decimal , or --decimal ."
        )
    return mark
