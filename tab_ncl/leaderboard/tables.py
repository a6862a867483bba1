"""Writing the tables."""

from pathlib import Path

import pandas as pd

from tab_ncl.files import write_csv


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_csv(path, table, float_format="%.6g")


def show_columns(board: pd.DataFrame) -> list[str]:
    """The columns that fit a terminal."""
    counts = [column for column in ("failed", "unscorable", "flagged") if board[column].any()]
    return ["detector", "VUS-PR", "seed_std", "coverage", *counts, "VUS-ROC", "AUC-PR", "mean_seconds"]
