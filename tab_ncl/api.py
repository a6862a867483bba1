"""What the commands do, as functions that return frames."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.benchmark.boards import submitting
from tab_ncl.benchmark.metrics.registry import known_metrics
from tab_ncl.benchmark.results import tables
from tab_ncl.benchmark.results.comparison import comparison
from tab_ncl.benchmark.results.display import one_label
from tab_ncl.benchmark.results.pools import Pools, chosen_results, committed_results
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.runs import importing, tuning
from tab_ncl.benchmark.runs.execution import Listener, execute
from tab_ncl.benchmark.runs.local import early_workers
from tab_ncl.benchmark.runs.options import Options, build_options
from tab_ncl.benchmark.runs.parts import joined_results
from tab_ncl.benchmark.runs.plan import make_plan
from tab_ncl.benchmark.runs.selection import select
from tab_ncl.benchmark.runs.stored import RowSeries, trait_of
from tab_ncl.benchmark.suites.registry import DEFAULT_SUITE, DEFAULT_TUNING_SUITE, find_suite
from tab_ncl.errors import TabNclError
from tab_ncl.monitoring import detection
from tab_ncl.monitoring.request import DetectRequest

Location = str | PathLike[str]


@contextmanager
def _options(config: Location | None = None, default_out: bool = False, **flags: Any) -> Iterator[Options]:
    """Yield the checked options. Without a folder, or `default_out`, results go to one that is then deleted."""
    options = build_options(flags, None if config is None else Path(config))
    if options.out or default_out:
        yield options
    else:
        with TemporaryDirectory() as folder:
            yield replace(options, out=Path(folder))


def run(
    detectors: Any = None,
    suite: Location | None = None,
    data: Location | None = None,
    out: Location | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    config: Location | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score a benchmark suite, as `tsb-run` does.

    Args:
        detectors: One or a list of whatever `create` takes. A dictionary such as `{"name": "TTM+NCL", "k": [8, 16]}`
            gives one detector settings of its own, and asks for each value of a list.
        suite: One that `tab-ncl list` shows, such as `tab`, or a folder of your files. The default is `demo`.
        data: The folder with `DETECT_META.csv` or `TSB-AD-U/`. The default is what `tab-ncl fetch` stored.
        out: A folder for the results. What it already holds is not run again. Without one, nothing is kept.
        settings: Each applies to every detector that has it.
        seeds: How many seeds a random detector gets. The default is 3.
        config: A run file, which the other arguments win over.
        listener: Is told of each job, as the command's progress bar is. By default a failure is a warning.
        options: Any other flag of `tsb-run`, such as `datasets=["NAB"]`, `series="001*"`, `jobs=2` or `debug=True`.
            With `metrics=["NAME"]`, the scores that `out` holds get that metric too, and no detector runs again.

    Returns:
        The rows of `results.csv`: one for each detector, series and seed. With `dry_run=True`, one row of estimates.

    Examples:
        >>> import tab_ncl
        >>> rows = tab_ncl.run(["Last-1", "Var-100"], series="*spikes*")
        >>> rows[["detector", "status"]].values.tolist()
        [['Last-1', 'ok'], ['Var-100', 'ok']]
    """
    listener = listener or Listener()
    flags = {"detectors": detectors, "suite": suite, "data": data, "out": out, "settings": settings, "seeds": seeds}
    with _options(config, listener.keeps_results, **(flags | options)) as chosen, early_workers(chosen) as started:
        plan = make_plan(chosen)
        listener.planned(plan)
        if chosen.dry_run:
            from tab_ncl.benchmark.runs.estimate import estimate

            return pd.DataFrame([asdict(estimate(plan))])
        return execute(plan, listener, started)


class BenchmarkSeries(NamedTuple):
    """What `series` returns: the `values` (T, D), the `labels` (T,), and the number of `training_rows`."""

    values: np.ndarray
    labels: np.ndarray
    training_rows: int


