"""A reviewer's questions about one detector, each answered by a paired test. The findings here are data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.statistics import (
    BETTER,
    DATASETS_TEST,
    FEWEST_UNITS,
    IS_LEVEL,
    NOT_SHOWN,
    SERIES_TEST,
    WORSE,
    claim,
    holm,
    paired,
    tests_of,
)

BASE = "Beats its base?"
TIES = "Is it ties?"
ONE_LINER = "Beats the best one-liner?"
SMOOTHING = "Is it smoothing?"
LEARNT = "Is it learnt?"
DATASET = "Is it one dataset?"
SEED = "Is it one seed?"
WHERE = "Where does it win?"
COLUMNS = [
    *("question", "against", "case", "metric", "series", "ours", "theirs", "gain", *SERIES_TEST),
    *("p_holm", "finding", "datasets", *DATASETS_TEST),
]
FINDINGS = {BETTER: "gain", WORSE: "loss", IS_LEVEL: "level", NOT_SHOWN: NOT_SHOWN}
GAIN = FINDINGS[BETTER]
LOSS = FINDINGS[WORSE]
SMALL_REMAINDER = 1 / 3  # of the gain: a control explains it only if the interval rules out that more is left
REMAINS = "remains"
EXPLAINED = "explained"
INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Control:
    """What is left of a gain against a control at its best.

    Attributes:
        question: `SMOOTHING` or `LEARNT`.
        line: That test's row of the audit's table.
        share: How much of the plain gain the control accounts for, from 0 to 1.
        outcome: Whether some gain clearly `remains`, it is `explained`, or the interval is too wide to say.
    """

    question: str
    line: pd.Series
    share: float
    outcome: str


@dataclass(frozen=True)
class Audit:
    """All that an audit has to go on.

    Attributes:
        results: The results of the detector and its controls.
        smoothed: For each width of a moving mean: the results of the detector, its base and its untrained control.
        detector: The detector that is audited.
        base: What it builds on.
        untrained: The same detector without training, if there is one.
        one_liner: The best one-line baseline on these series.
        groups: For each trait: the group of each series.
        left_out: For each dataset that is not covered whole: how many series are missing, and of how many.
    """

    results: Results
    smoothed: dict[int, Results]
    detector: str
    base: str
    untrained: str | None
    one_liner: str
    groups: list[pd.Series]
    left_out: dict[str, tuple[int, int]]

    @property
    def metric(self) -> Metric:
        return self.results.metric(self.results.protocol.ranked_by)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each test. Those that ask where it wins are many, so their findings go by Holm's correction."""
        table = pd.DataFrame(self._lines()).reindex(columns=COLUMNS)
        is_where = table["question"] == WHERE
        table["p_holm"] = holm(table.loc[is_where, "p"])
        table["finding"] = [self._finding(line) for _, line in table.iterrows()]
        return table

    def _finding(self, line: pd.Series) -> str:
        on_series, _ = tests_of(line)
        if line["question"] == WHERE:
            on_series = on_series._replace(p=line["p_holm"])
        return FINDINGS[claim(line["gain"], on_series, self.metric)]

    def _lines(self) -> Iterator[dict[str, Any]]:
        """Yield one paired test for each case of each question, in the order of audit.csv."""
        protocol = self.results.protocol
        figures = self.results.figures(self.metric.name)
        yield self._line(BASE, self.results.figures(protocol.headline), self.base) | {"metric": protocol.headline}
        if protocol.untied:
            yield self._line(TIES, figures, self.base)
        yield self._line(ONE_LINER, figures, self.one_liner)
        for question, control in ((SMOOTHING, self.base), (LEARNT, self.untrained)):
            if control is None:
                continue
            for width, results in self.smoothed.items():
                case = f"both smoothed over {width} rows" if width > 1 else "neither smoothed"
                yield self._line(question, results.figures(self.metric.name), control, case)
        datasets = figures.index.unique("dataset")
        if len(datasets) > 1:
            for dataset in datasets:
                yield self._line(DATASET, figures.drop(index=dataset), self.base, f"without {dataset}")
        yield from self._lines_by_seed()
        for groups in self.groups:
            of_series = groups.reindex(figures.index.get_level_values("series")).array
            for group, part in figures.groupby(of_series, observed=True):
                yield self._line(WHERE, part, self.base, str(group))

    def _lines_by_seed(self) -> Iterator[dict[str, Any]]:
        rows = self.results.rows
        is_ours = rows["detector"] == self.detector
        seeds = sorted(rows.loc[is_ours, "seed"].unique())
        if len(seeds) == 1:
            return
        for seed in seeds:
            with_seed = self.results.only(rows[~is_ours | (rows["seed"] == seed)])
            yield self._line(SEED, with_seed.figures(self.metric.name), self.base, f"with seed {seed}")

    def _line(self, question: str, figures: pd.DataFrame, against: str, case: str = "") -> dict[str, Any]:
        """Return the test of the detector against another on those `figures`. With too few series it has no result."""
        both = figures[[self.detector, against]].dropna()
        line = {"question": question, "against": against, "case": case, "metric": self.metric.name, "series": len(both)}
        if len(both) < FEWEST_UNITS:
            return line
        test = paired(both[self.detector], both[against], self.results.protocol.averages_datasets, self.metric.sign)
        return line | test | {"ours": test["with"], "theirs": test["without"]}

    def answers(self, question: str) -> pd.DataFrame:
        """Return the question's tests that had enough series."""
        return self.table[(self.table["question"] == question) & self.table["gain"].notna()]

    @property
    def plain(self) -> pd.Series:
        """The test against the base by the ranking metric, which the controls are measured by."""
        question = TIES if self.results.protocol.untied else BASE
        return self.table[self.table["question"] == question].iloc[0]

    def controls(self) -> Iterator[Control]:
        """Yield each control at the width that suits it best."""
        for question in (SMOOTHING, LEARNT):
            lines = self.answers(question)
            if lines.empty:
                continue
            line = lines.loc[(self.metric.sign * lines["theirs"]).idxmax()]
            gain = self.plain["gain"]
            share = min(max(1 - line["gain"] / gain, 0), 1) if gain > 0 else 0.0
            if line["finding"] == GAIN:
                outcome = REMAINS
            elif line["ci_high"] < SMALL_REMAINDER * gain:
                outcome = EXPLAINED
            else:
                outcome = INCONCLUSIVE
            yield Control(question, line, share, outcome)

    def weakest(self, question: str) -> pd.Series | None:
        """Return the question's test with the smallest gain, or None if it has no test."""
        lines = self.answers(question)
        return None if lines.empty else lines.loc[lines["gain"].idxmin()]
