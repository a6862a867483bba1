"""Detectors side by side, with the first tested against each of the others."""

import pandas as pd

from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.pools import OWN, Shared
from tab_ncl.benchmark.results.statistics import DATASETS_TEST, SERIES_TEST, holm, paired
from tab_ncl.errors import TabNclError

_TEST_COLUMNS = ["wins", "losses", *SERIES_TEST, *DATASETS_TEST]


def footnotes(about: pd.DataFrame) -> list[str]:
    """Return what a table or figure must say of itself, if its detectors differ in their source or conditions."""
    notes = []
    for heading, column in (("Not run alike", "conditions"), ("Sources", "source")):
        names = about[about[column] != ""].groupby(column, sort=False)["detector"].agg(", ".join)
        if len(names) and list(names.index) != [OWN]:
            notes.append(f"{heading}. " + "; ".join(f"{who}: {what}" for what, who in names.items()) + ".")
    return notes


def comparison(shared: Shared, groups: pd.Series | None = None) -> pd.DataFrame:
    """Return a row for each detector, overall and then on each dataset or each of the series' `groups`.

    The first detector is tested against each other. `attrs` names the `metric`, its `sign`, and any `untied` one.
    """
    if len(shared.about) < 2:
        raise TabNclError("Name two different detectors or more, each once.")
    protocol = shared.protocol
    metric = shared.metric
    scopes = "dataset"
    if groups is not None:
        scopes = groups.reindex(shared.figures.index.get_level_values("series")).array
    lines = []
    for scope, part in [(OVERALL, shared.figures), *shared.figures.groupby(scopes, observed=True)]:
        means = {metric.name: protocol.mean(part)}
        if shared.untied is not None and protocol.untied:
            means[protocol.untied] = protocol.mean(shared.untied.loc[part.index])
        for place, about in enumerate(shared.about.to_dict("records")):
            line = {"dataset": scope, **about, "series": len(part)}
            line |= {name: figures[place] for name, figures in means.items()}
            if place:
                test = paired(part[0], part[place], protocol.averages_datasets, metric.sign)
                line |= {"lead_of_first": test["gain"]} | {name: test[name] for name in _TEST_COLUMNS}
            lines.append(line)
    table = pd.DataFrame(lines).astype({"wins": "Int64", "losses": "Int64"})
    # The overall tests are one family, and all the datasets' tests are another.
    is_overall = table.index < len(shared.about)
    table.insert(table.columns.get_loc("p") + 1, "p_holm", table.groupby(is_overall)["p"].transform(holm))
    table.attrs = {
        "metric": metric.name,
        "sign": metric.sign,
        "untied": protocol.untied if shared.untied is not None else None,
        "datasets": len(shared.figures.index.unique("dataset")),
    }
    return table


def deciding_column(part: pd.DataFrame) -> str:
    """Return the column by which the best of some rows of a `comparison` is marked: the untied one, if all have it."""
    untied = part.attrs["untied"]
    return untied if untied and part[untied].notna().all() else part.attrs["metric"]


def gains_from_ties(part: pd.DataFrame) -> pd.Series:
    """Return which rows of a `comparison` owe a third decimal to tied scores."""
    if not part.attrs["untied"]:
        return pd.Series(False, part.index)
    return part.attrs["sign"] * (part[part.attrs["metric"]] - part[part.attrs["untied"]]) >= 0.001
