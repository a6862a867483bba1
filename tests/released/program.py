"""A user's program against the first release: each public name, and a detector and a backbone of its own.

It uses only what the docs show, and must keep running. test_released.py registers the two specs as entry points.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

import tab_ncl
from tab_ncl.backbones import Backbone, BackboneSpec, Source, check_backbone
from tab_ncl.detectors import Detector, DetectorSpec, Setting


class Distance(Detector):
    def _fit(self, train):
        return {"median": np.median(train, 0)}

    def _score(self, values, by_channel):
        distances = (np.abs(values - self.state["median"]) / self.standardiser.deviation) ** self.settings["power"]
        if by_channel is not None:
            by_channel[:] = distances
        return distances.mean(1)


class Persistence(Backbone):
    batch_size = 32

    def __init__(self, source: Source):
        super().__init__(torch.nn.Linear(4, 20), source)

    def forward(self, windows):
        return self.model(windows.unflatten(1, (-1, 4))), self.reference(windows)

    def reference(self, windows):
        return windows[:, -1:].expand(-1, 2)


DISTANCE = DetectorSpec(
    name="Distance",
    build=Distance,
    summary="distance from the median",
    settings={"power": Setting(2.0, "the exponent", low=1, high=4)},
    random=False,
    version=3,
)
PERSISTENCE = BackboneSpec(name="Persistence", load=Persistence, context=16, context_step=4, max_horizon=2)


def main():
    values = np.sin(np.arange(600)[:, None] / [4, 7]) + np.random.default_rng(0).normal(0, 0.05, (600, 2))
    values[450, 1] += 9
    frame = pd.DataFrame(values, columns=["a", "b"])
    check_backbone("Persistence")
    check_backbone(PERSISTENCE, device="cpu")
    variants = ("", "+NCL", "+NCL-Memory", "+NCL-Untrained", "+Halfway", "+Smooth")
    for name in ["Distance", "Memory", "Last-1", *(f"Persistence{variant}" for variant in variants)]:
        detector = tab_ncl.create(name, seed=1, device="cpu", precision="float32").fit(frame[:300], y=None)
        scores, by_channel = detector.explain(frame)
        assert isinstance(detector, Detector), name
        assert abs(scores.argmax() - 450) < 70, name
        assert by_channel.shape == (600, 2)
        assert by_channel[450].argmax() == 1
        assert (detector.predict(frame) <= (scores > detector.threshold_)).all()
        assert detector.decision_scores_.shape == detector.labels_.shape == (300,)
        detector.save(Path("saved"))
        assert (tab_ncl.load("saved", device="cpu").decision_function(values) == scores).all()
    assert tab_ncl.create("Distance", 0, power=3).set_params(power=1).get_params()["power"] == 1
    try:
        tab_ncl.create("Distance", power=9)
        raise AssertionError("a setting beyond its limit was accepted")
    except tab_ncl.TabNclError as error:
        assert isinstance(error, ValueError)

    from TSB_AD import model_wrapper

    from tab_ncl.hosts import tab, tsb_ad

    tsb_ad.register()
    model = getattr(tab, "Persistence+NCL")(k=4)
    model.detect_fit(frame[:300], None)
    theirs = model_wrapper.run_Semisupervise_AD("Persistence+NCL", values[:300], values, k=4)
    assert (model.detect_score(frame)[0] == theirs).all()
    print("all promises kept")


if __name__ == "__main__":
    main()
