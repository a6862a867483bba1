"""Backbones whose weights we could not get: the vendor's own architecture, saved with random weights."""

import json
import shutil
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tab_ncl import TabNclError, create
from tab_ncl.backbones import check_backbone
from tab_ncl.backbones.checkout import import_from
from tab_ncl.backbones.spec import find_backbone
from tests.helpers import wave

TINY_T5 = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 4}


def save_weights(model, folder):
    save_file({name: weight.clone() for name, weight in model.state_dict().items()}, folder / "model.safetensors")


def chronos_t5(folder, checkout):
    from transformers import T5Config, T5ForConditionalGeneration

    chronos = {"tokenizer_class": "MeanScaleUniformBins", "tokenizer_kwargs": {"low_limit": -15.0, "high_limit": 15.0}}
    chronos |= {"n_tokens": 128, "n_special_tokens": 2, "pad_token_id": 0, "eos_token_id": 1, "use_eos_token": True}
    chronos |= {"model_type": "seq2seq", "context_length": 512, "prediction_length": 64, "num_samples": 20}
    chronos |= {"temperature": 1.0, "top_k": 50, "top_p": 1.0}
    config = T5Config(
        **TINY_T5, vocab_size=128, decoder_start_token_id=0, chronos_config=chronos, initializer_factor=3.0
    )
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return {"checkpoint": folder}


def moment(folder, checkout):
    from momentfm import MOMENTPipeline

    config = {"task_name": "reconstruction", "seq_len": 512, "patch_len": 8, "patch_stride_len": 8, "d_model": 32}
    config |= {"transformer_backbone": "google/flan-t5-small", "transformer_type": "encoder_only"}
    config |= {"t5_config": TINY_T5 | {"vocab_size": 8}}
    (folder / "config.json").write_text(json.dumps(config))
    save_weights(MOMENTPipeline(config, model_kwargs={"task_name": "reconstruction"}), folder)
    return {"checkpoint": folder}


def moirai(folder, checkout):
    from uni2ts.distribution import (
        LogNormalOutput,
        MixtureOutput,
        NegativeBinomialOutput,
        NormalFixedScaleOutput,
        StudentTOutput,
    )
    from uni2ts.model.moirai import MoiraiModule

    output = MixtureOutput([StudentTOutput(), NormalFixedScaleOutput(), NegativeBinomialOutput(), LogNormalOutput()])
    sizes = {"d_model": 64, "num_layers": 1, "patch_sizes": (8, 16, 32), "max_seq_len": 512}
    MoiraiModule(distr_output=output, attn_dropout_p=0.0, dropout_p=0.0, **sizes).save_pretrained(folder)
    return {"checkpoint": folder}


def time_moe(folder, checkout):
    from transformers import AutoConfig, AutoModelForCausalLM

    for file in (checkout("Time-MoE") / "time_moe/models").glob("[a-z]*.py"):
        shutil.copy(file, folder)
    classes = {"AutoConfig": "configuration_time_moe.TimeMoeConfig"}
    classes["AutoModelForCausalLM"] = "modeling_time_moe.TimeMoeForPrediction"
    config = {"model_type": "time_moe", "auto_map": classes, "horizon_lengths": [1, 8, 32, 64], "num_experts": 2}
    config |= {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4}
    (folder / "config.json").write_text(json.dumps(config))
    loaded = AutoConfig.from_pretrained(str(folder), trust_remote_code=True)
    save_weights(AutoModelForCausalLM.from_config(loaded, trust_remote_code=True), folder)
    return {"checkpoint": folder, "trust_remote_code": True}


def aurora(folder, checkout):
    import aurora

    config = json.loads(Path(aurora.__file__).with_name("config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_dec_layers": 1, "num_sampling_steps": 2}))
    loaded = aurora.configuration_aurora.AuroraConfig.from_json_file(folder / "config.json")
    model = aurora.modeling_aurora.AuroraForPrediction(loaded)
    for weight in model.flow_match.parameters():  # it starts at zero, which would hide the sampling
        torch.nn.init.normal_(weight, std=0.05)
    save_weights(model, folder)
    return {"checkpoint": folder}


def parallel(model):
    return {f"module.{name}": weight for name, weight in model.state_dict().items()}


