"""Numbers and dates as people write them."""

import re
from dataclasses import dataclass

import pandas as pd

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_NOT_FINITE = r"[+-]?(?i:inf|infinity|nan)"
_WITH_POINT = rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{3}})+|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}|{_NOT_FINITE}"  # 1,234.5
_WITH_COMMA = rf"[+-]?(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d+)?{_EXPONENT}|{_NOT_FINITE}"  # 1.234,5
_NUMBER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}")
_GROUPING_SPACE = r"(?<=\d)[ \u00a0\u202f'](?=\d{3}\b)"  # as in 1 234 and 1'234
_WITH_UNIT = re.compile(
    r"(?P<sign>[+-]?)[$€£¥]?\s?(?P<digits>[+-]?[\d.,]*\d)\s?"
    r"(?P<unit>(?:[KMBT] (?=\w+/))?(?:[^\W\d]|[%°$€£/²³]){0,9})"  # Grafana sets a prefix apart, as in `K req/s`
)
_ACCOUNTING_NEGATIVE = re.compile(r"^\((\d[\d., ]*)\)$|^(\d[\d., ]*)-$")  # (12) and 12-
_WITH_MINUS = r"-\1\2"

_DATE = re.compile(
    r"(?<![\d.])\d{1,4}([-/.])\d\d?\1\d{1,4}(?![.\d])"  # 2024-01-31 and 31.1.24
    r"|(?<![\d.])\d\d?:\d\d(?!\d)"  # 13:45
    r"|^\d{4}-\d\d$"  # 2024-01
    r"|^\d{8}T"  # 20240131T1345
    r"|\d[- ][^\W\d]{3,9}[-., ]+\d"  # 31 Jan 2024
    r"|[^\W\d]{3,9}\.? \d+,? \d{4}"  # Jan 31, 2024
    r"|^[01]?\d/(19|20)\d\d$"  # 01/2024
    r"|^(?i:jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec|\w+(?:uary|ber)|march|april|august)[- ](\d\d){1,2}$"
)
PERIOD = re.compile(
    r"^(?:(?P<year>(?:19|20)\d\d)[- ]?(?:M(?P<month>[01]?\d)|Q(?P<quarter>[1-4]))"  # 2015M01 and 2024-Q1
    r"|Q(?P<early_quarter>[1-4])[- /]?(?P<late_year>(?:19|20)\d\d))$",  # Q1 2024
    re.IGNORECASE,
)
EXCEL_ERROR = re.compile(r"#[A-Z/0]+[!?]?(\W|$)")
"""The start of a line that begins with a cell such as #DIV/0!. That is a gap, and no comment."""

_TO_ASCII = {0x2212: "-"}  # the minus sign
_TO_ASCII |= {0xFF01 + offset: chr(0x21 + offset) for offset in range(0x5E)}  # full-width characters
_TO_ASCII |= dict.fromkeys(map(ord, "<>≤≥"), " ")  # a reading beyond an instrument's range counts as its limit
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-", "bad", "err", "error")

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "mins": 60.0}
_SECONDS |= dict.fromkeys(("h", "hour", "hours"), 3600.0) | dict.fromkeys(("d", "day", "days"), 86400.0)
_PREFIXES = {"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_PREFIXES |= {"Mil": 1e6, "Bil": 1e9, "Tri": 1e12, "Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}


def cell_kind(cell: str) -> str:
    """Return what a cell holds: `empty`, `number`, `date` or `text`. A number may have a unit or a currency."""
    cell = _ACCOUNTING_NEGATIVE.sub(_WITH_MINUS, cell.translate(_TO_ASCII).strip())
    if cell.lower() in _MISSING:
        return "empty"
    ungrouped = re.sub(_GROUPING_SPACE, "", cell)
    if _NUMBER.fullmatch(ungrouped):
        return "number"
    if _DATE.search(cell) or PERIOD.match(cell):
        return "date"
    with_unit = _WITH_UNIT.fullmatch(ungrouped)
    if with_unit and _NUMBER.fullmatch(with_unit["digits"]):
        return "number"
    return "text"


