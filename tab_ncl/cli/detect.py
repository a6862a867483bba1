"""`tab-ncl detect`."""

from argparse import Namespace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.alarms.intervals import top_intervals
from tab_ncl.cli.output import note, show_table
from tab_ncl.detectors import Detector
from tab_ncl.detectors.inputs import as_matrix
from tab_ncl.detectors.loading import load
from tab_ncl.detectors.registry import create, find_detector
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import replacing, write_csv
from tab_ncl.metrics.protocols import TsbAdEvaluator, tsb_ad_buffer
from tab_ncl.reading.options import DEFAULT_TRAIN_SIZE, ReadOptions, training_rows
from tab_ncl.reading.roles import read_table
from tab_ncl.settings import parse_assignments, resolve

DEFAULT_DETECTOR = "Chronos+NCL-Memory"
_IMAGE_FORMATS = ("png", "svg", "pdf")
_PLOTTED_CHANNELS = 4


def detect(arguments: Namespace) -> None:
    _check(arguments)
    options = _read_options(arguments)
    detector = _detector(arguments)
    table = read_table(arguments.file, options)
    note(f"Read {len(table.channels):,} rows; channels: {', '.join(table.channels)}.")
    channels = pd.DataFrame(as_matrix(table.channels), columns=table.channels.columns)
    try:
        if not arguments.load:
            detector.fit(_training_part(arguments, options, channels, table.has_header))
        scores, by_channel = detector.explain(channels if table.has_header else channels.to_numpy())
        threshold = detector.threshold_ if arguments.threshold is None else arguments.threshold
    except TabNclError:
        raise
    except Exception as error:  # plugins and TSB-AD's detectors raise what they like
        raise TabNclError(f"{detector.spec.name} failed on this series with {describe(error)}") from error
    flags = scores > threshold
    names = (table.has_header and detector.channels) or list(channels)
    if arguments.out:
        position = {"row": np.arange(len(scores))} if table.times is None else {"timestamp": table.times}
        write_csv(arguments.out, pd.DataFrame(position | {"score": scores, "flag": flags.astype(int)}))
    if arguments.save:
        detector.save(arguments.save)
    if arguments.plot:
        leading = [names[index] for index in np.argsort(-by_channel.max(0), kind="stable")[:_PLOTTED_CHANNELS]]
        _plot(arguments.plot, arguments.file.name, channels[leading], scores, flags)
    print(f"{flags.sum():,} of {len(flags):,} rows score above the threshold of {threshold:.4g}.")
    _show_intervals(table, names, scores, flags, by_channel, arguments.top)
    if table.labels is not None:
        _show_metrics(table.labels, channels.to_numpy(), scores)


def _check(arguments: Namespace) -> None:
    def given(*names: str) -> dict[str, Path]:
        return {name: value for name in names if (value := getattr(arguments, name)) is not None}

    def flag(name: str) -> str:
        return "FILE" if name == "file" else "--" + name.replace("_", "-")

    clashing = given("load", "train", "train_size")
    if arguments.load:
        clashing |= given("detector", "seed", "precision")
    if len(clashing) > 1:
        raise TabNclError(f"{' and '.join(map(flag, clashing))} cannot be given together.")
    outputs = given("out", "plot", "save")
    for (first, path), (second, other) in combinations((outputs | given("file", "train", "load")).items(), 2):
        same = path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other))
        if first in outputs and same:
            raise TabNclError(f"{flag(first)} would overwrite {other}, which is {flag(second)}.")
    for name, path in outputs.items():
        if path.is_dir():
            raise TabNclError(f"{flag(name)} names a file, but {path} is a folder.")
    if arguments.plot and arguments.plot.suffix[1:].lower() not in _IMAGE_FORMATS:
        raise TabNclError(f"--plot must end in one of {', '.join(_IMAGE_FORMATS)}.")
    if arguments.top < 0:
        raise TabNclError("--top cannot be negative.")


def _read_options(arguments: Namespace) -> ReadOptions:
    delimiter = "\t" if arguments.delimiter in ("tab", "\\t") else arguments.delimiter
    if delimiter is not None and len(delimiter) != 1:
        raise TabNclError(f"--delimiter is one character, or tab, not {delimiter!r}.")
    return ReadOptions(
        delimiter=delimiter,
        decimal=arguments.decimal,
        header=arguments.header,
        time_column=arguments.time_column,
        label_column=arguments.label_column,
        channels=tuple(arguments.channels or ()),
    )


def _detector(arguments: Namespace) -> Detector:
    settings, device = parse_assignments(arguments.settings or []), arguments.device or "auto"
    if arguments.load:
        detector = load(arguments.load, device=device, **settings)
    else:
        spec = find_detector(arguments.detector or DEFAULT_DETECTOR)
        resolved = resolve(spec.name, spec.settings, settings)
        detector = create(spec.name, arguments.seed or 0, device=device, precision=arguments.precision, **resolved)
    note(f"Detector: {detector.spec.name}{f', from {arguments.load}' if arguments.load else ''}.")
    return detector


def _training_part(
    arguments: Namespace, options: ReadOptions, channels: pd.DataFrame, named: bool
) -> pd.DataFrame | np.ndarray:
    """Columns that have no names are matched by position."""
    if arguments.train:
        table = read_table(arguments.train, options)
        train, named, source = (
            table.channels,
            table.has_header,
            f"the {len(table.channels):,} rows of {arguments.train}",
        )
    else:
        rows = training_rows(
            DEFAULT_TRAIN_SIZE if arguments.train_size is None else arguments.train_size, len(channels)
        )
        train, source = channels.iloc[:rows], f"the first {rows:,} rows (--train-size)"
    note(f"Training on {source}.")
    return train if named else train.to_numpy()


def _show_intervals(
    table: Table, names: list[str], scores: np.ndarray, flags: np.ndarray, by_channel: np.ndarray, count: int
) -> None:
    if not flags.any() and np.ptp(scores) > 0:
        print("The highest scores, though not flagged:")
        flags = scores >= np.quantile(scores, 0.995)
    if intervals := top_intervals(scores, flags, by_channel, count):
        times = range(len(scores)) if table.times is None else table.times
        rows = (
            (
                str(times[interval.first]),
                str(times[interval.last]),
                f"{interval.first}-{interval.last}",
                f"{interval.peak:.4g}",
                ", ".join(names[channel] for channel in interval.channels),
            )
            for interval in intervals
        )
        show_table(("from", "to", "rows (from 0)", "peak", "leading channels"), rows)


def _show_metrics(labels: np.ndarray, values: np.ndarray, scores: np.ndarray) -> None:
    if labels.all() or not labels.any():
        note("The labels are all alike, so there are no metrics.")
        return
    print("\nTSB-AD's metrics, over every row:")
    show_table(("metric", "value"), TsbAdEvaluator(labels, tsb_ad_buffer(values))(scores).items())


def _plot(path: Path, title: str, channels: pd.DataFrame, scores: np.ndarray, flags: np.ndarray) -> None:
    from tab_ncl.leaderboard.figures import traces

    lines = {name: column.to_numpy() for name, column in channels.items()} | {"score, with flagged rows shaded": scores}
    with replacing(path) as partial:
        traces(title, lines, flags).savefig(partial, format=path.suffix[1:].lower(), dpi=120)
