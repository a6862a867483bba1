"""`tab-ncl regenerate`: the runs whose rows a board will accept as an update."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from warnings import warn

from tab_ncl.benchmark.boards.opening import rows_file, runs_for
from tab_ncl.benchmark.results.commands import RunOptions, run_options
from tab_ncl.benchmark.results.key import IMPORTED, Row, given_settings
from tab_ncl.benchmark.results.results import Results
from tab_ncl.catalog.registry import installed_spec
from tab_ncl.errors import listing
from tab_ncl.names import matching


def can_run_here(row: Row) -> bool:
    """Whether the row's detector is installed, with any clone that it needs."""
    spec = None if row["origin"] == IMPORTED else installed_spec(row["method"])
    if spec is None or (spec.backbone and not spec.backbone.installed):
        return False
    checkout = given_settings(row).get("checkout")
    return checkout is None or Path(checkout).expanduser().is_dir()


def regeneration(board: Results, folder: Path, detectors: Sequence[str], data: Path | None) -> Iterator[RunOptions]:
    """Yield runs for those detectors, or for all that can run here.

    One that is on the board keeps its series, its seeds and its precision. A new one gets all the board's series.
    """
    labels = list(board.rows["label"].unique())
    chosen = [label for name in detectors for label in matching(name, labels)]
    if not detectors:
        chosen = [row["label"] for row in board.detectors.values() if can_run_here(row)]
        left_out = sorted(set(labels) - set(chosen))
        if left_out:
            warn(f"{listing(left_out)} cannot run here, and will keep the rows that the board has.", stacklevel=1)
    yield from runs_for(board, board.rows[board.rows["label"].isin(chosen)], folder, data)
    new = [name for name in detectors if not matching(name, labels)]
    if new:
        widest = board.detectors[board.rows.groupby("detector")["series"].nunique().idxmax()]
        options = run_options([{**widest, "perturbation": ""}], data)
        precisions = board.rows.loc[board.rows["precision"] != "", "precision"].mode()
        # Shards run on machines that differ in what `auto` would choose.
        options["precision"] = precisions[0] if len(precisions) else "float32"
        yield options | {"detectors": new, "file_list": str(rows_file(folder, widest["label"]))}
