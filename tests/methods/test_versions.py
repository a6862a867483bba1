"""Scores may move only with their method's version, which retires stored results and has saved files fitted anew."""

import numpy as np
import pytest

from tab_ncl import create
from tab_ncl.catalog.registry import standalone_specs
from tests.released.series import TRAIN, plant

# By name, version and settings: the scores' mean, deviation and highest. Add a line for a new version, and edit none.
PINNED = {
    ("Centered-5", 1, ""): (0.073615, 0.19537, 4.4822),
    ("DLinear", 2, ""): (0.89633, 0.46931, 3.1905),
    ("Ensemble", 4, ""): (0.18205, 0.5353, 4.5552),
    ("Ensemble-Alarms", 3, ""): (3.4467, 1.6123, 37.707),
    ("Last-1", 1, ""): (0.1597, 0.38422, 4.9513),
    ("Last-3", 1, ""): (0.3421, 0.43482, 5.1186),
    ("Memory", 1, ""): (3.4927, 4.5717, 15.428),
    ("Random", 1, ""): (0.51946, 0.28581, 0.9995),
    ("Var-10", 1, ""): (0.48214, 0.28266, 1.052),
    ("Var-100", 1, ""): (1.008, 0.020448, 1.0592),
    ("Var-1000", 1, ""): (1.011, 0.0015055, 1.0162),
    ("Ensemble", 4, "live"): (0.91967, 3.1946, 18.889),
    ("Ensemble", 5, ""): (0.19738, 0.59351, 4.9342),
    ("Ensemble", 5, "live"): (1.1031, 3.6611, 21.615),
    ("Ensemble-Alarms", 4, ""): (3.4279, 1.6186, 37.707),
    ("Ensemble", 6, ""): (0.19738, 0.59351, 4.9342),
    ("Ensemble", 6, "live"): (1.1031, 3.6611, 21.615),
    ("Ensemble", 7, ""): (0.19738, 0.59351, 4.9342),
    ("Ensemble", 7, "live"): (1.1031, 3.6611, 21.615),
}
OURS = [spec for spec in standalone_specs() if "tab_ncl." in str(spec.method)]
CASES = [(spec, "") for spec in OURS] + [(spec, "live") for spec in OURS if "live" in spec.settings]


def summary(spec, switch):
    frame = plant(4)
    scores = create(spec, **dict.fromkeys(switch.split(), True)).fit(frame[:TRAIN]).decision_function(frame)
    return scores.mean(), scores.std(), scores.max()


@pytest.mark.parametrize(("spec", "switch"), CASES, ids=lambda each: getattr(each, "name", each))
def test_scores_move_only_with_the_version(spec, switch):
    np.testing.assert_allclose(summary(spec, switch), PINNED[spec.name, spec.version, switch], rtol=2e-3)
