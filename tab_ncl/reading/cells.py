"""Numbers and dates as people write them."""

import re

import pandas as pd

from tab_ncl.errors import TabNclError

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_POINT = rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{3}})+|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}|[+-]?(?i:inf|infinity|nan)"
_COMMA = rf"[+-]?(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d+)?{_EXPONENT}|[+-]?(?i:inf|infinity|nan)"
_GROUPING_SPACE = r"(?<=\d)[ \u00a0\u202f'](?=\d{3}\b)"
_NUMBER = re.compile(f"{_POINT}|{_COMMA}")
_DATE = re.compile(
    r"(?<![\d.])\d{1,4}([-/.])\d\d?\1\d{1,4}(?![.\d])|(?<![\d.])\d\d?:\d\d(?!\d)|^\d{4}-\d\d$|^\d{8}T"
    r"|\d[- ][^\W\d]{3,9}[-., ]+\d|[^\W\d]{3,9}\.? \d+,? \d{4}"
)
_WITH_UNIT = re.compile(r"([+-]?)[$€£¥]?\s?([+-]?[\d.,]*\d)\s?((?:[^\W\d]|[%°$€£/²³]){0,8})")
_ASCII = {0x2212: "-"} | {0xFF01 + offset: chr(0x21 + offset) for offset in range(0x5E)}  # a minus, and full widths
_ACCOUNTING, _NEGATIVE = re.compile(r"^\((\d[\d., ]*)\)$|^(\d[\d., ]*)-$"), r"-\1\2"
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-", "bad", "err", "error")
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "mins": 60.0}
_SECONDS |= dict.fromkeys(("h", "hour", "hours"), 3600.0) | dict.fromkeys(("d", "day", "days"), 86400.0)
_PREFIXES = {"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_PREFIXES |= {"Mil": 1e6, "Bil": 1e9, "Tri": 1e12, "Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}


def kind(cell: str) -> str:
    cell = _ACCOUNTING.sub(_NEGATIVE, cell.strip().translate(_ASCII))
    if cell.lower() in _MISSING:
        return "empty"
    plain = re.sub(_GROUPING_SPACE, "", cell)
    if _NUMBER.fullmatch(plain):
        return "number"
    if _DATE.search(cell):
        return "date"
    return "number" if (parts := _WITH_UNIT.fullmatch(plain)) and _NUMBER.fullmatch(parts[2]) else "text"


def as_numbers(column: pd.Series, decimal: str | None, likely_decimal: str | None) -> pd.Series | None:
    """The column as floats if most of its cells are numbers; the others become gaps."""
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds()
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("float64")
    if pd.api.types.infer_dtype(column) == "bytes" or pd.api.types.is_datetime64_any_dtype(column):
        return None
    text = column.dropna().astype(str).str.strip().str.translate(_ASCII).str.replace(_ACCOUNTING, _NEGATIVE, regex=True)
    text = text[~text.str.lower().isin(_MISSING)].str.replace(_GROUPING_SPACE, "", regex=True)
    if text.str.lower().isin(["true", "false"]).all():
        return (text.str.lower() == "true").astype("float64").reindex(column.index)
    parts = text[~text.str.fullmatch(_NUMBER)].str.extract(f"^{_WITH_UNIT.pattern}$").dropna()
    text = (parts[0] + parts[1]).reindex(text.index).fillna(text) if len(parts) else text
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
    units = parts[2].reindex(digits.index, fill_value="")
    if (multipliers := _multipliers(set(units))) is None:
        # Among plain numbers, a few cells in some other unit are stray words.
        return digits[units == ""].astype("float64").reindex(column.index) if (units == "").mean() > 0.5 else None
    return (digits.astype("float64") * units.map(multipliers)).reindex(column.index)


def _multipliers(units: set[str]) -> dict[str, float] | None:
    """What turns each unit into the smallest of them. None unless all measure the same thing."""
    if len(units) < 2:
        return dict.fromkeys(units, 1.0)
    shortest = min(units - {""}, key=len)
    tables = [_SECONDS] + [
        {prefix + shortest[cut:]: size for prefix, size in _PREFIXES.items()} for cut in range(len(shortest), -1, -1)
    ]
    for table in tables:
        if units - {""} <= table.keys():
            sizes = {unit: table.get(unit, 1.0) for unit in units}
            return {unit: size / min(sizes.values()) for unit, size in sizes.items()}
    return None
