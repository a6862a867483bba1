import numpy as np
import pytest
import torch

from tab_ncl import TabNclError, create
from tab_ncl.backbones import check_backbone
from tab_ncl.backbones.encoder import load_backbone
from tab_ncl.backbones.spec import find_backbone
from tests.helpers import wave


@pytest.fixture(params=["Chronos", "Chronos-2", "TTM", "TSPulse", "TimesFM"])
def name(request):
    spec = find_backbone(request.param)
    if not spec.installed:
        pytest.skip(f"needs {spec.install_command}")
    return request.param


def load(name, **settings):
    encoder = create(name, device="cpu", **settings).method_.encoder
    return load_backbone(encoder.spec, encoder.source, encoder.weights.digest)


def test_the_contract(name):
    check_backbone(name)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 2e-4), ("bfloat16", 0.05)])
def test_raw_windows_get_the_vendors_prediction(name, precision, tolerance):
    backbone = load(name, precision=precision)
    windows = torch.from_numpy(3 * wave(find_backbone(name).context, 4).T + 10)
    encoding = backbone.encode(windows)
    with torch.no_grad():
        expected = backbone.reference(windows.float()).double()
    assert (encoding.prediction * encoding.scale + encoding.loc - expected).square().mean().sqrt() < tolerance


@pytest.mark.parametrize(
    ("backbone_name", "tap", "vendors"),
    [
        ("Chronos", "encoder", lambda model, x: model.encode(x)[0][:, :-1]),
        ("TTM", "encoder", lambda model, x: model(x[..., None]).backbone_hidden_state[:, 0]),
        ("TTM", "decoder", lambda model, x: model(x[..., None]).decoder_hidden_state[:, 0]),
    ],
)
def test_features_are_the_vendors(backbone_name, tap, vendors):
    backbone, windows = load(backbone_name, precision="float32", features=tap), torch.from_numpy(wave(512, 2).T)
    expected = vendors(backbone.model, windows.float())
    torch.testing.assert_close(backbone.encode(windows).features, expected, atol=1e-3, rtol=1e-3)


def test_chronos_2_reads_channels_together_as_its_pipeline_does():
    from chronos import Chronos2Pipeline

    values, settings = wave(112, 3), {"horizon": 16, "precision": "float32"}
    together, apart = (create("Chronos-2", channels=how, **settings).fit(values) for how in ("together", "apart"))
    x = (values - values.mean(0)) / values.std(0)
    model = load("Chronos-2", precision="float32").model
    forecast = Chronos2Pipeline(model).predict(torch.from_numpy(x[:96].T).float()[None], prediction_length=16)[0][:, 10]
    expected = (forecast.numpy().T - x[96:]) ** 2
    assert np.allclose(together.explain(values)[1][96:], expected, atol=1e-3)
    assert not np.allclose(apart.explain(values)[1][96:], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("backbone_name", "other"), [("Chronos", "Chronos-2"), ("TTM", "TSPulse"), ("Chronos-2", "TTM")]
)
def test_a_checkpoint_of_another_family_is_named(backbone_name, other):
    with pytest.raises(TabNclError, match=r"Chronos-Bolt checkpoint|another family"):
        load(backbone_name, checkpoint=find_backbone(other).checkpoint)


def test_any_layer_gives_other_features_and_the_same_prediction(name):
    def encoded(tap):
        encoder = create(name, precision="float32", features=tap).method_.encoder
        return encoder.encode(wave(2 * encoder.spec.context).reshape(2, -1))

    last, first, second = map(encoded, ("encoder", "encoder.0", "encoder.1"))
    assert first.features.shape == last.features.shape
    assert (first.features - second.features).abs().max() > 0.01
    assert (first.prediction - last.prediction).abs().max() < 1e-5
    with pytest.raises(TabNclError, match="counted from 0"):
        encoded("encoder.99")
