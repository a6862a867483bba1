from dataclasses import replace

import numpy as np
import pytest

from tab_ncl import TabNclError, create
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.catalog.registry import find_detector
from tests.helpers import wave


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("chronos_ncl", "Chronos+NCL"),
        ("TIME_MOE_NCL_MEMORY", "Time-MoE+NCL-Memory"),
        ("sub-pca", "Sub_PCA"),
        ("Chronos", "Chronos"),
        ("tsb-ad:Chronos", "TSB-AD.Chronos"),
        ("TSB-AD.LOF", "LOF"),
    ],
)
def test_names(given, name):
    assert find_detector(given).name == name


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Kronos+NCL", {}, r"Did you mean Chronos\+NCL"),
        ("Chronos+NCL", {"shot": 3}, "Did you mean shots"),
        ("Chronos+NCL", {"k": 0}, "nearest valid value is 1"),
        ("Chronos+NCL", {"k": "many"}, "must be a number"),
        ("Chronos+NCL", {"combine": "prod"}, "Did you mean product"),
        ("Chronos", {"context": 100}, "nearest valid value is 96"),
        ("Chronos", {"horizon": 65}, "nearest valid value is 64"),
        ("Chronos", {"precision": "float16"}, "bfloat16"),
    ],
)
def test_mistakes_come_with_the_nearest_valid_choice(name, settings, message):
    with pytest.raises(TabNclError, match=message):
        create(name, **settings)


def test_a_missing_extra_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(backbone_specs(), "TTM", replace(backbone_specs()["TTM"], requires=("absent_module",)))
    with pytest.raises(TabNclError, match=r"pip install .*\[ttm\]"):
        create("TTM+NCL")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Last-1", [0, 0, 0, 36, 36, 0, 0]),
        ("Last-3", [0, 0, 0, 36, 4, 4, 4]),
        ("Centered-5", [0, 2.25, 2.25, 36, 2.25, 2.25, 0]),
        ("Var-100", [np.var([0, 0, 0, 6, 0, 0, 0])] * 7),
    ],
)
def test_one_liners(name, expected):
    np.testing.assert_allclose(create(name).fit([-1, 1]).decision_function([0, 0, 0, 6, 0, 0, 0]), expected)


def test_var_100_is_centred():
    scores = create("Var-100").fit([-1, 1]).decision_function(np.arange(1000) == 500)
    assert np.flatnonzero(scores > 1e-9)[[0, -1]].tolist() == [451, 550]


def test_dlinear_learns_to_rebuild_normal_windows_but_not_a_spike():
    values = wave(1050)
    values[1040] += 4
    untrained, trained = (create("DLinear", epochs=epochs, learning_rate=0.003).fit(values[:800]) for epochs in (0, 5))
    assert trained.decision_scores_.mean() < untrained.decision_scores_.mean() / 10
    assert trained.decision_function(values).argmax() == 1040


def test_a_backbone_of_features_serves_only_the_detectors_that_compare_windows():
    assert create("FeaturesOnly+NCL-Memory").fit(wave(300)).decision_function(wave(300)).shape == (300,)
    with pytest.raises(TabNclError, match=r"Did you mean FeaturesOnly\+NCL-Memory"):
        create("FeaturesOnly+NCL")