def series(suite: Location, name: str, data: Location | None = None) -> BenchmarkSeries:
    """Load one series of a benchmark, to try a detector on it by hand.

    Args:
        suite: As for `run`.
        name: Its file name, with or without the suffix, or a glob that matches it alone.
        data: As for `run`.

    Returns:
        The whole series' `values` (T, D) and `labels` (T,), and how many `training_rows` it starts with. TSB-AD scores
        all the rows, and TAB those after the training part.

    Examples:
        >>> import tab_ncl
        >>> values, labels, training_rows = tab_ncl.series("demo", "*spikes*")
        >>> values.shape, int(labels.sum()), training_rows
        ((2400, 1), 3, 800)
    """
    options = build_options({"suite": suite, "series": name, "data": data}, needs_detectors=False)
    found = find_suite(options.suite)
    first, *others = select(found, options).entries
    if others:
        raise TabNclError(f"{name!r} matches {len(others) + 1} series, such as {first.name} and {others[0].name}.")
    loaded = found.load(first)
    return BenchmarkSeries(loaded.values, loaded.labels.astype(int), loaded.train_length)


def evaluate(
    scores: Any,
    labels: Any = None,
    *,
    name: str | None = None,
    suite: Location = DEFAULT_SUITE,
    data: Location | None = None,
    out: Location | None = None,
    seed: int = 0,
    values: Any = None,
    buffer: int | None = None,
    metrics: Sequence[str] = (),
    add: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Evaluate scores that were made elsewhere, as `tab-ncl evaluate` does.

    Args:
        scores: A folder with a `.npy` or `.csv` file for each series, or a dictionary from series to arrays. With
            `labels`, one array (T,).
        labels: 0 or 1 (T,), for one array of scores.
        name: The detector's name in the rows. The default is the folder's.
        suite: The suite, as for `run`. For one array it only chooses the protocol.
        data: As for `run`.
        out: As for `run`.
        seed: The seed that the rows carry.
        values: For one array under TSB-AD's protocol: the series, whose period sets the largest buffer of VUS.
        buffer: That buffer, in place of `values`.
        metrics: Further metrics, beside the protocol's.
        add: Whether these scores join an earlier import of the same name and seed. Otherwise they replace it whole.
        options: The flags of `tsb-run` that choose and read series, such as `file_list` or `train_size`.

    Returns:
        The rows of `results.csv`, in which scores of the wrong length or with gaps are `failed`, unless good ones
        are already stored. For one array, one row of metrics.

    Examples:
        >>> import tab_ncl
        >>> float(tab_ncl.evaluate([0.1, 0.3, 0.9, 0.2], [0, 0, 1, 0], buffer=0)["AUC-ROC"].item())
        1.0
    """
    metrics = [metrics] if isinstance(metrics, str) else list(metrics)
    if labels is not None:
        if options:
            raise TabNclError(f"One array of scores takes no {next(iter(options))!r}.")
        return importing.evaluate_array(scores, labels, str(suite), values, buffer, tuple(metrics))
    if not isinstance(scores, str | PathLike | Mapping):
        raise TabNclError("One array of scores needs its labels.")
    given = scores if isinstance(scores, Mapping) else Path(scores)
    if not name:
        name = given.resolve().name if isinstance(given, Path) else "imported"
    with _options(detectors=name, suite=suite, data=data, out=out, metrics=metrics, **options) as chosen:
        results, problems = importing.import_scores(given, name, seed, chosen, add)
    for sentence in problems:
        warn(sentence, stacklevel=2)
    results.attrs["problems"] = len(problems)
    return results


def leaderboard(results: Any, rank_by: str | None = None) -> pd.DataFrame:
    """Rank the detectors of some results, as `tab-ncl leaderboard` does, but write nothing.

    Args:
        results: As for `compare`.
        rank_by: The metric to rank by. The default is the one that the suite's protocol names.

    Returns:
        The rows of `leaderboard.csv`. A detector that was not run on every series has no `rank`.

    Examples:
        >>> import tab_ncl
        >>> rows = tab_ncl.run(["Last-1", "Memory"], debug=True)
        >>> tab_ncl.leaderboard(rows, rank_by="AUC-ROC")["detector"].tolist()
        ['Memory', 'Last-1']
    """
    return tables.leaderboard(Ranking.of(_required_results(results), rank_by))


def submit(
    results: Any,
    detector: str,
    to: Location,
    *,
    authors: str | None = None,
    code: str | None = None,
    paper: str | None = None,
    licence: str | None = None,
    install: str | None = None,
    tuned_on: str | None = None,
) -> list[Path]:
    """Check an entry and put it on a board, as `tab-ncl submit` does. What is left out comes from any earlier entry.

    Args:
        results: As for `compare`.
        detector: One of their detectors, which has been run on every series of the board.
        to: The board's folder.
        authors: Who made it.
        code: Where its source is.
        paper: Where it is described, if anywhere.
        licence: The licence of its code.
        install: What pip must install to run it. Imported scores need none.
        tuned_on: Which series its settings were chosen on.

    Returns:
        The files that hold its rows, its record and its run file.

    Examples:
        >>> import pathlib, tab_ncl
        >>> pathlib.Path("board/results").mkdir(parents=True)
        >>> tab_ncl.run("Memory", debug=True).to_csv("board/results/Memory.csv", index=False)
        >>> about = dict(authors="Us", code="https://example.org", licence="MIT", install="tab-ncl", tuned_on="none")
        >>> tab_ncl.submit(tab_ncl.run("Last-1", debug=True), "Last-1", "board", **about)[0].name
        'Last-1.csv'
    """
    about = {"authors": authors, "code": code, "paper": paper, "licence": licence, "install": install}
    stated = {name: str(text) for name, text in (about | {"tuned_on": tuned_on}).items() if text is not None}
    return submitting.submit(_required_results(results), detector, Path(to), stated)


def compare(
    results: Any = None,
    detectors: Sequence[str] = (),
    *,
    suite: str | None = None,
    metric: str | None = None,
    smooth: int | None = None,
    by: str | None = None,
    data: Location | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Compare detectors on the series that all of them scored, as `tab-ncl compare` does.

    Args:
        results: Your own rows: one or a list of run folders, results files, or frames from `run` or `evaluate`.
        detectors: The first is tested against each of the others. A name is looked for in `results`, then in the
            committed rows, then among published figures; `committed:NAME` and `published:NAME` skip ahead. The
            default is every detector in `results`.
        suite: Needed only without `results`.
        metric: The default is the suite's headline, such as VUS-PR, which is all that published figures have.
        smooth: The rows of a moving mean that every detector's scores get first. It needs the runs' folders.
        by: A trait to group the series by in place of their datasets: `length`, `training` or `anomaly-length`, and
            on TAB `anomaly-type`, `trend`, `season`, `shifting` or `stationary`.
        data: For `smooth` and `by`: the suite's data, or the folder that was the suite, if it has moved.
        options: `jobs` and, for a folder that tab-ncl 0.1 ran, that run's `train_size` and ways of reading.

    Returns:
        A row for each detector, over `all` datasets and then on each: its source, any `conditions` that another does
        not share, its mean by the metric and by any untied one, and the first detector's lead over it with wins and
        losses. `p` and its 95% interval are for these series, and `p_datasets` and its interval are for new datasets.
        For `p_holm`, the tests over `all` are one family, and those on single datasets are another.

    Examples:
        >>> import tab_ncl
        >>> table = tab_ncl.compare(detectors=["Memory", "Sub-PCA"], suite="tsb-ad-u")
        >>> bool(table["p_holm"][1] < 0.001)
        True
    """
    build_options(options, needs_detectors=False)  # which refuses a misspelt keyword
    own = _own_results(results)
    suite, detectors = chosen_results(own, suite, detectors)
    if smooth is not None:
        own = _smoothed(own, detectors, smooth, data, options)
    shared = Pools(own, suite).shared(detectors, metric)
    if not by:
        return comparison(shared)
    known = own or committed_results(suite)
    if known is None:
        raise TabNclError(f"--by needs your own results, since there are no committed rows of {suite}.")
    compared = known.only(known.rows[known.rows["series"].isin(shared.figures.index.unique("series"))])
    return comparison(shared, trait_of(compared, by, data, **options))


def _own_results(results: Any) -> Results | None:
    """Return the results in one or a list of folders, files and frames."""
    if results is None:
        return None
    sources = results if isinstance(results, list | tuple) else [results]
    rows = [row for each in sources if isinstance(each, pd.DataFrame) for row in each.to_dict("records")]
    paths = [Path(each) for each in sources if not isinstance(each, pd.DataFrame)]
    rows += [outcome.record.row() for outcome in joined_results(paths)]  # series that were split among shards
    if not sources:
        return None
    return Results.read(paths, rows)


def _required_results(results: Any) -> Results:
    own = _own_results(results)
    if own is None:
        raise TabNclError("Give the results: a run's folder, or the rows that `run` returned.")
    return own


def _smoothed(
    own: Results | None, detectors: Sequence[str], width: int, data: Location | None, options: dict[str, Any]
) -> Results:
    """Return the detectors' rows as they would be if their stored scores were averaged over `width` rows."""
    if own is None:
        raise TabNclError("--smooth needs the scores in a run's folder; committed and published figures have none.")
    labels = [one_label(name, own.detectors) for name in detectors]
    chosen = own.only(own.rows[own.rows["detector"].isin(labels)])
    metrics = [metric for name, metric in known_metrics(own.protocol).items() if name in own.metric_names]
    by_series = RowSeries.of(chosen, data, **options).smoothed(chosen.rows, [width], metrics)
    return chosen.only(pd.DataFrame([row for rows in by_series for row in rows]).drop(columns="width"))


def audit(
    results: Location | Sequence[Location],
    detector: str,
    *,
    base: str | None = None,
    data: Location | None = None,
    out: Location | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Ask a reviewer's questions about one detector, as `tab-ncl audit` does.

    Args:
        results: A run's folder, into which the controls that it lacks are run. Or a list of shards' folders, or the
            folder that they were merged into; the controls then go into `audit/controls` in the first.
        detector: One of its detectors.
        base: What that builds on. The default is its first rival, such as its backbone, or else the best one-liner.
        data: As for `compare`.
        out: A folder for the verdict, the tables and the figures.
        listener: As for `run`.
        options: As for `compare`.

    Returns:
        A row for each test: its `question`, what it is `against`, the `gain` with its interval and p-value, and the
        `finding`. `attrs["verdict"]` holds the sentences, of which the first is the conclusion.

    Examples:
        >>> import tab_ncl
        >>> rows = tab_ncl.run("Last-3", out="run", debug=True)
        >>> tab_ncl.audit("run", "Last-3", base="Last-1", debug=True).attrs["verdict"][0]
        'Last-3 shares too few series with Last-1 to tell.'
    """
    from tab_ncl.benchmark.audit import controls, wording

    folders = [Path(results)] if isinstance(results, str | PathLike) else [Path(folder) for folder in results]
    found = controls.audit(folders, detector, base, data, listener or Listener(), **options)
    table = found.table.copy()
    table.attrs["verdict"] = wording.verdict(found)
    if out:
        wording.write_audit(found, Path(out))
    return table


def plot(
    figure: str,
    results: Any = None,
    detectors: Sequence[str] = (),
    *,
    out: Location,
    suite: str | None = None,
    metric: str | None = None,
    names: Sequence[str] = (),
    setting: str | None = None,
) -> None:
    """Draw a paper's figure, as `tab-ncl plot` does.

    Args:
        figure: `critical-difference`, `scatter`, `variances`, `correlation`, `sensitivity` or `cost`.
        results: As for `compare`.
        detectors: As for `compare`.
        suite: As for `compare`.
        metric: The default is the suite's headline or, where ties would show, its untied one. For
            `correlation`, several with commas between.
        out: A `.pdf`, `.svg` or `.png` file.
        names: Display names, such as `Chronos+NCL=Ours`.
        setting: For `sensitivity`: which one, if several were swept.

    Examples:
        >>> import tab_ncl
        >>> tab_ncl.plot("cost", detectors=["Ensemble", "Memory"], suite="demo", out="cost.svg")
    """
    from tab_ncl.benchmark.report.figures import draw_figure

    draw_figure(figure, _own_results(results), suite, detectors, Path(out), metric, names, setting)


def tune(
    detector: Any,
    grid: Mapping[str, Any],
    suite: Location = DEFAULT_TUNING_SUITE,
    data: Location | None = None,
    out: Location | None = None,
    *,
    budget: int | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Search a detector's settings as `tab-ncl tune` does, by the suite's ranking metric. An Eva list is refused.

    Args:
        detector: Whatever `create` takes.
        grid: For each setting, a list of values, or a range of numbers as text: `"1e-5..1e-2"`.
        suite: A Tuning list, `demo`, or a folder of labelled files.
        data: As for `run`.
        out: As for `run`. It also gets `tuning.csv`, and the winner as the run file `best.yaml`.
        budget: How many candidates to draw at random. Without it, the whole grid is tried.
        listener: As for `run`.
        options: As for `run`.

    Returns:
        The candidates, best first, each with how far it is behind the best, an interval for that, and a p-value.

    Examples:
        >>> import tab_ncl
        >>> len(tab_ncl.tune("Memory", {"neighbours": [1, 3]}, "demo", series="*flat*"))
        2
    """
    listener = listener or Listener()
    with _options(
        None, listener.keeps_results, detectors=[detector], suite=suite, data=data, out=out, **options
    ) as chosen:
        return tuning.tune(chosen, grid, budget, listener)


def detect(
    data: Any,
    *,
    train: Any = None,
    train_size: float | None = None,
    detector: Any = None,
    settings: Mapping[str, Any] | None = None,
    false_alarms: float | str | None = None,
    say: Callable[[str], None] = lambda sentence: None,
    **options: Any,
) -> pd.DataFrame:
    """Find the anomalies in a series of your own, as `tab-ncl detect` does.

    Args:
        data: A file, a frame (whose index may hold the times), or an array (T,) or (T, D).
        train: Normal data, in any of those forms.
        train_size: Or the number, or fraction, of rows at the start that are normal. Without either, the whole series
            is its own reference.
        detector: Whatever `create` takes. The default is `Ensemble-Alarms`.
        settings: The settings of that detector.
        false_alarms: How often normal data may raise an event: a rate per row, or text such as `2/week`. The default
            is once a year, kept between one in 10,000 rows and one in 365.
        say: Is called with each sentence about what was read, and what the detector was trained on.
        options: Any other flag of the command, such as `id_column`, `only`, `ignore`, `load`, `save` or `plot`.

    Returns:
        For each row, in the order given and under a frame's own index: any id column, `timestamp` or `row`, `score`,
        `flag`, `observed` and, from the alarms, `expected`, `low` and `high`. Its `events` are a frame too. Its
        `attrs` hold the `events` as dictionaries, and for each series its `thresholds` and, with labels, `metrics`.

    Examples:
        >>> import numpy as np, tab_ncl
        >>> values = np.random.default_rng(0).normal(size=1000)
        >>> values[700] += 12
        >>> [(event["peak"], event["kind"]) for event in tab_ncl.detect(values).attrs["events"]]
        [(700, 'spike')]
    """
    chosen = {"train": train, "train_size": train_size, "detector": detector, "false_alarms": false_alarms}
    return detection.detect(DetectRequest.of(data=data, settings=dict(settings or {}), **chosen, **options), say)
