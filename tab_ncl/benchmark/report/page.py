"""Putting the report together, and a site with the report of each board."""

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from tab_ncl.benchmark.report.adapters import verdicts
from tab_ncl.benchmark.report.content import Content
from tab_ncl.benchmark.report.traces import Traces, collect_traces
from tab_ncl.benchmark.results import statistics
from tab_ncl.benchmark.results.formats import LATEX, format_cell
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.tables import caveats, describe_data, describe_ranking, describe_unranked
from tab_ncl.errors import TabNclError
from tab_ncl.files import write_text

_PACKAGE = "tab_ncl.benchmark.report"
_SCRIPTS = ("tables.js", "figures.js", "trace.js", "statistics.js", "pairs.js", "series.js")
_TEST_CONSTANTS = ("LEVEL", "FEWEST_UNITS", "DRAWS", "MOST_ENUMERATED", "TIE", "ROUNDING")


def write_report(ranking: Ranking, source_names: Sequence[str], data: Path | None, path: Path) -> list[str]:
    """Write the page, and return why anything was left out of it.

    Args:
        ranking: Of the results to show.
        source_names: What to call the folders or files that they came from.
        data: The suite's data, for the traces.
        path: The page's file.
    """
    traces = collect_traces(ranking.results, data)
    write_text(path, _page(ranking, source_names, traces))
    return traces.omitted


def write_site(boards: Sequence[Path], folder: Path) -> Path:
    """Write each board's report and a page that lists them, and return that page's path."""
    names = [board.resolve().name for board in boards]
    if len({*names, "index"}) <= len(names):
        raise TabNclError("Each board's page takes its folder's name, so those must differ, and none can be `index`.")
    listed = []
    for name, board in zip(names, boards, strict=True):
        ranking = Ranking.of(Results.read([board]))
        traces = Traces(omitted=["A board holds no series and no scores, so there are no traces."])
        write_text(folder / f"{name}.html", _page(ranking, [name], traces))
        listed.append({"name": name, "ranking": ranking, "about": describe_data(ranking.results)})
    write_text(folder / "index.html", _render("index.html.jinja", boards=listed))
    return folder / "index.html"


def _page(ranking: Ranking, source_names: Sequence[str], traces: Traces) -> str:
    """Return the report's HTML, with all the data and scripts that it needs to work offline."""
    results = ranking.results
    content = Content(ranking)
    training = content.training_costs()
    shares = [[name, (counts / counts.sum()).round(4).tolist()] for name, counts in traces.distributions.items()]
    for_scripts = content.figures_by_series() | {
        "ranks": content.ranks(),
        "costs": content.accuracy_and_time(),
        "training": training.where(training.notna(), None).to_dict("list"),
        "traces": traces.by_series,
        "distributions": shares,
        "latex": LATEX,
        "test": {name: getattr(statistics, name) for name in _TEST_CONSTANTS},
    }
    return _render(
        "page.html.jinja",
        content=content,
        results=results,
        ranking=ranking,
        about_data=describe_data(results),
        about_ranking=describe_ranking(ranking),
        about_unranked=describe_unranked(ranking),
        caveats=caveats(results, results.stale),
        sources=source_names,
        empty=pd.DataFrame(),
        training=training,
        verdicts=verdicts(results),
        omitted=traces.omitted,
        data=for_scripts,
        plotly=b64encode(get_plotlyjs().encode()).decode(),
        script="\n".join(map(_resource, _SCRIPTS)),
    )


def _render(template: str, **fields: Any) -> str:
    environment = Environment(loader=PackageLoader(_PACKAGE, "."), autoescape=True)
    environment.filters["cell"] = format_cell
    return environment.get_template(template).render(style=_resource("page.css"), **fields)


def _resource(name: str) -> str:
    return files(_PACKAGE).joinpath(name).read_text(encoding="utf-8")
