"""Write the tables of docs/reproduction.md from the committed rows, or with --check fail if they differ from them.

python -m benchmarks.reproduction_tables [--check]
"""

import sys
from functools import cache

import pandas as pd

from benchmarks.pages import ROOT, figure, markdown, update
from benchmarks.studies.table_1 import CLOSE, crossed_ucr, paper
from tab_ncl.benchmark.results.results import Results

BACKBONES = ("Chronos", "TTM", "TSPulse")
COMPLETE = ["NAB", "MSL", "SMAP"]
SHORT = [*COMPLETE, "IOPS"]
DATASETS = [*SHORT, "UCR", "NYC"]
CLOSEST = "+NCL[gate=0.25,head=per-patch,head_units=series]"


@cache
def board(name: str) -> Results:
    return Results.read([ROOT / "leaderboards" / name])


@cache
def on_tab() -> pd.DataFrame:
    """Return VUS-PR by series on the two TAB boards. A detector that is on both comes from the main one."""
    main = board("tab").figures("VUS-PR")
    studies = board("tab-studies").figures("VUS-PR")
    return main.join(studies.drop(columns=main.columns, errors="ignore"))


def means(detector: str, datasets: list[str]) -> pd.Series:
    """By dataset. One that lacks a series has no mean."""
    return on_tab()[detector].groupby("dataset").agg(lambda scores: scores.mean(skipna=False))[datasets]


def label(name: str, **settings: object) -> str:
    shown = ",".join(f"{key}={value}" for key, value in settings.items() if value is not None)
    return f"{name}[{shown}]" if shown else name


def beside_the_paper(detectors: list[str], datasets: list[str], theirs: dict[str, str] | None = None) -> str:
    """`theirs` has the paper's name for each detector whose name differs from it."""
    rows = [["Detector", *datasets]]
    for detector in detectors:
        ours = means(detector, datasets)
        published = paper().reindex([(theirs or {}).get(detector, detector)]).iloc[0]
        cells = []
        for name in datasets:
            cell = figure(ours[name])
            if pd.notna(ours[name]) and pd.notna(published[name]):
                cell += f" ({published[name]:.3f})"
            cells.append(cell)
        rows.append([f"`{detector}`", *cells])
    return markdown(rows)


def main_results() -> str:
    adapters = ("", "+NCL", "+NCL-Untrained", "+Halfway", "+Smooth")
    detectors = [backbone + adapter for backbone in BACKBONES for adapter in adapters]
    raw = {f"{name}[units=raw]": name for name in ("Last-1", "Last-3")}
    return beside_the_paper(["Last-1", "Last-3", *raw, *detectors, "TimesFM", "TimesFM+NCL"], DATASETS, raw)


def crossed() -> str:
    table = pd.read_csv(ROOT / "leaderboards/tab-studies/crossed-readings.csv", index_col="reading")
    named = {
        "The default": "encoder,window,concatenated,5,0.5,product",
        "The closest: `head_units=series`, `head=per-patch`, `gate=0.25`": "encoder,series,per-patch,5,0.25,product",
        "The default, trained for 500 steps": "encoder,window,concatenated,500,0.5,product",
        "`parts=N`, which gains 50% on IOPS in the paper": "N,product",
        "The misalignment alone": "encoder,window,concatenated,5,misalignment",
        "No NCL": "plain",
    }
    rows = [["Reading", "Mean miss", "Largest miss", f"Cells within {CLOSE}", "TTM on IOPS", "TTM on SMAP"]]
    for name, reading in named.items():
        row = table.loc[reading]
        misses = map(figure, row[["mean_miss", "largest_miss"]])
        cells = map(figure, row[["TTM IOPS", "TTM SMAP"]])
        rows.append([name, *misses, f"{row['within']:.0f}", *cells])
    return markdown(rows)


def closest() -> str:
    detectors = [backbone + adapter for backbone in BACKBONES for adapter in (CLOSEST, "+Shrunk[gate=0.25]")]
    return beside_the_paper(detectors, DATASETS, {backbone + CLOSEST: f"{backbone}+NCL" for backbone in BACKBONES})


