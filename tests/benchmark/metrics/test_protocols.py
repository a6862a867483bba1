from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from TSB_AD.utils.slidingWindows import find_length_rank

from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.protocols import TAB, TSB_AD, tab_buffer, tsb_ad_buffer
from tab_ncl.benchmark.metrics.ties import suspicion
from tests.benchmark.metrics.cases import case
from tests.helpers import wave

NINE = TSB_AD.metrics[:9]
# What TAB's own functions (commit e2b43d4) gave for `case(seed)`.
TAB_VALUES = pd.read_csv(Path(__file__).with_name("tab_values.csv"), index_col="seed", float_precision="round_trip")


@pytest.mark.filterwarnings("ignore")
@given(seed=st.integers(0, 10_000), buffer=st.integers(0, 30))
@example(seed=0, buffer=0)
@example(seed=12, buffer=7)
@example(seed=36, buffer=125)
def test_nine_metrics_equal_tsb_ads(seed, buffer):
    labels, scores = case(seed)
    expected = Evaluator(labels, buffer).figures(scores, TSB_AD.reference)
    assert Evaluator(labels, buffer).figures(scores, NINE) == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_constant_scores_equal_tsb_ads_too():
    labels, scores = case(1)
    expected = Evaluator(labels, 6).figures(scores * 0, TSB_AD.reference)
    assert Evaluator(labels, 6).figures(scores * 0, NINE) == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("seed", TAB_VALUES.index)
def test_six_metrics_equal_tabs(seed):
    labels, scores = case(seed)
    ours = Evaluator(labels, tab_buffer(None, labels)).figures(scores, TAB.metrics[:6])
    assert ours == pytest.approx(TAB_VALUES.loc[seed, TAB.names[:6]].to_dict(), abs=1e-9)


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


def test_a_blank_cell_does_not_move_the_buffer():
    values = wave(2000, 1)
    values[20] = np.nan
    assert tsb_ad_buffer(values) == 24
