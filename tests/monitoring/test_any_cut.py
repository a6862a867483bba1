"""However new rows are cut into files, they get the same flags."""

import shutil
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tests.helpers import command

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def eventful(random, rows):
    """Hourly counts with quiet weekends, a spike, a lost day, blank cells and absent rows."""
    times = pd.date_range("2025-03-03", periods=rows, freq="h")
    values = random.poisson(200 * (1 + 0.5 * np.sin(times.hour * np.pi / 12)) * np.where(times.dayofweek < 5, 1, 0.4))
    frame, (spike, lost, blank, absent) = (
        pd.DataFrame({"time": times, "value": values * 1.0}),
        random.integers(rows - 300, rows - 30, 4),
    )
    frame.loc[spike, "value"] *= 5
    frame.loc[lost : lost + 23, "value"] //= 5
    frame.loc[blank : blank + 4, "value"] = np.nan
    return frame.drop(range(absent, absent + 5))


@pytest.mark.parametrize(("seed", "saved_rows"), [(0, 100), (1, 40), (2, 700), (3, 350)])
def test_files_of_any_size_and_a_pipe_agree(seed, saved_rows, tmp_path):
    random = np.random.default_rng(seed)
    frame, state = eventful(random, saved_rows + 500), tmp_path / "state"
    tab_ncl.detect(frame[:saved_rows], save=state)
    whole = tab_ncl.detect(new := frame[saved_rows:], load=state)
    assert whole["flag"].any()

    assert (
        command(
            "tab-ncl", "detect", "-", "--load", state, "--out", tmp_path / "piped.csv", input=new.to_csv(index=False)
        ).returncode
        == 0
    )
    assert pd.read_csv(tmp_path / "piped.csv")["flag"].tolist() == whole["flag"].tolist()

    moving, cuts = (
        shutil.copy(state, tmp_path / "moving"),
        np.unique([0, 1, 2, *random.integers(len(new), size=10), len(new)]),
    )
    pieces = pd.concat(tab_ncl.detect(new[a:b], load=moving, save=moving) for a, b in pairwise(cuts))
    assert pieces["flag"].tolist() == whole["flag"].tolist()
    np.testing.assert_allclose(pieces["score"], whole["score"], atol=1e-6)
