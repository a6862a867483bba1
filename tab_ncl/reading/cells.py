"""Numbers and dates as people write them."""

import re
from dataclasses import dataclass

import pandas as pd

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_POINT = rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{3}})+|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}|[+-]?(?i:inf|infinity|nan)"
_COMMA = rf"[+-]?(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d+)?{_EXPONENT}|[+-]?(?i:inf|infinity|nan)"
_GROUPING_SPACE = r"(?<=\d)[ \u00a0\u202f'](?=\d{3}\b)"
_NUMBER = re.compile(f"{_POINT}|{_COMMA}")
_DATE = re.compile(
    r"(?<![\d.])\d{1,4}([-/.])\d\d?\1\d{1,4}(?![.\d])|(?<![\d.])\d\d?:\d\d(?!\d)|^\d{4}-\d\d$|^\d{8}T"
    r"|\d[- ][^\W\d]{3,9}[-., ]+\d|[^\W\d]{3,9}\.? \d+,? \d{4}|^[01]?\d/(19|20)\d\d$"
    r"|^(?i:jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec|\w+(?:uary|ber)|march|april|august)[- ](\d\d){1,2}$"
)
PERIOD = re.compile(
    r"^(?:(?P<year>(?:19|20)\d\d)[- ]?(?:M(?P<month>[01]?\d)|Q(?P<quarter>[1-4]))"
    r"|Q(?P<early_quarter>[1-4])[- /]?(?P<late_year>(?:19|20)\d\d))$",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"([+-]?)[$€£¥]?\s?([+-]?[\d.,]*\d)\s?((?:[KMBT] (?=\w+/))?(?:[^\W\d]|[%°$€£/²³]){0,9})")
_ASCII = {0x2212: "-"} | {0xFF01 + offset: chr(0x21 + offset) for offset in range(0x5E)}  # a minus, and full widths
_ASCII |= dict.fromkeys(map(ord, "<>≤≥"), " ")  # a reading beyond an instrument's range counts as its limit
_ACCOUNTING, _NEGATIVE = re.compile(r"^\((\d[\d., ]*)\)$|^(\d[\d., ]*)-$"), r"-\1\2"
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-", "bad", "err", "error")
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "mins": 60.0}
_SECONDS |= dict.fromkeys(("h", "hour", "hours"), 3600.0) | dict.fromkeys(("d", "day", "days"), 86400.0)
_PREFIXES = {"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_PREFIXES |= {"Mil": 1e6, "Bil": 1e9, "Tri": 1e12, "Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}


def kind(cell: str) -> str:
    cell = _ACCOUNTING.sub(_NEGATIVE, cell.translate(_ASCII).strip())
    if cell.lower() in _MISSING:
        return "empty"
    plain = re.sub(_GROUPING_SPACE, "", cell)
    if _NUMBER.fullmatch(plain):
        return "number"
    if _DATE.search(cell) or PERIOD.match(cell):
        return "date"
    parts = _WITH_UNIT.fullmatch(plain)
    return "number" if parts and _NUMBER.fullmatch(parts[2]) else "text"


@dataclass(frozen=True)
class Digits:
    """A column of text whose cells are mostly numbers, with their units taken off."""

    text: pd.Series
    units: pd.Series
    fits: dict[str, pd.Series]
    """For each decimal mark, the cells that it reads."""

    @classmethod
    def of(cls, column: pd.Series) -> "Digits | None":
        if pd.api.types.infer_dtype(column) == "bytes" or pd.api.types.is_datetime64_any_dtype(column):
            return None
        text = column.dropna().astype(str).str.translate(_ASCII).str.strip()
        text = text[~text.str.lower().isin(_MISSING)].str.replace(_ACCOUNTING, _NEGATIVE, regex=True)
        text = text.str.replace(_GROUPING_SPACE, "", regex=True)
        if text.str.lower().isin(["true", "false"]).all():
            text = (text.str.lower() == "true").astype(int).astype(str)
        parts = text[~text.str.fullmatch(_NUMBER)].str.extract(f"^{_WITH_UNIT.pattern}$").dropna()
        text = (parts[0] + parts[1]).reindex(text.index).fillna(text) if len(parts) else text
        fits = {".": text.str.fullmatch(_POINT), ",": text.str.fullmatch(_COMMA)}
        units = parts[2].str.replace(" ", "").reindex(text.index, fill_value="")
        return cls(text, units, fits) if 2 * (fits["."] | fits[","]).sum() >= len(text) else None

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark that reads more cells. Either reads 12, 1.013 and 1,013."""
        points, commas = (self.fits[mark].sum() for mark in ".,")
        return None if points == commas else "." if points > commas else ","

    def numbers(self, decimal: str, unit: str | None) -> tuple[pd.Series, str | None] | None:
        """Return the cells as floats in `unit`, or else in the smallest unit that they have, and that unit."""
        digits = self.text[self.fits[decimal]].str.replace("." if decimal == "," else ",", "").str.replace(",", ".")
        numbers = digits.astype("float64")
        units = self.units[digits.index]
        sizes = _multipliers({*units, *([] if unit is None else [unit])})
        if sizes is None:
            plain = units == (unit or "")  # among plain numbers, a few cells in some other unit are stray words
            return (numbers[plain], unit or "") if plain.mean() > 0.5 else None
        unit = min(sorted(sizes), key=sizes.__getitem__, default=None) if unit is None else unit
        return numbers * units.map(sizes).astype(float) / sizes.get(unit or "", 1), unit


def _multipliers(units: set[str]) -> dict[str, float] | None:
    """Return the size of each unit. None unless all measure the same thing."""
    if len(units) < 2:
        return dict.fromkeys(units, 1.0)
    shortest = min(units - {""}, key=len)
    prefixes = _PREFIXES | ({"B": 1e9} if "/" in shortest else {})  # Grafana's billion, as in `B req/s`
    stems = (shortest[cut:] for cut in range(len(shortest), -1, -1))
    for table in (_SECONDS, *({prefix + stem: size for prefix, size in prefixes.items()} for stem in stems)):
        if units - {""} <= table.keys():
            return {unit: table.get(unit, 1.0) for unit in units}
    return None
