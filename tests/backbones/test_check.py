"""The check passes a sound backbone, and fails each kind of broken one."""

import subprocess
import sys
from os import environ, pathsep
from shutil import copytree

import pytest
import torch

from tab_ncl import TabNclError
from tab_ncl.backbones import BackboneSpec, check_backbone
from tests.helpers import ROOT, command, untimed
from tests.toys import NotANumber, Toy, spec_of


def broken(change):
    class Broken(Toy):
        def forward(self, windows):
            return change(self, windows, *super().forward(windows))

    return Broken


def drifting(backbone, windows, features, forecast):
    backbone.model.bias += 1e-9 + backbone.model.bias * 1e-6
    return features, forecast


@pytest.mark.parametrize("name", ["Toy", "Reconstructing", "Both", "FeaturesOnly"])
def test_sound_backbones_pass(name, cli):
    result = cli("check-backbone", name)
    assert result.returncode == 0
    assert result.stdout.count("passed") == 7 + (name == "Toy")


@pytest.mark.parametrize(
    ("backbone", "failure"),
    [
        (broken(lambda b, w, z, y: (z.flatten(1), y)), "shapes: features"),
        (broken(lambda b, w, z, y: (z, y[:, :1])), "shapes: the prediction"),
        (NotANumber, "finite"),
        (broken(lambda b, w, z, y: (z / w.std(1)[:, None, None], y)), "finite"),
        (broken(lambda b, w, z, y: (z + 1e-3 * torch.randn_like(z), y)), "deterministic"),
        (broken(lambda b, w, z, y: (z - z.mean(0), y)), "independent of the batch"),
        (broken(lambda b, w, z, y: (z, w.roll(-1, 0)[:, -1:].expand_as(y))), "blind to the target"),
        (broken(lambda b, w, z, y: (z, y + 0.01)), "agrees with the vendor"),
        (broken(drifting), "frozen: bias changed"),
    ],
)
def test_broken_backbones_fail(backbone, failure):
    with pytest.raises(AssertionError, match=failure):
        check_backbone(spec_of(backbone))


def test_the_command_fails_too(cli):
    assert cli("check-backbone", "NotANumber").returncode == 1


def test_weights_that_are_not_found_name_the_field_of_the_spec_to_change(tmp_path):
    spec = BackboneSpec(name="Mine", load=lambda source: torch.load(source.path / "model.pt"))
    with pytest.raises(TabNclError, match="names no checkpoint"):
        check_backbone(spec)
    (tmp_path / "model.pt").touch()
    with pytest.raises(TabNclError, match="`files` in the spec of Mine"):
        check_backbone(spec, checkpoint=tmp_path)


def test_the_guides_example_installs_and_runs(tmp_path):
    example = copytree(ROOT / "docs" / "examples" / "my_backbone", tmp_path / "example")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", example]
    subprocess.run(install, check=True, capture_output=True)
    environment = environ | {"PYTHONPATH": f"{tmp_path / 'site'}{pathsep}{environ['PYTHONPATH']}"}
    assert command("tab-ncl", "check-backbone", "Mine", env=environment).returncode == 0
    run = [
        "--detector",
        "Mine+NCL",
        "--series",
        "*spikes*",
        "--set",
        "horizon=8",
        "--seeds",
        1,
        "--out",
        tmp_path / "out",
    ]
    assert command("tsb-run", *run, env=environment).returncode == 0
    assert untimed(tmp_path / "out")["status"].tolist() == ["ok"]