@dataclass(frozen=True)
class NumericText:
    """A column of text whose cells are mostly numbers, before its decimal mark is known. Empty cells are left out.

    Attributes:
        text: The cells, with any unit taken off.
        units: Each cell's unit, or the empty string.
        fits: For each decimal mark, whether each cell is a number under it.
    """

    text: pd.Series
    units: pd.Series
    fits: dict[str, pd.Series]

    @classmethod
    def of(cls, column: pd.Series) -> "NumericText | None":
        """Take a column apart, or return None if fewer than half of its filled cells are numbers."""
        if pd.api.types.infer_dtype(column) == "bytes" or pd.api.types.is_datetime64_any_dtype(column):
            return None
        text = column.dropna().astype(str).str.translate(_TO_ASCII).str.strip()
        text = text[~text.str.lower().isin(_MISSING)]
        text = text.str.replace(_ACCOUNTING_NEGATIVE, _WITH_MINUS, regex=True)
        text = text.str.replace(_GROUPING_SPACE, "", regex=True)
        if text.str.lower().isin(["true", "false"]).all():
            text = (text.str.lower() == "true").astype(int).astype(str)

        with_units = text[~text.str.fullmatch(_NUMBER)].str.extract(f"^{_WITH_UNIT.pattern}$").dropna()
        if len(with_units):
            without_units = with_units["sign"] + with_units["digits"]
            text = without_units.reindex(text.index).fillna(text)
        units = with_units["unit"].str.replace(" ", "").reindex(text.index, fill_value="")

        fits = {".": text.str.fullmatch(_WITH_POINT), ",": text.str.fullmatch(_WITH_COMMA)}
        if (fits["."] | fits[","]).sum() < len(text) / 2:
            return None
        return cls(text, units, fits)

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark under which more cells are numbers, if one is. Both fit 12, 1.013 and 1,013."""
        points = self.fits["."].sum()
        commas = self.fits[","].sum()
        if points == commas:
            return None
        return "." if points > commas else ","

    def numbers(self, decimal: str, unit: str | None) -> tuple[pd.Series, str | None] | None:
        """Return the cells as floats and their common unit, or None if their units measure different things.

        Args:
            decimal: The decimal mark.
            unit: The unit that the column had before. Without one, the smallest among the cells is used.
        """
        thousands = "." if decimal == "," else ","
        digits = self.text[self.fits[decimal]].str.replace(thousands, "").str.replace(",", ".")
        numbers = digits.astype("float64")
        units = self.units[digits.index]

        every_unit = set(units)
        if unit is not None:
            every_unit.add(unit)
        sizes = _unit_sizes(every_unit)
        if sizes is None:
            is_usual = units == (unit or "")
            if is_usual.mean() > 0.5:  # the few cells in some other unit are stray words
                return numbers[is_usual], unit or ""
            return None
        if unit is None:
            unit = min(sorted(sizes), key=sizes.__getitem__, default=None)
        return numbers * units.map(sizes).astype(float) / sizes.get(unit or "", 1), unit


def _unit_sizes(units: set[str]) -> dict[str, float] | None:
    """Return the relative size of each unit, such as those of kB and MB, or None unless all measure the same thing."""
    if len(units) < 2:
        return dict.fromkeys(units, 1.0)
    named = units - {""}
    shortest = min(named, key=len)
    prefixes = dict(_PREFIXES)
    if "/" in shortest:
        prefixes["B"] = 1e9  # Grafana's billion, as in `B req/s`

    families = [_SECONDS]
    for cut in range(len(shortest), -1, -1):  # any ending of the shortest unit may be the one without a prefix
        families.append({prefix + shortest[cut:]: size for prefix, size in prefixes.items()})
    for sizes in families:
        if named <= sizes.keys():
            return {unit: sizes.get(unit, 1.0) for unit in units}
    return None
