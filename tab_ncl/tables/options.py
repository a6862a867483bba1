"""The choices that settle an ambiguous file."""

import math
from dataclasses import dataclass

from tab_ncl.errors import TabNclError

NO_COLUMN = "none"
DEFAULT_TRAIN_SIZE = 0.25
FEWEST_TRAINING_ROWS = 4


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves a choice to the reader. Columns are given by name, or by number from 1."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    time_column: str | None = None
    label_column: str | None = None
    channels: tuple[str, ...] = ()


def training_rows(size: float, rows: int) -> int:
    """`size` is a number of rows, or a fraction of them."""
    if not math.isfinite(size) or size <= 0 or (size >= 1 and size != int(size)):
        raise TabNclError(f"--train-size is a whole number of rows or a fraction between 0 and 1, not {size:g}.")
    count = int(size) if size >= 1 else round(size * rows)
    if count > rows:
        raise TabNclError(f"--train-size {count} is more than the {rows} rows there are.")
    if count < FEWEST_TRAINING_ROWS:
        raise TabNclError(
            f"--train-size {size:g} leaves {count} of {rows} rows to learn from; {FEWEST_TRAINING_ROWS} are needed."
        )
    return count
