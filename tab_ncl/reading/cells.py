"""Numbers and dates as people write them."""

import re
import warnings

import pandas as pd

from tab_ncl.errors import TabNclError

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_POINT = rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{3}})+|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}|[+-]?(?i:inf|infinity|nan)"
_COMMA = rf"[+-]?(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d+)?{_EXPONENT}|[+-]?(?i:inf|infinity|nan)"
_GROUPING_SPACE = r"(?<=\d)[ \u00a0\u202f'](?=\d{3}\b)"
_NUMBER = re.compile(f"{_POINT}|{_COMMA}")
_DATE = re.compile(
    r"\d[-/.]\d+[-/.]\d|\d:\d\d|^\d{4}-\d\d$|^\d{8}T|\d[- ][^\W\d]{3,9}[-., ]+\d|[^\W\d]{3,9}\.? \d+,? \d{4}"
)
_DATE_SAMPLE = 50


def kind(cell: str) -> str:
    cell = cell.strip()
    if not cell or cell.lower() in ("na", "n/a", "#n/a", "null"):
        return "empty"
    if _NUMBER.fullmatch(re.sub(_GROUPING_SPACE, "", cell)):
        return "number"
    return "date" if _DATE.search(cell) else "text"


def as_numbers(column: pd.Series, decimal: str | None, likely_decimal: str | None) -> pd.Series | None:
    """The column as floats if most of its cells are numbers; the others become gaps."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("float64")
    text = column.dropna().astype(str).str.strip().str.replace("\u2212", "-")
    text = text[text != ""].str.replace(_GROUPING_SPACE, "", regex=True)
    if text.str.lower().isin(["true", "false"]).all():
        return (text.str.lower() == "true").astype("float64").reindex(column.index)
    fits = {".": text.str.fullmatch(_POINT), ",": text.str.fullmatch(_COMMA)}
    if 2 * (fits["."] | fits[","]).sum() < len(text):
        return None
    if decimal is None:
        tied = fits["."].sum() == fits[","].sum() and text[fits[","]].str.contains(",").any()
        if tied and likely_decimal is None:
            example = text[text.str.contains(",")].iloc[0]
            raise TabNclError(
                f"In column {column.name}, the comma of {example} could mark decimals or thousands; "
                "give --decimal , or --decimal ."
            )
        decimal = likely_decimal if tied and likely_decimal else max(fits, key=lambda mark: fits[mark].sum())
    digits = text[fits[decimal]].str.replace("." if decimal == "," else ",", "").str.replace(",", ".")
    return digits.astype("float64").reindex(column.index)


def holds_dates(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return False
    sample = column.dropna().head(_DATE_SAMPLE).astype(str)
    return 2 * sum(kind(cell) == "date" for cell in sample) > len(sample)


def as_instants(column: pd.Series) -> pd.Series:
    """Something to compare times by. Of day first and month first, the reading that keeps the rows in order wins."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on every format that it has to guess
        readings = []
        for options in ({"format": "ISO8601"}, {}, {"dayfirst": True}):
            instants = pd.to_datetime(column.astype(str), errors="coerce", utc=True, **options)
            if instants.is_monotonic_increasing:
                return instants
            readings.append(instants)
    return min(readings, key=lambda instants: (instants.isna().sum(), (instants < instants.shift()).sum()))
