"""Every detector either streams exactly, or says that it needs the whole span."""

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tab_ncl import TabNclError, create
from tab_ncl.adapters.spec import adapters
from tab_ncl.catalog.registry import standalone_specs
from tab_ncl.detectors.stream import HISTORY_ROWS
from tests.helpers import wave

TRAIN = 700
NEED_THE_WHOLE_SPAN = {"DLinear"}
NAMES = [spec.name for spec in standalone_specs() if "checkout" not in spec.settings] + [
    "Toy",
    "Both",
    "Reconstructing",
    "Both+NCL",
]
NAMES += [f"{'Chronos' if each.trains_backbone else 'Toy'}+{name}" for name, each in adapters().items()]


def causal(name):
    offered = create(name).settings
    return create(
        name, precision="float32", **{key: value for key, value in (("live", True), ("horizon", 7)) if key in offered}
    )


def series(channels):
    values = wave(2400, channels, noise=0.2)
    values[1500:1520, 0] += 3
    if channels > 1:
        values[:, -1] = values[:, -1] > 0
    return values


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", NAMES)
def test_pieces_of_any_size_get_the_scores_of_one_call(name, channels, tmp_path):
    values = series(channels)
    detector = causal(name).fit(values[:TRAIN])
    if name in NEED_THE_WHOLE_SPAN:
        with pytest.raises(TabNclError, match="needs the whole span"):
            detector.stream()
        return
    expected = detector.decision_function(values)[TRAIN:]
    detector.save(tmp_path / "saved")
    stream, scores, fed = tab_ncl.load(tmp_path / "saved").stream(), [], 0
    for piece in np.split(values[TRAIN:], np.cumsum([1, 1, 0, 5, 400, 1, 1, 1, 2, 333, 17, 700, 1, 1])):
        scores.append(stream.update(piece))
        fed += len(piece)
        assert sum(map(len, scores)) == max(fed - stream.delay, 0)
    np.testing.assert_allclose(np.concatenate([*scores, stream.flush()]), expected, rtol=2e-3, atol=2e-3)
    assert not len(stream.flush())


def test_a_streams_memory_is_bounded():
    stream = create("Memory").fit(wave(TRAIN)).stream()
    for piece in np.split(wave(10_000), 20):
        stream.update(piece)
    assert len(stream.history) < 2 * HISTORY_ROWS


@pytest.mark.parametrize(("name", "settings"), [("Ensemble", {}), ("Memory", {"scaling": "span"}), ("IForest", {})])
def test_a_detector_that_needs_the_whole_span_says_so(name, settings):
    with pytest.raises(TabNclError, match="needs the whole span"):
        create(name, **settings).fit(wave(300)).stream()


@pytest.mark.parametrize("name", ["Memory", "Ensemble"])
def test_a_channel_that_was_constant_keeps_the_unit_of_its_first_departure(name):
    values = wave(2000, 2)
    values[:600, 1] = 5
    detector = causal(name).fit(values[:500])
    stream = detector.stream()
    scores = np.concatenate([*map(stream.update, np.array_split(values[500:], 6)), stream.flush()])
    np.testing.assert_allclose(scores, detector.decision_function(values)[500:], rtol=2e-3, atol=2e-3)


@pytest.mark.filterwarnings("ignore:.*missing")
def test_rows_come_as_users_hold_them_and_a_bad_one_changes_nothing():
    frame = pd.DataFrame(wave(60, 2), columns=["a", "b"])
    frame.loc[52, "a"] = np.nan
    detector = create("Last-3").fit(frame[:50])
    stream = detector.stream()
    scores = [stream.update(row) for row in (frame.to_numpy()[50], frame.loc[51, ["b", "a"]], frame[52:53])]
    with pytest.raises(TabNclError, match="has 2 channel"):
        stream.update(np.zeros((4, 3)))
    scores.append(stream.update(frame[53:][["b", "a"]]))
    np.testing.assert_allclose(np.concatenate(scores), detector.decision_function(frame)[50:])


@pytest.mark.parametrize("name", ["Memory", "Toy+NCL-Memory", "Ensemble", "Ensemble-Alarms"])
@pytest.mark.parametrize("rows", [1, 2, 10, 63, 200])
def test_a_short_input_is_not_judged_by_its_padding(name, rows):
    detector, values = create(name).fit(wave(1500)), wave(rows, seed=3)
    assert not detector.predict(values).any()
    values[rows // 2] += 10
    assert detector.predict(values)[rows // 2]