def units(folder, checkout):
    size = Namespace(d_model=32, n_heads=8, e_layers=3, prompt_num=10, patch_len=16, stride=16, dropout=0.1)
    task = {"task_name": "anomaly_detection", "dataset": "theirs", "enc_in": 7}
    model = import_from(checkout("UniTS"), "models.UniTS", ("models",)).Model(size, [["theirs", task]])
    optimizer = torch.optim.Adam(model.parameters())
    optimizer.param_groups[0]["lr"] = np.linspace(1e-4, 0, 10)[3]  # its pretraining takes the rate from an array
    saved = {"student": parallel(model), "optimizer": optimizer.state_dict(), "epoch": 1, "args": size}
    torch.save(saved, folder / "model.pth")
    return {"checkpoint": folder / "model.pth", "checkout": checkout("UniTS")}


def rose(folder, checkout):
    from tab_ncl_plugins.rose import ARCHITECTURE

    model = import_from(checkout("ROSE"), "src.models.ROSE_predict", ("src",)).ROSE(**ARCHITECTURE)
    torch.save({"model": model.state_dict()}, folder / "model.pth")
    return {"checkpoint": folder / "model.pth", "checkout": checkout("ROSE")}


def sempo(folder, checkout):
    from tab_ncl_plugins.sempo import ARCHITECTURE

    model = import_from(checkout("SEMPO"), "models.SEMPO", ("models", "layers")).Model(ARCHITECTURE)
    torch.save(parallel(model), folder / "model.pth")
    return {"checkpoint": folder / "model.pth", "checkout": checkout("SEMPO")}


def remove_a_weight(checkpoint, part):
    if checkpoint.is_dir():
        weights = load_file(checkpoint / "model.safetensors")
        weights = {name: weight.clone() for name, weight in weights.items() if part not in name}
        save_file(weights, checkpoint / "model.safetensors", {"format": "pt"})
    else:
        saved = torch.load(checkpoint, weights_only=False)
        weights = saved.get("student", saved.get("model", saved))
        del weights[next(name for name in weights if part in name)]
        torch.save(saved, checkpoint)


@pytest.mark.parametrize(
    ("name", "build", "needed_weight"),
    [
        ("Chronos-T5", chronos_t5, "final_layer_norm"),
        ("MOMENT", moment, "head.linear"),
        ("Moirai", moirai, "in_proj"),
        ("Time-MoE", time_moe, "lm_heads"),
        ("Aurora", aurora, "model.fuse"),
        ("UniTS", units, "forecast_head"),
        ("ROSE", rose, "head_96"),
        ("SEMPO", sempo, "patch_embed"),
    ],
    ids=lambda value: value.__name__ if callable(value) else "",
)
def test_it_keeps_the_contract_scores_and_refuses_a_partial_checkpoint(name, build, needed_weight, checkout, tmp_path):
    spec = find_backbone(name)
    if not spec.installed:
        pytest.skip(f"needs {spec.install_command}")
    torch.manual_seed(0)
    location = build(tmp_path, checkout)
    check_backbone(name, **location)

    values = wave(48)
    values[30] += 50
    for detector in (name, f"{name}+NCL"):
        scores = create(detector, horizon=spec.max_horizon, **location).fit(wave(8)).decision_function(values)
        assert np.isfinite(scores).all()
        assert scores[30] > np.median(scores)
    if name != "Aurora":  # its picture encoder takes seconds for each window
        assert create(f"{name}+NCL-Memory", **location).fit(wave(30)).decision_function(values)[30] > 3

    remove_a_weight(location["checkpoint"], needed_weight)
    with pytest.raises(TabNclError, match="lacks"):
        create(f"{name}+NCL", **location).fit(values)


@pytest.mark.parametrize(("release", "refused"), [("5.11.2", True), ("5.12", True), ("5.1.0", False), ("5.120", False)])
def test_time_moe_refuses_only_the_releases_of_transformers_that_break_it(release, refused, monkeypatch, tmp_path):
    monkeypatch.setattr("tab_ncl_plugins.loading.version", lambda package: release)
    (tmp_path / "config.json").write_text("{}")
    message = f"cannot run on transformers {release}" if refused else "could not be loaded"  # the folder has no model
    with pytest.raises(TabNclError, match=message):
        create("Time-MoE+NCL", checkpoint=tmp_path, trust_remote_code=True).fit(wave(50))
