from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from TSB_AD.utils.slidingWindows import find_length_rank

from tab_ncl.benchmark.metrics.protocols import (
    TAB_METRICS,
    ReferenceEvaluator,
    TabEvaluator,
    TsbAdEvaluator,
    suspicion,
    tsb_ad_buffer,
)
from tests.benchmark.metrics.cases import case
from tests.helpers import wave

# What TAB's own functions (commit e2b43d4) gave for `case(seed)`.
TAB_VALUES = pd.read_csv(Path(__file__).with_name("tab_values.csv"), index_col="seed", float_precision="round_trip")


@pytest.mark.filterwarnings("ignore")
@given(seed=st.integers(0, 10_000), buffer=st.integers(0, 30))
@example(seed=0, buffer=0)
@example(seed=12, buffer=7)
@example(seed=36, buffer=125)
def test_nine_metrics_equal_tsb_ads(seed, buffer):
    labels, scores = case(seed)
    expected = ReferenceEvaluator(labels, buffer)(scores)
    assert TsbAdEvaluator(labels, buffer)(scores) == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_constant_scores_equal_tsb_ads_too():
    labels, scores = case(1)
    expected = ReferenceEvaluator(labels, 6)(scores * 0)
    assert TsbAdEvaluator(labels, 6)(scores * 0) == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("seed", TAB_VALUES.index)
def test_six_metrics_equal_tabs(seed):
    labels, scores = case(seed)
    assert TabEvaluator(labels)(scores) == pytest.approx(TAB_VALUES.loc[seed, list(TAB_METRICS)].to_dict(), abs=1e-9)


def test_ties_at_the_top_are_flagged():
    assert suspicion(np.ones(100)) == "constant"
    assert suspicion(np.arange(100) % 2) == "tied-top"
    assert suspicion(np.arange(100)) == ""


@pytest.mark.filterwarnings("ignore")
def test_the_buffer_is_tsb_ads():
    random = np.random.default_rng(0)
    series = [wave(size, period=period, noise=0.5) for size in (5, 60, 3000, 25_000) for period in (2, 5, 24, 302, 390)]
    series += [np.ones(500), np.arange(500.0) % 7, random.normal(size=900).cumsum(), random.poisson(0.01, 900) * 1.0]
    assert [tsb_ad_buffer(x[:, None]) for x in series] == [find_length_rank(x[:, None], rank=1) for x in series]
