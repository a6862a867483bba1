import os
import shutil
from http.server import BaseHTTPRequestHandler
from unittest.mock import patch

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tab_ncl import TabNclError, create
from tab_ncl.backbones.checkpoints import read_checkpoint
from tests.helpers import command, serving, wave


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        gated = "gated" in self.path
        self.send_response(403 if gated else 404)
        self.send_header("X-Error-Code", "GatedRepo" if gated else "RepoNotFound")
        self.end_headers()


@pytest.fixture
def local_copy(tmp_path):
    return shutil.copytree(create("Chronos").method_.encoder.source.path, tmp_path / "weights")


def test_a_local_folder_gives_the_same_scores_and_is_named_by_its_content(local_copy):
    hub, local = (create("Chronos", **more).fit(wave(50)) for more in ({}, {"checkpoint": local_copy}))
    np.testing.assert_array_equal(hub.decision_function(wave(50)), local.decision_function(wave(50)))
    assert hub.method_.provenance()["weights"] == local.method_.provenance()["weights"]

    weights = load_file(local_copy / "model.safetensors")
    del weights["encoder.final_layer_norm.weight"]
    save_file(weights, local_copy / "model.safetensors", {"format": "pt"})
    changed = create("Chronos+NCL", checkpoint=local_copy)
    assert changed.method_.provenance()["weights"] != local.method_.provenance()["weights"]
    with pytest.raises(TabNclError, match=r"lacks 1 .*encoder.final_layer_norm"):
        changed.fit(wave(50))


@pytest.mark.parametrize(
    ("checkpoint", "offline", "message"),
    [
        ("some/gated", "0", "is gated"),
        ("some/typo", "0", "neither a local folder"),
        ("some/x", "1", "cannot be reached"),
    ],
)
def test_hub_trouble_is_one_sentence(checkpoint, offline, message, tmp_path):
    with serving(Hub) as address:
        environment = os.environ | {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": offline, "HF_HOME": str(tmp_path)}
        result = command("tab-ncl", "check-backbone", "Chronos", "--set", f"checkpoint={checkpoint}", env=environment)
    assert result.returncode == 2
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_cached_weights_work_offline(tmp_path):
    digest = create("Chronos").method_.provenance()["weights"]
    run = ["--detector", "Chronos", "--series", "*spikes*", "--set", "horizon=16", "--out", tmp_path]
    assert command("tsb-run", *run, env=os.environ | {"HF_HUB_OFFLINE": "1"}).returncode == 0
    assert digest in (tmp_path / "results.csv").read_text()


def test_remote_code_needs_consent_and_source_models_need_a_checkout():
    with pytest.raises(TabNclError, match="trust_remote_code=true"):
        create("Time-MoE+NCL").fit(wave(50))
    with pytest.raises(TabNclError, match="set checkout"):
        create("SEMPO+NCL").fit(wave(50))


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"weights": os.getcwd}, tmp_path / "model.pth")
    with pytest.raises(Exception, match="Weights only load failed"):
        read_checkpoint(tmp_path / "model.pth")


def test_an_error_of_the_hubs_client_that_is_no_oserror_is_one_sentence():
    class ReadTimeout(Exception):
        pass

    with patch("huggingface_hub.snapshot_download", side_effect=ReadTimeout("slow")):  # noqa: SIM117
        with pytest.raises(TabNclError, match="Downloading some/model failed with ReadTimeout"):
            create("Chronos", checkpoint="some/model").method_.provenance()


def test_cached_pinned_weights_need_no_request():
    asked = []

    class Listening(Hub):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return super().parse_request()

    create("Chronos").method_.provenance()
    with serving(Listening) as address:
        result = command("tab-ncl", "check-backbone", "Chronos", env=os.environ | {"HF_ENDPOINT": address})
    assert result.returncode == 0
    assert not asked


def test_a_checkpoint_may_hold_an_optimizer_whose_rate_is_numpys(tmp_path):
    optimizer = torch.optim.Adam(torch.nn.Linear(2, 2).parameters())
    optimizer.param_groups[0]["lr"] = np.linspace(1, 0, 3)[1]
    torch.save({"optimizer": optimizer.state_dict()}, tmp_path / "model.pth")
    assert read_checkpoint(tmp_path / "model.pth")["optimizer"]["param_groups"][0]["lr"] == 0.5
