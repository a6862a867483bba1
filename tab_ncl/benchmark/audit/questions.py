"""A reviewer's questions about one detector, each answered by a paired test on the series that both sides scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.results.costs import costs
from tab_ncl.benchmark.results.ranking import HEADLINE, averages_datasets, per_series
from tab_ncl.benchmark.results.statistics import LEVEL, holm, paired

GAIN, LOSS, UNCLEAR, NOT_SHOWN = "gain", "loss", "no clear difference", "not shown"
BASE, ONE_LINER, LEARNT, SMOOTHING = "Beats its base?", "Beats the best one-liner?", "Is it learnt?", "Is it smoothing?"
TIES, DATASET, SEED, WHERE = "Is it ties?", "Is it one dataset?", "Is it one seed?", "Where does it win?"
COLUMNS = ["question", "against", "case", "series", "ours", "theirs", "gain", "ci_low", "ci_high", "p_value", "finding"]
_FEWEST_SERIES = 6  # with fewer, no sign-flip test can reach 5%
_SURVIVING = 1 / 3  # of the gain: a control can be beaten by a sliver, significantly, and that is no finding


@dataclass(frozen=True)
class Audit:
    rows: pd.DataFrame
    smoothed: pd.DataFrame
    """The rows of the detector, its base and its twin, at each `width`."""
    detector: str
    base: str
    twin: str | None
    one_liner: str
    groups: list[pd.Series]

    def _line(
        self, question: str, rows: pd.DataFrame, against: str, case: str = "", metric: str = UNTIED
    ) -> dict[str, Any]:
        both = per_series(rows, metric).reindex(columns=[self.detector, against]).dropna()
        line = {"question": question, "against": against, "case": case, "series": len(both), "finding": NOT_SHOWN}
        if len(both) < _FEWEST_SERIES:
            return line
        test = paired(both.iloc[:, 0], both.iloc[:, 1], averages_datasets(self.rows))
        return line | test | {"ours": test["with"], "theirs": test["without"]}

    def _lines(self) -> Iterator[dict[str, Any]]:
        base, pair = self.base, self.rows[self.rows["detector"].isin([self.detector, self.base])]
        yield self._line(BASE, pair, base, "the suite's own figure", HEADLINE)
        yield self._line(TIES, pair, base, "untied, as below")
        yield self._line(ONE_LINER, self.rows, self.one_liner)
        for question, rival in ((SMOOTHING, base), (LEARNT, self.twin)):
            for width, rows in self.smoothed.groupby("width") if rival else ():
                yield self._line(question, rows, str(rival), f"both smoothed over {width}")
        for dataset in (datasets := sorted(pair["dataset"].unique())) if pair["dataset"].nunique() > 1 else ():
            yield self._line(DATASET, pair[pair["dataset"].isin(set(datasets) - {dataset})], base, f"without {dataset}")
        ours = pair["detector"] == self.detector
        for seed in (seeds := sorted(pair.loc[ours, "seed"].unique()))[: len(seeds) * (len(seeds) > 1)]:
            yield self._line(SEED, pair[~ours | (pair["seed"] == seed)], base, f"seed {seed}")
        for groups in self.groups:
            for group, rows in pair.groupby(pair["series"].map(groups)):
                yield self._line(WHERE, rows, base, str(group))

    def table(self) -> pd.DataFrame:
        """A line for each test. Those that ask where it wins are many, so they have Holm's correction."""
        table = pd.DataFrame(self._lines()).reindex(columns=COLUMNS)
        where = table["question"] == WHERE
        table.loc[where, "p_value"] = holm(table.loc[where, "p_value"])
        findings = table["gain"].gt(0).map({True: GAIN, False: LOSS}).where(table["p_value"] < LEVEL, UNCLEAR)
        return table.assign(finding=findings.where(table["p_value"].notna(), NOT_SHOWN))

    def verdict(self, table: pd.DataFrame) -> list[str]:
        """In sentences. The first is the conclusion."""
        of = {question: table[table["question"] == question] for question in table["question"]}
        untied, doubts = of[TIES].iloc[0], []
        sentences = [f"Against {self.base}, without ties: {_in_words(untied)}."]
        sentences += [f"Against {self.one_liner}, the best one-liner here: {_in_words(of[ONE_LINER].iloc[0])}."]
        for question, doubt in (
            (SMOOTHING, "smoothing explains it"),
            (LEARNT, "an untrained twin has most of the gain"),
        ):
            if question in of and of[question]["theirs"].notna().any():
                line = of[question].loc[of[question]["theirs"].idxmax()]
                sentences += [f"Against {line['against']} at its best, {line['case']} rows: {_in_words(line)}."]
                doubts += [doubt] * (not _survives(line, untied))
        sentences += ["Whether it is learnt is not shown: it has no setting `epochs`."] * (self.twin is None)
        for question, noun in ((DATASET, "dataset"), (SEED, "seed")):
            if question in of and of[question]["gain"].notna().any():
                line = of[question].loc[of[question]["gain"].idxmin()]
                sentences += [f"At its weakest, {'with ' * (question == SEED)}{line['case']}: {_in_words(line)}."]
                doubts += [f"it depends on the {noun}"] * (line["finding"] != GAIN)
            else:
                sentences += [f"Whether it depends on the {noun} is not shown: there are too few."]
        for finding, verb in ((GAIN, "wins"), (LOSS, "loses")):
            cases = table.loc[(table["question"] == WHERE) & (table["finding"] == finding), "case"]
            sentences += [f"It {verb} at {'; '.join(cases)}."] * bool(len(cases))
        seconds = self.costs()["seconds"]
        sentences += [
            f"It takes {seconds[self.detector] / max(seconds[self.base], 1e-4):#.2g} times as long as {self.base}."
        ]
        conclusion = {
            GAIN: f"beats {self.base}, "
            + (f"but {', and '.join(doubts)}" if doubts else "and no control here explains it"),
            LOSS: f"is worse than {self.base}",
            UNCLEAR: f"does not clearly beat {self.base}"
            + ", but for tied scores" * (of[BASE].iloc[0]["finding"] == GAIN),
            NOT_SHOWN: f"shares too few series with {self.base} to tell",
        }
        return [f"{self.detector} {conclusion[untied['finding']]}.", *sentences]

    def costs(self) -> pd.DataFrame:
        return costs(self.rows, UNTIED)


def _survives(controlled: Any, plain: Any) -> bool:
    """A smoothed base leaves less to gain, also to a method that is truly better, so its share of that counts too."""
    after, before = (line["gain"] / max(1 - line["theirs"], 1e-9) for line in (controlled, plain))
    large = controlled["gain"] >= _SURVIVING * plain["gain"] or after >= (1 - _SURVIVING) * before
    return bool(controlled["finding"] == GAIN and large)


def _in_words(line: Any) -> str:
    if line["finding"] == NOT_SHOWN:
        return f"not shown, with only {line['series']} series"
    p_value = "p < 0.001" if line["p_value"] < 0.001 else f"p = {line['p_value']:.2g}"
    interval = f"95% from {line['ci_low']:+.3f} to {line['ci_high']:+.3f}"
    finding = "a " * (line["finding"] != UNCLEAR) + line["finding"]
    return f"{finding}, {line['gain']:+.3f} ({interval}; {p_value}; {line['series']} series)"
