"""Running the controls that an audit needs, and that the run lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from tab_ncl.adapters.spec import UNTRAINED_SUFFIX, adapters
from tab_ncl.benchmark.audit.questions import Audit
from tab_ncl.benchmark.results.display import labels_called, one_label
from tab_ncl.benchmark.results.key import IMPORTED, WINDOW_SETTINGS, Row, conflicts, given_settings, rivals_of
from tab_ncl.benchmark.results.records import Outcome
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.store import Store, stored_scores
from tab_ncl.benchmark.runs.execution import Listener, execute
from tab_ncl.benchmark.runs.options import DetectorChoice, Options
from tab_ncl.benchmark.runs.plan import make_plan
from tab_ncl.benchmark.runs.setup import Setup, setups
from tab_ncl.benchmark.runs.stored import RowSeries, trait_names, trait_of
from tab_ncl.catalog.registry import find_detector
from tab_ncl.errors import TabNclError
from tab_ncl.files import write_csv
from tab_ncl.sources import IN_MEMORY

ONE_LINERS = ("Last-1", "Last-3", "Centered-5", "Var-10", "Var-100", "Var-1000")
WIDTHS = (1, 5, 25, 100, 500)
"""The rows of each moving mean that both sides are smoothed with. The first is no smoothing."""


def audit(folders: Sequence[Path], name: str, base: str | None, data: Any, listener: Listener, **flags: Any) -> Audit:
    """Run the controls that a detector's audit needs, and return all that the audit has to go on.

    Args:
        folders: A run, or its shards.
        name: The detector.
        base: What it builds on. The default is its first rival, or else the best one-liner.
        data: The suite's data, if it has moved since the run.
        listener: Is told of each job.
        flags: Further flags of `tsb-run`, such as `jobs`.
    """
    results = Results.read(folders)
    label = one_label(name, results.detectors)
    row = results.detectors[label]
    if row["status"] != "ok" or row["perturbation"]:
        raise TabNclError(f"{folders[0]} has no finished official row of {name} to audit.")
    ours = results.only(results.rows[results.rows["detector"] == label])
    is_a_run = len(folders) == 1 and (folders[0] / "records").is_dir()
    store = Store(folders[0] if is_a_run else folders[0] / "audit" / "controls")
    source = RowSeries.of(ours, data, out=store.folder, **flags)
    options = replace(
        source.options,
        seeds=ours.rows["seed"].nunique(),
        precision=row["precision"] or "auto",
        reference_metrics=False,
    )
    base_label, base_choice = _base(row, base, results, options)
    untrained_choice = _untrained_control(row, results)
    untrained = _setup(untrained_choice, options).label if untrained_choice else None
    if untrained == row["label"]:  # the detector is itself an untrained control
        untrained_choice = None
        untrained = None
    choices = [choice for choice in (base_choice, untrained_choice) if choice]
    _refuse_mismatch(row, results.detectors.get(base_label or ""), [_setup(each, options) for each in choices])
    if not is_a_run:
        _gather(results, [label, base_label], source.folders, store)
    choices += [DetectorChoice(one_liner) for one_liner in ONE_LINERS]
    rows = _run(replace(options, detectors=tuple(choices)), list(source.entries), listener)
    everything = Results(rows[rows["series"].isin(source.entries)], [store.folder])
    return _evaluated(everything, row, base_label, untrained, replace(source, folders=[store.folder]), listener)


def _setup(choice: DetectorChoice, options: Options) -> Setup:
    return setups(replace(options, detectors=(choice,)))[0]


def _base(row: Row, given: str | None, results: Results, options: Options) -> tuple[str | None, DetectorChoice | None]:
    """Return the base's label, and what to run if the folder lacks it."""
    if given and labels_called(given, list(results.detectors)):
        return one_label(given, results.detectors), None
    name = given or next(iter(rivals_of(row)), None)
    if name is None:
        return None, None
    shared = {key: value for key, value in given_settings(row).items() if key in (*WINDOW_SETTINGS, "revision")}
    choice = _with_its_settings(name, shared)
    return _setup(choice, options).label, choice


def _untrained_control(row: Row, results: Results) -> DetectorChoice | None:
    """Return the same detector without its training, if it has a setting for that."""
    settings = given_settings(row)
    if row["origin"] == IMPORTED or row["address"].startswith(IN_MEMORY):
        return None
    if row["adapter"] + UNTRAINED_SUFFIX in adapters():
        kept = {name: value for name, value in settings.items() if name not in ("epochs", "learning_rate")}
        return _with_its_settings(row["method"] + UNTRAINED_SUFFIX, kept)
    if row["detector"] in results.stale:
        reason = results.stale[row["detector"]]
        raise TabNclError(f"{row['detector']} is stale: {reason}. Run it again before it is audited.")
    name = row["address"] or row["method"]
    if "epochs" not in find_detector(name).settings:
        return None
    return _with_its_settings(name, settings | {"epochs": 0})


