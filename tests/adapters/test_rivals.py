"""LoRA, CoRA and fine-tuning."""

import numpy as np
import pytest
import torch

import tab_ncl
from tab_ncl import create
from tab_ncl.backbones.cache import FeatureCache
from tab_ncl.backbones.encoder import load_backbone
from tests.helpers import wave

TRAIN, VALUES = wave(700, 2), wave(64, 2, seed=1)
SETTINGS = {"horizon": 16, "precision": "float32"}


def shared(detector):
    return load_backbone(
        detector.method_.encoder.spec, detector.method_.encoder.source, detector.method_.encoder.weights.digest
    )


@pytest.mark.parametrize("backbone", ["Chronos", "TTM", "TSPulse"])
@pytest.mark.parametrize("adapter", ["LoRA", "Finetune", "CoRA"])
def test_the_loss_falls_and_only_the_intended_weights_move(backbone, adapter, tmp_path):
    plain = create(backbone, **SETTINGS).fit(TRAIN)
    before = plain.decision_function(VALUES)
    frozen = {name: weight.clone() for name, weight in shared(plain).model.state_dict().items()}
    detector = create(f"{backbone}+{adapter}", **SETTINGS)
    detector.method_.encoder.cache = cache = FeatureCache(tmp_path / "cache")
    scores = detector.fit(TRAIN).decision_function(VALUES)
    losses = detector.fit_.state.readout.losses
    assert losses[-1] < losses[0]
    assert not np.allclose(scores, before)
    torch.testing.assert_close(dict(shared(plain).model.state_dict()), frozen, rtol=0, atol=0)
    np.testing.assert_array_equal(plain.decision_function(VALUES), before)
    detector.save(tmp_path / "saved")
    np.testing.assert_allclose(tab_ncl.load(tmp_path / "saved").decision_function(VALUES), scores, rtol=1e-5)
    if adapter == "CoRA":
        assert detector.method_.encoder.trained is None
        return
    assert not cache.entries()
    trained, windows = detector.method_.encoder.trained, torch.from_numpy(wave(detector.settings["context"], 3).T)
    moved = {name for name, weight in trained.model.state_dict().items() if not torch.equal(weight, frozen[name])}
    linear = {f"{name}.weight" for name, layer in trained.model.named_modules() if type(layer) is torch.nn.Linear}
    assert moved
    assert (moved <= linear) == (adapter == "LoRA")
    everything = sum(weight.numel() for weight in trained.model.parameters())
    assert (detector.fit_.state.readout.trainable_parameters == everything) == (adapter == "Finetune")
    encoding = trained.encode(windows)
    fast = (encoding.prediction * encoding.scale + encoding.loc).float()
    torch.testing.assert_close(fast, trained.reference(windows.float()), atol=1e-3, rtol=1e-3)


def test_cora_lets_one_channel_change_anothers_score():
    changed = VALUES * [1, -1]
    for name, mixes in (("Toy+NCL", False), ("Toy+CoRA", True)):
        first, second = (create(name).fit(TRAIN).explain(values)[1][:, 0] for values in (VALUES, changed))
        assert np.array_equal(first, second) != mixes


def test_a_backbone_without_gradients_says_so():
    with pytest.raises(tab_ncl.TabNclError, match="cannot be trained"):
        create("Toy+Finetune").fit(TRAIN)
