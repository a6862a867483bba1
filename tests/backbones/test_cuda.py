import numpy as np
import pytest
import torch

import tab_ncl
from tab_ncl.backbones import check_backbone
from tests.helpers import wave

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

ADAPTERS = ["NCL", "NCL-Memory", "NCL-Ensemble", "Alarms", "LoRA", "CoRA", "Finetune"]


@pytest.mark.parametrize("backbone", ["Chronos", "TTM", "TSPulse"])
def test_the_contract_holds_on_a_gpu(backbone):
    check_backbone(backbone, device="cuda")


@pytest.mark.parametrize("name", ["Chronos", "TTM+NCL", "TSPulse+NCL", *(f"Chronos+{each}" for each in ADAPTERS)])
def test_a_gpu_scores_as_the_cpu_does_and_its_saved_detector_opens_on_either(name, tmp_path):
    values = wave(1200, 2, noise=0.1)
    values[1000:1010] += 3
    smallest = {"checkpoint": "amazon/chronos-bolt-tiny"} if name.startswith("Chronos") else {}
    on_cpu, on_gpu = (
        tab_ncl.create(name, device=device, precision="float32", **smallest).fit(values[:700])
        for device in ("cpu", "cuda")
    )
    assert on_gpu.method_.provenance()["device"] == "cuda"
    expected = on_cpu.decision_function(values)
    on_gpu.save(tmp_path / "saved")
    for detector in (on_gpu, *(tab_ncl.load(tmp_path / "saved", device=device) for device in ("cpu", "cuda"))):
        np.testing.assert_allclose(detector.decision_function(values), expected, atol=0.02 * expected.std(), rtol=0.02)


def test_workers_share_a_gpu_at_its_own_precision():
    on_cpu, on_gpu = (tab_ncl.run("Chronos+NCL", device=device, seeds=1, jobs=2) for device in ("cpu", "auto"))
    assert set(on_gpu["device"]) == {"cuda"}
    assert set(on_gpu["status"]) == {"ok"}
    np.testing.assert_allclose(on_gpu["VUS-PR"], on_cpu["VUS-PR"], atol=0.01)