def _with_its_settings(name: str, settings: Mapping[str, Any]) -> DetectorChoice:
    """Choose the detector `name`, with those of the `settings` that it has."""
    spec = find_detector(name)
    return DetectorChoice(spec, spec.changed(settings))


def _refuse_mismatch(row: Row, stored_base: Row | None, planned: list[Setup]) -> None:
    """Refuse, before anything is computed, a control that would differ from the detector in more than its method."""
    if stored_base and stored_base["detector"] == row["detector"]:
        raise TabNclError(f"{row['detector']} cannot be its own base; give another --base.")
    to_run = {setup.label: setup.row() for setup in planned}
    stored = {stored_base["label"]: stored_base} if stored_base else {}
    for other in (stored | to_run).values():
        unlike = conflicts(row, other)
        if unlike:
            raise TabNclError(f"{row['detector']} and {other['detector']} differ in their {unlike[0]}; run both again.")


def _gather(results: Results, labels: Sequence[str | None], folders: list[Path], store: Store) -> None:
    """Copy those detectors' scores from the shards that hold them into the folder that the controls are run into."""
    for row in results.rows[results.rows["detector"].isin(labels)].to_dict("records"):
        if row["status"] != "ok":
            for folder in folders:
                record = Store(folder).at(row["label"], row["seed"], row["series"])
                if record:
                    store.write(Outcome(record))
            continue
        stored = stored_scores(row, folders)
        if stored is None:
            raise TabNclError(
                f"The scores of {row['detector']} on {row['series']} are not here. Give the folders of the runs that "
                "were merged, as in `tab-ncl audit part1 part2`."
            )
        store.write(Outcome(stored.record, stored.scores))


def _run(options: Options, series: list[str], listener: Listener) -> pd.DataFrame:
    """Run the options' detectors on just those series, and return all the rows of their folder."""
    with TemporaryDirectory() as scratch:
        file_list = Path(scratch) / "series.csv"
        write_csv(file_list, pd.DataFrame({"file_name": series}))
        plan = make_plan(replace(options, file_list=file_list))
    listener.planned(plan)
    return execute(plan, listener)


def _evaluated(
    results: Results, row: Row, base: str | None, untrained: str | None, source: RowSeries, listener: Listener
) -> Audit:
    """Find the best one-liner, evaluate the smoothed scores, and group the series. `row` is the audited detector's."""
    protocol = results.protocol
    metric = results.metric(protocol.ranked_by)
    one_liners = results.figures(metric.name).filter(ONE_LINERS).drop(columns=row["label"], errors="ignore").dropna()
    best = str((metric.sign * protocol.mean(one_liners)).idxmax())
    detector = next(name for name, own in results.detectors.items() if own["configuration"] == row["configuration"])
    base = base or best
    sides = [detector, base]
    if untrained:
        sides.append(untrained)
    for side in sides:
        if side not in results.detectors or results.detectors[side]["status"] != "ok":
            raise TabNclError(f"{side} has no finished row that {detector} could be set against; give another --base.")
    results = results.only(results.rows[results.rows["detector"].isin([*sides, best])])
    each_series = source.smoothed(results.rows[results.rows["detector"].isin(sides)], WIDTHS, [metric])
    smoothed = pd.DataFrame([line for lines in listener.counted(each_series, len(source.entries)) for line in lines])
    by_width = {int(width): results.only(rows.drop(columns="width")) for width, rows in smoothed.groupby("width")}
    data = source.options.data if results.suite else source.options.suite
    groups = [trait_of(results, trait, data, out=source.options.out) for trait in trait_names(results)]
    return Audit(results, by_width, detector, base, untrained, best, groups, _left_out(results, source))


def _left_out(results: Results, source: RowSeries) -> dict[str, tuple[int, int]]:
    """Return, for each dataset that the audit does not cover whole: the series that it lacks, and the suite's count."""
    entries = source.suite.entries(source.options.data)
    covered = set(results.rows["series"])
    table = pd.DataFrame({"dataset": entry.dataset, "lacks": entry.name not in covered} for entry in entries)
    if table["lacks"].all():  # a file list of other series
        return {}
    counts = table.groupby("dataset")["lacks"].agg(["sum", "size"])
    return {str(name): (int(lacks), int(size)) for name, (lacks, size) in counts.iterrows() if lacks}
