"""The commands that would make a folder's stale rows again."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from tab_ncl.benchmark.results.provenance import own_settings, perturbation_of, separate_makes
from tab_ncl.benchmark.suites.folder import PREFIX
from tab_ncl.files import folder_name


def rerun_commands(results: pd.DataFrame, stale: Collection[str], folder: Path) -> Iterator[str]:
    """Detectors that ran alike share a command, and so a backbone's pass. Their own rows say which series."""
    suite, alike = results["suite"].iloc[0], defaultdict(list)
    out = Path("results") / f"{folder.name}-rerun" if (by_detector := (folder / "results").is_dir()) else folder
    for _, rows in results[separate_makes(results)["detector"].isin(list(stale))].groupby("detector"):
        alike[frozenset(rows["series"]), rows["precision"].iloc[0], *perturbation_of(rows.iloc[0]).items()].append(rows)
    for (_, precision, *flags), members in alike.items():
        by_seeds = defaultdict(list)
        for rows in members:
            by_seeds[rows["seed"].max() + 1].append(rows.iloc[0])
        for seeds, firsts in sorted(by_seeds.items()):
            listed = folder / (f"results/{folder_name(firsts[0]['detector'])}.csv" if by_detector else "results.csv")
            words = ["tsb-run", "--suite", suite.removeprefix(PREFIX), "--detector", *map(_request, firsts)]
            words += ["--file-list", listed, "--seeds", seeds, *["--precision", precision] * bool(precision)]
            yield shlex.join(map(str, [*words, *(word for flag in flags for word in flag), "--out", out]))
    yield shlex.join(map(str, ["tab-ncl", "leaderboard", out, *["--out", folder] * (out != folder)]))


def _request(row: pd.Series) -> str:
    settings = ",".join(f"{name}={value}" for name, value in own_settings(row).items())
    return (row["address"] or row["method"]) + f"[{settings}]" * bool(settings)
