"""Which column holds the labels, and reading it."""

import re
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.names import normalised_name
from tab_ncl.reading.times import holds_dates, steps_evenly

_LABEL_NAME = re.compile(r"(is_?|anomaly_)?(labels?|anomaly|anomalous|outlier)|ground_truth|normal_attack")
_LABEL_LIKE_NAME = re.compile(
    r"(.*_)?(is)?(label|anomal|outlier|attack|att_flag|change_?point|ground_truth|incident).*"
)
_NORMAL_WORDS = {"0", "0.0", "0,0", "false", "no", "normal"}
_ANOMALOUS_WORDS = {"1", "1.0", "1,0", "true", "yes", "anomaly", "anomalous", "abnormal", "attack"}
_LABEL_WORDS = _NORMAL_WORDS | _ANOMALOUS_WORDS
_UNKNOWN_WORDS = {"-1", "-999"}  # some datasets mark unlabelled rows so


def looks_like_labels(name: str, column: pd.Series) -> bool:
    """Whether a column must not be scored because it holds labels, even if another column is taken as the labels."""
    return _is_named_label(name) or _is_label_like(name, column, _LABEL_WORDS | _UNKNOWN_WORDS)


def find_label_column(frame: pd.DataFrame, has_header: bool) -> str | None:
    """Return the column that holds the labels, if any does. A choice that its name leaves in doubt gets a warning."""
    named = [name for name in frame if _is_named_label(name)]
    if len(named) > 1:
        raise TabNclError(f"Each of {named} could hold the labels; choose with --label-column.")
    if not has_header and _ends_with_labels(frame):
        warn("The last column holds only 0 and 1, and is taken as labels; --label-column none scores it.", stacklevel=3)
        return frame.columns[-1]
    if named:
        return named[0]
    alike = [name for name in frame if _is_label_like(name, frame[name], _LABEL_WORDS)]
    if len(alike) == 1 and len(frame.columns) > 1:
        warn(f"Column {alike[0]!r} is taken as the labels, and is not scored.", stacklevel=3)
        return alike[0]
    return None


def read_labels(column: pd.Series) -> np.ndarray:
    """Return whether each row (T,) is labelled as anomalous."""
    words = _words(column)
    strange = sorted(set(words) - _LABEL_WORDS)
    if strange:
        raise TabNclError(
            f"Labels are 0 or 1, but column {column.name!r} holds {strange[0]!r}; "
            "name another with --label-column, or give --label-column none."
        )
    if len(words) < len(column):
        warn(f"{len(column) - len(words)} empty label(s) count as normal.", stacklevel=3)
    return words.isin(_ANOMALOUS_WORDS).reindex(column.index, fill_value=False).to_numpy(dtype=bool)


def _is_named_label(name: str) -> bool:
    return bool(_LABEL_NAME.fullmatch(normalised_name(name)))


def _is_label_like(name: str, column: pd.Series, words: set[str]) -> bool:
    """Whether the name hints at labels and the cells are all among `words`, unlike a sensor `temperature_anomaly`."""
    return bool(_LABEL_LIKE_NAME.fullmatch(normalised_name(name))) and set(_words(column)) <= words


def _ends_with_labels(frame: pd.DataFrame) -> bool:
    """Whether the last column holds only 0 and 1, and an earlier one holds measurements."""
    has_measurements = any(
        not holds_dates(frame[name]) and not steps_evenly(frame[name]) for name in frame.columns[:-1]
    )
    return has_measurements and bool(frame.iloc[:, -1].isin([0, 1]).all())


def _words(column: pd.Series) -> pd.Series:
    return column.dropna().astype(str).str.strip().str.lower()
