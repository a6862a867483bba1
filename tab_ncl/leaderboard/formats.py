"""A table as text, Markdown, CSV or LaTeX. In each, a name stays text whatever it holds."""

import re
from collections.abc import Collection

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
    if pd.isna(value):
        return ""
    return f"{value:.4f}" if isinstance(value, float) else " ".join(str(value).split())


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]&$~]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))


def escape_latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in text)


def as_markdown(table: pd.DataFrame, bold: Cells = ()) -> str:
    rows = [[escape_markdown(str(name)) for name in table], ["---"] * table.shape[1]]
    for position, row in enumerate(table.itertuples(index=False)):
        cells = zip(table, map(escape_markdown, map(format_cell, row)), strict=True)
        rows.append([f"**{cell}**" if (position, name) in bold else cell for name, cell in cells])
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)


def as_latex(table: pd.DataFrame, bold: Cells = ()) -> str:
    """It needs the package booktabs."""
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines += [" & ".join(escape_latex(str(name)) for name in table) + r" \\", r"\midrule"]
    for position, row in enumerate(table.itertuples(index=False)):
        cells = zip(table, map(escape_latex, map(format_cell, row)), strict=True)
        lines.append(
            " & ".join(rf"\textbf{{{cell}}}" if (position, name) in bold else cell for name, cell in cells) + r" \\"
        )
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def as_csv(table: pd.DataFrame) -> str:
    return guarded(table).to_csv(index=False, float_format="%.6f", lineterminator="\n")
