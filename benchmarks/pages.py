"""Tables that the docs take from the committed rows. Each stands between `<!-- NAME -->` and `<!-- end -->`."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]


def figure(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.3f}"


def markdown(rows: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def with_tables(text: str, tables: Mapping[str, str]) -> str:
    for name, table in tables.items():
        before, start, rest = text.partition(f"<!-- {name} -->\n")
        _, end, after = rest.partition("<!-- end -->")
        if not end:
            raise ValueError(f"The page has no place for the table {name!r}.")
        text = f"{before}{start}{table}\n{end}{after}"
    return text


def update(page: str, tables: Mapping[str, str], check: bool) -> int:
    """Write `tables` into `page`, or with `check` only compare them. Returns the exit code."""
    before = (ROOT / page).read_text(encoding="utf-8")
    after = with_tables(before, tables)
    if not check:
        (ROOT / page).write_text(after, encoding="utf-8")
    elif after != before:
        print(f"The tables in {page} differ from the rows. Run this again without --check.")
        return 1
    return 0
