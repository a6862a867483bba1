import pytest
import torch

from tab_ncl import TabNclError
from tab_ncl.backbones.hardware import choose_device, choose_precision
from tab_ncl.backbones.spec import backbone_specs


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (["sse4a", "avx512_bf16"], "bfloat16"),
        (["sse4a", "avx2"], "float32"),
        (["avx512_bf16"], "float32"),
        (["avx512_bf16", "amx_bf16"], "bfloat16"),
    ],
    ids=["new AMD", "old AMD", "Intel without AMX", "Intel with AMX"],
)
def test_auto_takes_bfloat16_only_where_it_is_faster(features, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    assert choose_precision(backbone_specs()["Chronos"], "auto", "cpu") == expected


def test_auto_takes_the_cpu_on_a_mac(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device("auto") == "cpu"


def test_a_backbone_that_needs_float64_refuses_mps():
    with pytest.raises(TabNclError, match="float64"):
        choose_device("mps", backbone_specs()["Moirai"].needs_float64)