def held_out() -> str:
    by_series = on_tab().drop("NYC", level="dataset")
    rest_of_ucr = by_series.loc[["UCR"]].drop(crossed_ucr(), level="series")
    scopes = {
        "Chronos and TTM, on all five datasets": (BACKBONES[:2], by_series),
        f"Chronos and TTM, on the {len(rest_of_ucr)} UCR series left out of the crossing": (BACKBONES[:2], rest_of_ucr),
        "TSPulse, which was left out of the crossing": (BACKBONES[2:], by_series),
        "All three, on IOPS": (BACKBONES, by_series.loc[["IOPS"]]),
        "All three, on the other four datasets": (BACKBONES, by_series.drop("IOPS", level="dataset")),
        "All three, on all five datasets": (BACKBONES, by_series),
        "All three, on NYC, which was left out of the crossing": (BACKBONES, on_tab().loc[["NYC"]]),
    }
    rows = [["Cells", "The default's mean miss", "The closest reading's", "Cells where it is the closer"]]
    for name, (backbones, scores) in scopes.items():
        by_dataset = scores.groupby("dataset").agg(lambda each: each.mean(skipna=False))
        default, other = (
            pd.concat((by_dataset[x + reading] - paper().loc[f"{x}+NCL", by_dataset.index]).abs() for x in backbones)
            for reading in ("+NCL", CLOSEST)
        )
        closer = f"{(other < default).sum()} of {len(other)}"
        rows.append([name, figure(default.mean(skipna=False)), figure(other.mean(skipna=False)), closer])
    return markdown(rows)


def multivariate() -> str:
    mean = board("tsb-ad-m").figures("VUS-PR").mean(skipna=False)
    adapters = ("", "+NCL", "+NCL-Untrained", "+Halfway", "+Shrunk", "+Smooth")
    rows = [["Backbone", *(f"`X{adapter}`" for adapter in adapters)]]
    for backbone, horizon in zip(BACKBONES, (32, 32, None), strict=True):
        rows.append([backbone, *(figure(mean[label(backbone + adapter, horizon=horizon)]) for adapter in adapters)])
    return markdown(rows)


def rivals() -> str:
    studies = board("tab-studies").rows
    mean = board("tab-studies").figures("VUS-PR").groupby("dataset").mean().loc[COMPLETE].mean(skipna=False)
    rows = [["Detector", *BACKBONES, "Weights trained, for Chronos", "Median time to fit, for Chronos"]]
    for adapter in ("", "+NCL", "+CoRA", "+LoRA", "+Finetune"):
        labels = [label(x + adapter, horizon=horizon) for x, horizon in zip(BACKBONES, (16, 16, None), strict=True)]
        chronos = studies[studies["detector"] == labels[0]]
        cost = [f"{chronos['trainable_parameters'].max():,}", f"{chronos['fit_seconds'].median():.2f} s"]
        rows.append([f"`X{adapter}`", *map(figure, mean[labels]), *(cost if adapter else ["", ""])])
    return markdown(rows)


def baselines() -> str:
    return beside_the_paper(
        ["LOF", "DLinear", "TimesNet", "CrossAD"],
        COMPLETE,
        {"CrossAD": "CroAD", "DLinear": "Dlinear", "TimesNet": "TsNet"},
    )


def ablations() -> str:
    def mean(name: str, **settings: object) -> str:
        return figure(means(label(name, **settings), SHORT).mean(skipna=False))

    parts = ("N", "P", "C", "NP", "PC")
    horizons = (None, 8, 32, 96)
    by_parts = [
        ["[`parts`](ncl.md#ablations)", "none: `TTM`", *(f"`{each}`" for each in parts), "`NPC`"],
        ["VUS-PR", mean("TTM"), *(mean("TTM+NCL", parts=each) for each in parts), mean("TTM+NCL")],
    ]
    by_horizon = [
        ["`horizon`", *(str(each or 1) for each in horizons)],
        *([f"`{name}`", *(mean(name, horizon=each) for each in horizons)] for name in ("TTM", "TTM+NCL")),
    ]
    return f"{markdown(by_parts)}\n\n{markdown(by_horizon)}"


if __name__ == "__main__":
    tables = (main_results, crossed, closest, held_out, multivariate, rivals, baselines, ablations)
    sys.exit(update("docs/reproduction.md", {table.__name__: table() for table in tables}, "--check" in sys.argv))
