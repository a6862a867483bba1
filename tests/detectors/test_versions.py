"""Scores may move only with their method's version, which retires stored results and has saved files fitted anew."""

import numpy as np
import pytest

from tab_ncl import create
from tab_ncl.catalog.registry import standalone_specs
from tests.released.series import TRAIN, plant

# By name, version and settings: the scores' mean, deviation and highest. Add a line for a new version, and edit none.
PINNED = {}
OURS = [spec for spec in standalone_specs() if "tab_ncl.methods" in str(spec.method)]
CASES = [(spec, "") for spec in OURS] + [(spec, "live") for spec in OURS if "live" in spec.settings]


def summary(spec, switch):
    frame = plant(4)
    scores = create(spec, **dict.fromkeys(switch.split(), True)).fit(frame[:TRAIN]).decision_function(frame)
    return scores.mean(), scores.std(), scores.max()


@pytest.mark.parametrize(("spec", "switch"), CASES, ids=lambda each: getattr(each, "name", each))
def test_scores_move_only_with_the_version(spec, switch):
    np.testing.assert_allclose(summary(spec, switch), PINNED[spec.name, spec.version, switch], rtol=2e-3)
