"""A paper's table: a row for each detector, and a column for each dataset or metric."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from tab_ncl.benchmark.results.comparison import deciding_column, footnotes, gains_from_ties
from tab_ncl.benchmark.results.formats import as_csv, escape_latex, escape_markdown, latex_lines, markdown_lines
from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.pools import PUBLISHED
from tab_ncl.benchmark.results.statistics import FEWEST_UNITS, LEVEL

_DECIMALS = 3
_LINE = 62  # characters of small type, capitals among them, that fit an article's line
_FIGURE_WIDTH = 7  # characters, with its marks
_GAP = 1  # characters between two columns


@dataclass(frozen=True)
class _Style:
    """One format's templates for the `best` and the `second` figure, and its marks for the table's notes."""

    best: str
    second: str
    differs: str
    published: str
    tied: str
    generalises: str


_STYLES = {
    "text": _Style("[{}]", "({})", "*", "†", "‡", "§"),
    "markdown": _Style("**{}**", "<u>{}</u>", r"\*", "†", "‡", "§"),
    "latex": _Style(r"\textbf{{{}}}", r"\underline{{{}}}", r"$^{*}$", r"$^{\dagger}$", r"$^{\ddagger}$", r"$^{\S}$"),
}


def wide_table(by_metric: Mapping[str, pd.DataFrame], kind: str) -> str:
    """Return the table from each metric's `comparison`. One metric gives a column a dataset, and several one each."""
    table = next(iter(by_metric.values()))
    count = len(table) // table.groupby(["dataset", "series"]).ngroups  # of the detectors, which each part lists
    overall = table[:count]
    columns = [(name, each[:count]) for name, each in by_metric.items()]
    if len(by_metric) == 1:
        parts = [table[start : start + count] for start in range(count, len(table), count)]
        columns = [*((part["dataset"].iloc[0], part) for part in parts), (OVERALL.title(), overall)]
    if kind == "csv":
        return _csv(overall, columns)
    style = _STYLES[kind]
    escape = {"latex": escape_latex, "markdown": escape_markdown}.get(kind, str)
    names = [
        escape(name) + (style.published if source.startswith(PUBLISHED) else "")
        for name, source in zip(overall["detector"], overall["source"], strict=True)
    ]
    cells = [[escape(name), *_cells(part, style)] for name, part in columns]
    notes = _notes(list(by_metric), [part for _, part in columns], names[0], style, escape)
    notes += map(escape, footnotes(overall))
    if kind == "latex":
        return _latex(["Detector", *names], cells, overall["detector"].str.len().max(), notes)
    rows = list(zip(["Detector", *names], *cells, strict=True))
    if kind == "markdown":
        lines = markdown_lines(*rows)
    else:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", *notes])


def _csv(overall: pd.DataFrame, columns: list[tuple[str, pd.DataFrame]]) -> str:
    table = overall[["detector", "source"]]
    if overall["conditions"].any():
        table = table.assign(conditions=overall["conditions"])
    figures = [part[part.attrs["metric"]].reset_index(drop=True).rename(name) for name, part in columns]
    untied = overall.attrs["untied"]
    if gains_from_ties(overall).any() and untied not in dict(columns):
        figures.append(overall[untied])
    return as_csv(pd.concat([table, *figures], axis=1)).rstrip("\n")


def _notes(
    metrics: list[str], parts: list[pd.DataFrame], first: str, style: _Style, escape: Callable[[str], str]
) -> list[str]:
    overall = parts[-1]
    marks = f"{style.best.format('best')} and {style.second.format('second')}"
    level = escape(f"{LEVEL:.0%}")
    notes = [
        f"Mean {escape(', '.join(metrics))} over {overall['series'].iloc[0]} series, with the {marks} marked.",
        f"{style.differs} Differs from {first} on these series, by a paired test at {level} with Holm's correction.",
    ]
    if overall.attrs["datasets"] >= FEWEST_UNITS:
        notes.append(f"{style.generalises} Differs when whole datasets are flipped, and so should on new datasets.")
    else:
        notes.append("There are too few datasets to say what holds on new ones.")
    tied = [part for part in parts if gains_from_ties(part).any()]
    if tied:
        untied = escape(tied[0].attrs["untied"])
        notes.append(f"{style.tied} Raised by tied scores. {untied} follows; where all have it, it decides the marks.")
    return notes


def _cells(part: pd.DataFrame, style: _Style) -> Iterator[str]:
    """Yield each detector's figure in one column as text, with its marks."""
    metric = part.attrs["metric"]
    untied = part.attrs["untied"]
    is_tied = gains_from_ties(part)
    deciding = deciding_column(part) if is_tied.any() else metric
    # Figures that read alike are marked alike.
    places = (part.attrs["sign"] * part[deciding]).round(_DECIMALS).rank(method="min", ascending=False)
    for row, line in part.iterrows():
        mark = {1: style.best, 2: style.second}.get(places[row], "{}").format
        official = f"{line[metric]:.{_DECIMALS}f}"
        if not is_tied[row]:
            cell = mark(official)
        elif deciding == metric:
            cell = f"{mark(official)}{style.tied} {line[untied]:.{_DECIMALS}f}"
        else:
            cell = f"{official}{style.tied} {mark(f'{line[untied]:.{_DECIMALS}f}')}"
        if line["p_holm"] < LEVEL:
            cell += style.differs
        if line["p_datasets"] < LEVEL:
            cell += style.generalises
        yield cell


def _latex(names: list[str], columns: list[list[str]], name_width: int, notes: list[str]) -> str:
    """Return the table as LaTeX, for the package booktabs. Columns that do not fit the line go on in a block below."""
    blocks: list[list[list[str]]] = []
    room = 0
    for column in columns:
        heading, *cells = column
        figures_in_a_cell = 2 if any(" " in cell for cell in cells) else 1  # an untied figure may follow
        width = max(len(heading), _FIGURE_WIDTH * figures_in_a_cell) + _GAP
        if width > room:
            blocks.append([names])
            room = _LINE - max(name_width, len(names[0]))
        blocks[-1].append(column)
        room -= width
    lines = [r"\begingroup\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\parindent}{0pt}"]
    for block in blocks:
        lines += [*latex_lines("l" + "c" * (len(block) - 1), *zip(*block, strict=True)), r"\par\smallskip"]
    return "\n".join([*lines, r"\raggedright", *notes, r"\par\endgroup"])
