"""A paper's table: a row for each detector, and a column for each dataset or metric."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from tab_ncl.benchmark.results.comparison import PUBLISHED, WITHOUT_TIES, footnotes
from tab_ncl.benchmark.results.formats import as_csv, escape_latex, escape_markdown, latex_lines, markdown_lines
from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.statistics import LEVEL

_DECIMALS = 3
_LINE = 62  # characters of small type, capitals among them, that fit an article's line
_FIGURE_WIDTH, _GAP = 6, 1


@dataclass(frozen=True)
class _Style:
    best: str
    second: str
    differs: str
    published: str
    tied: str


_STYLES = {
    "text": _Style("[{}]", "({})", "*", "†", "‡"),
    "markdown": _Style("**{}**", "<u>{}</u>", r"\*", "†", "‡"),
    "latex": _Style(r"\textbf{{{}}}", r"\underline{{{}}}", r"\rlap{$^{*}$}", r"$^{\dagger}$", r"$^{\ddagger}$"),
}


def wide_table(by_metric: Mapping[str, pd.DataFrame], kind: str) -> str:
    """From each metric's `comparison`. One metric gives a column a dataset, and several give a column each."""
    metric, table = next(iter(by_metric.items()))
    count = len(table) // table.groupby(["dataset", "series"]).ngroups
    first, parts = table[:count], [table[start : start + count] for start in range(count, len(table), count)]
    columns = [(name, name, each[:count]) for name, each in by_metric.items()]
    if len(by_metric) == 1:
        columns = [*((part["dataset"].iloc[0], metric, part) for part in parts), (OVERALL.title(), metric, first)]
    if kind == "csv":
        figures = pd.concat([part[shown].reset_index(drop=True).rename(name) for name, shown, part in columns], axis=1)
        about = first[["detector", "source", *["conditions"] * bool(first["conditions"].any())]]
        untied = [first[WITHOUT_TIES]] * bool(gains_from_ties(first, metric).any())
        return as_csv(pd.concat([about, figures, *untied], axis=1)).rstrip("\n")

    style, escape = _STYLES[kind], {"latex": escape_latex, "markdown": escape_markdown}.get(kind, str)
    published = first["source"].str.startswith(PUBLISHED)
    names = [escape(name) + style.published * theirs for name, theirs in zip(first["detector"], published, strict=True)]
    cells = [[escape(name), *_cells(part, shown, style)] for name, shown, part in columns]
    marks = f"{style.best.format('best')} and {style.second.format('second')}"
    notes = [
        f"Mean {escape(', '.join(by_metric))} over {first['series'].iloc[0]} series, with the {marks} marked.",
        f"{_alone(style.differs)} Differs from {names[0]} by a paired test at 5{escape('%')}, with Holm's correction.",
    ]
    if any(gains_from_ties(part, shown).any() for _, shown, part in columns):
        notes.append(f"{style.tied} Raised by tied scores. The figure without them follows, and decides the marks.")
    notes += map(escape, footnotes(first))
    if kind == "latex":
        return _latex(["Detector", *names], cells, first["detector"].str.len().max(), notes)
    rows = list(zip(["Detector", *names], *cells, strict=True))
    if kind == "markdown":
        lines = markdown_lines(*rows)
    else:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", *notes])


def _alone(mark: str) -> str:
    return mark.removeprefix(r"\rlap")


def gains_from_ties(table: pd.DataFrame, metric: str) -> pd.Series:
    """Which rows of a `comparison` owe a digit that shows to tied scores."""
    return table[metric] - table[WITHOUT_TIES] >= 10**-_DECIMALS


def _cells(part: pd.DataFrame, metric: str, style: _Style) -> Iterator[str]:
    tied = gains_from_ties(part, metric)
    merits = part[metric].mask(tied, part[WITHOUT_TIES]).round(_DECIMALS)  # figures that read alike are marked alike
    for row, place in merits.rank(method="min", ascending=False).items():
        official, merit = (f"{x:.{_DECIMALS}f}" for x in (part.loc[row, metric], merits[row]))
        marked = {1: style.best, 2: style.second}.get(place, "{}").format(merit)
        yield (
            f"{official}{style.tied} " * bool(tied[row])
            + marked
            + style.differs * bool(part.loc[row, "p_holm"] < LEVEL)
        )


def _latex(names: list[str], columns: list[list[str]], name_width: int, notes: list[str]) -> str:
    """Columns that do not fit the line go on in a block below. It needs the package booktabs."""
    blocks: list[list[list[str]]] = []
    room = 0
    for column in columns:
        if (width := max(len(column[0]), _FIGURE_WIDTH * (1 + any(" " in x for x in column[1:]))) + _GAP) > room:
            blocks.append([names])
            room = _LINE - max(name_width, len(names[0]))
        blocks[-1].append(column)
        room -= width
    lines = [r"\begingroup\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\parindent}{0pt}"]
    for block in blocks:
        lines += [*latex_lines("l" + "c" * (len(block) - 1), *zip(*block, strict=True)), r"\par\smallskip"]
    return "\n".join([*lines, r"\raggedright", *notes, r"\par\endgroup"])
