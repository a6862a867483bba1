"""A table as text, Markdown, CSV or LaTeX. In each, a name stays text whatever it holds."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

import pandas as pd

from tab_ncl.files import guarded

LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
Cells = Collection[tuple[int, str]]
"""Each a row's position and a column's name."""


def format_cell(value: object) -> str:
    """Return a cell as one line of text. A float has four decimals, and a gap is empty."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.4f}"
    return " ".join(str(value).split())


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]&$~]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))


def escape_latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in text)


def _cells(table: pd.DataFrame, escape: Callable[[str], str], bold: Cells, in_bold: str) -> Iterator[list[str]]:
    """Yield the heading and then each row as escaped text. The `bold` cells are put into the template `in_bold`."""
    yield [escape(str(name)) for name in table]
    for position, row in enumerate(table.itertuples(index=False)):
        cells = zip(table, map(escape, map(format_cell, row)), strict=True)
        yield [in_bold.format(cell) if (position, name) in bold else cell for name, cell in cells]


def markdown_lines(heading: Sequence[str], *rows: Sequence[str]) -> list[str]:
    """Return the lines of a Markdown table, from cells that are escaped already."""
    return [f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)]


def latex_lines(alignment: str, *rows: Sequence[str]) -> list[str]:
    """Return the lines of a LaTeX table, from cells that are escaped already, the heading first.

    It needs the package booktabs.
    """
    heading, *body = (" & ".join(row) + r" \\" for row in rows)
    return [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        heading,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]


def as_markdown(table: pd.DataFrame, bold: Cells = ()) -> str:
    return "\n".join(markdown_lines(*_cells(table, escape_markdown, bold, "**{}**")))


def as_latex(table: pd.DataFrame, bold: Cells = ()) -> str:
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    return "\n".join(latex_lines(alignment, *_cells(table, escape_latex, bold, r"\textbf{{{}}}")))


def as_csv(table: pd.DataFrame) -> str:
    return guarded(table).to_csv(index=False, float_format="%.6f", lineterminator="\n")
