"""Putting the report together."""

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from tab_ncl.benchmark.report.adapters import verdicts
from tab_ncl.benchmark.report.content import Content, headed
from tab_ncl.benchmark.report.traces import collect_traces
from tab_ncl.benchmark.results.formats import LATEX, format_cell
from tab_ncl.benchmark.results.tables import all_tables, describe_data, mixture
from tab_ncl.files import write_text

_PACKAGE = "tab_ncl.benchmark.report"
_SCRIPTS = ("tables.js", "figures.js", "trace.js", "pairs.js", "series.js")


def write_report(results: pd.DataFrame, runs: Sequence[Path], data: Path | None, path: Path) -> list[str]:
    """`runs` are folders that may hold scores. Returns why anything was left out."""
    content, traces = Content(results, all_tables(results)), collect_traces(results, runs, data)
    training = content.training_costs()
    for_scripts = content.figures_by_series() | {
        "ranks": content.ranks(),
        "costs": content.costs(),
        "training": training.to_dict("list"),
        "traces": traces.by_series,
        "distributions": [
            [name, (shares / shares.sum()).round(4).tolist()] for name, shares in traces.distributions.items()
        ],
        "latex": LATEX,
    }
    environment = Environment(loader=PackageLoader(_PACKAGE, "."), autoescape=True)
    environment.filters["cell"] = format_cell
    page = environment.get_template("page.html.jinja").render(
        content=content,
        note=describe_data(content.suite, runs),
        unranked=[name for name in content.board["detector"] if name not in content.ranked],
        empty=pd.DataFrame(),
        training=training,
        verdicts=verdicts(results),
        headed=headed,
        mixture=mixture(results),
        runs=[run.resolve().name for run in runs],
        published=headed(content.tables.get("published", pd.DataFrame())),
        omitted=traces.omitted,
        data=for_scripts,
        plotly=b64encode(get_plotlyjs().encode()).decode(),
        style=files(_PACKAGE).joinpath("page.css").read_text(encoding="utf-8"),
        script="\n".join(files(_PACKAGE).joinpath(name).read_text(encoding="utf-8") for name in _SCRIPTS),
    )
    write_text(path, page)
    return traces.omitted
