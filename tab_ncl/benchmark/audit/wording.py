"""An audit's findings as sentences, and the files that hold them."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tab_ncl.benchmark.audit import questions
from tab_ncl.benchmark.audit.questions import Audit, Control
from tab_ncl.benchmark.report import plots
from tab_ncl.benchmark.results.costs import costs_of
from tab_ncl.benchmark.results.formats import as_latex, as_markdown, escape_markdown
from tab_ncl.benchmark.results.statistics import FEWEST_UNITS, IS_LEVEL, in_words
from tab_ncl.errors import listing
from tab_ncl.files import write_csv, write_text

_CONTROLS = {questions.SMOOTHING: "smoothing", questions.LEARNT: "the untrained control"}
_VARIED = {questions.DATASET: "dataset", questions.SEED: "seed"}
_NOTABLE_SHARE = 0.5  # a control that explains less is left out of the conclusion, and has its own sentence
_SHORTEST_TIME = 1e-4  # seconds, to which times are rounded


def verdict(audit: Audit) -> list[str]:
    """Return the findings as sentences. The first is the conclusion."""
    return [_conclusion(audit), *_scope(audit), *_against_others(audit), *_stability(audit), *_cost(audit)]


def _conclusion(audit: Audit) -> str:
    """Return the verdict's first sentence: whether the detector beats its base, and what casts doubt on that."""
    plain = audit.plain
    base = audit.base
    if plain["series"] < FEWEST_UNITS:
        return f"{audit.detector} shares too few series with {base} to tell."
    subject = audit.detector
    if audit.left_out:
        total = plain["series"] + sum(lacks for lacks, _ in audit.left_out.values())
        subject = f"On {plain['series']} of the suite's {total} series, {subject}"
    if plain["finding"] == questions.LOSS:
        return f"{subject} is worse than {base}."
    if plain["finding"] == IS_LEVEL:
        return f"{subject} is level with {base}."
    if plain["finding"] != questions.GAIN:
        if audit.answers(questions.BASE)["finding"].eq(questions.GAIN).any():
            return f"{subject} does not clearly beat {base}, but for tied scores."
        return f"{subject} does not clearly beat {base}."
    doubts = list(_doubts(audit))
    if doubts:
        return f"{subject} beats {base}, but {listing(doubts, len(doubts))}."
    return f"{subject} beats {base}, and no control here explains it."


def _doubts(audit: Audit) -> Iterator[str]:
    """Yield a clause for each finding that weakens a gain, such as "it depends on the seed"."""
    for control in audit.controls():
        name = _CONTROLS[control.question]
        if control.outcome == questions.EXPLAINED:
            yield f"{name} explains it"
        elif control.outcome == questions.INCONCLUSIVE:
            yield f"the test of whether {name} explains it is inconclusive"
        elif control.share >= _NOTABLE_SHARE:
            yield f"{name} explains {control.share:.0%} of the gain, which leaves {control.line['gain']:+.3f}"
    for question, noun in _VARIED.items():
        weakest = audit.weakest(question)
        if weakest is not None and weakest["finding"] != questions.GAIN:
            yield f"it depends on the {noun}"


def _scope(audit: Audit) -> Iterator[str]:
    if audit.left_out:
        parts = [
            f"all of {name}" if lacks == size else f"{lacks} of the {size} of {name}"
            for name, (lacks, size) in audit.left_out.items()
        ]
        yield f"The audit leaves out these series, on which the result may differ: {listing(parts, len(parts))}."


def _against_others(audit: Audit) -> Iterator[str]:
    """Yield a sentence for each test against the base, the best one-liner and the controls."""
    yield f"Against {audit.base}, in {audit.metric.name}: {_test(audit, audit.plain)}."
    one_liner = audit.table[audit.table["question"] == questions.ONE_LINER].iloc[0]
    yield f"Against {audit.one_liner}, the best one-liner here: {_test(audit, one_liner)}."
    for control in audit.controls():
        line = control.line
        against = f"Against {line['against']} at its best, with {line['case']}"
        yield f"{against}: {_test(audit, line)}.{_share(audit, control)}"
    if audit.untrained is None:
        yield "Whether it is learnt is not shown: it has no setting `epochs` that could be set to 0."


def _share(audit: Audit, control: Control) -> str:
    if audit.plain["finding"] != questions.GAIN:
        return ""
    sentence = f" So {_CONTROLS[control.question]} accounts for {control.share:.0%} of the gain"
    if control.outcome == questions.INCONCLUSIVE:
        return f"{sentence}, but the interval is too wide to say whether any is left."
    return f"{sentence}, and {control.line['gain']:+.3f} is left."


def _stability(audit: Audit) -> Iterator[str]:
    """Yield sentences on the weakest dataset and seed, and on the kinds of series where the detector wins or loses."""
    for question, noun in _VARIED.items():
        weakest = audit.weakest(question)
        if weakest is None:
            yield f"Whether it depends on the {noun} is not shown: there are too few."
        else:
            yield f"At its weakest, {weakest['case']}: {_test(audit, weakest)}."
    where = audit.answers(questions.WHERE)
    for finding, verb in ((questions.GAIN, "wins"), (questions.LOSS, "loses")):
        cases = where.loc[where["finding"] == finding, "case"]
        if len(cases):
            yield f"It {verb} at {'; '.join(cases)}."


def _cost(audit: Audit) -> Iterator[str]:
    seconds = costs_of(audit.results, [audit.detector, audit.base]).seconds["mean_seconds"]
    if len(seconds) == 2:
        ratio = seconds[audit.detector] / max(seconds[audit.base], _SHORTEST_TIME)
        yield f"It takes {ratio:,.1f} times as long as {audit.base}."


def _test(audit: Audit, line: pd.Series) -> str:
    if line["series"] < FEWEST_UNITS:
        return f"not shown, with only {line['series']} series"
    return in_words(line, audit.metric)


def write_audit(audit: Audit, out: Path) -> None:
    """Write the verdict, the table of all the tests, and the figures into the folder `out`."""
    metric = audit.metric
    protocol = audit.results.protocol
    curves = pd.concat({width: each.figures(metric.name) for width, each in audit.smoothed.items()}, axis=1)
    curves = plots.curves_of(curves.swaplevel(axis=1), protocol).rename_axis(["", "rows smoothed over"])
    costs = costs_of(audit.results, list(audit.results.detectors))
    timed = pd.DataFrame({metric.name: protocol.mean(audit.results.figures(metric.name).dropna())})
    timed = timed.assign(seconds=costs.seconds["mean_seconds"]).dropna()
    for kind in ("png", "pdf"):
        plots.write_figure(out / f"smoothing.{kind}", plots.sensitivity(curves, metric))
        if len(timed):
            plots.write_figure(out / f"cost.{kind}", plots.cost(timed, metric), [costs.method])
    conclusion, *sentences = map(escape_markdown, verdict(audit))
    parts = [
        f"# Audit of {escape_markdown(audit.detector)} on {escape_markdown(audit.results.suite_name)}",
        f"**{conclusion}**",
        "\n".join(f"- {sentence}" for sentence in sentences),
        "`p_holm` corrects for all the tests of where it wins, as one family.",
        as_markdown(audit.table),
        "![Smoothing](smoothing.png)" + (" ![Cost](cost.png)" if len(timed) else ""),
    ]
    write_text(out / "audit.md", "\n\n".join(parts) + "\n")
    write_text(out / "audit.tex", as_latex(audit.table) + "\n")
    write_csv(out / "audit.csv", audit.table.round(6))
