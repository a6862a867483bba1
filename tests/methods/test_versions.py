"""Scores may move only with their method's version, which retires stored results and has saved files fitted anew.

versions.json pins each term of each method. After raising a version, run `python -m tests.methods.test_versions` to
add its figures. That never changes the figures of a version that is pinned already.
"""

import json
import math
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from tab_ncl import create
from tab_ncl.adapters.spec import adapters
from tab_ncl.backbones.spec import find_backbone
from tab_ncl.catalog.family import family
from tab_ncl.catalog.registry import standalone_specs
from tab_ncl.methods.ensemble.parameters import TERMS
from tab_ncl.methods.ensemble.terms.bursts import Bursts
from tests.released.series import TRAIN, plant

PINNED = Path(__file__).with_name("versions.json")
# Five small steps hardly move a weight, so a change to NCL's loss shows only after real training.
TRAINED = {"epochs": 20, "learning_rate": 0.003}


def chaotic():
    values = [1.2] * 18
    for _ in range(9000):  # Mackey-Glass; without a power, whose rounding differs between platforms
        values.append(0.9 * values[-1] + 0.25 * values[-18] / (1 + math.prod([values[-18]] * 10)))
    values[7000] += 0.05
    return np.array(values[500:])


def samples(thorough):
    """Series, each with its training rows, on which every term has something to say."""
    yield "plant", plant(4), TRAIN
    if not thorough:
        return
    random = np.random.RandomState(0)
    server = random.normal(size=3000)
    server[2200:2260] += 6
    yield "server", server, 1000
    spiked = random.normal(size=3000).cumsum() + (random.rand(3000) < 0.08) * random.uniform(15, 30, 3000)
    yield "spiked", spiked, 1000
    yield "chaotic", chaotic(), 3000
    failing = np.column_stack([random.normal(size=(2400, 3)), random.rand(2400) < 0.05])
    failing[1500:, 0] += 6
    failing[2000:2100, 3] = 1
    failing[1800:1900, 1] = 0
    yield "failing", failing, 800
    yield "dying", random.normal(size=3000) * np.where(np.arange(3000) < 1000, 1, 0.05), 800


def cases():
    ours = [spec for spec in standalone_specs() if str(spec.method).startswith(("tab_ncl.", "<class 'tab_ncl."))]
    for spec in [*ours, *family(find_backbone("Chronos"))]:
        if spec.adapter and (adapters()[spec.adapter].plugin or (spec.adapter == "LoRA" and not find_spec("peft"))):
            continue
        yield spec, {}
        if "live" in spec.settings:
            yield spec, {"live": True}
        if spec.adapter == "NCL":
            yield from ((spec, TRAINED | {"parts": parts}) for parts in spec.settings["parts"].choices)


def name_of(spec, settings):
    return " ".join([spec.name, f"v{spec.version}", *(f"{key}={value}" for key, value in settings.items())])


def figures(spec, settings):
    """For each series and term: the mean size, the deviation and the highest of its scores."""
    found = {}
    quick = {"horizon": 32, "checkpoint": "amazon/chronos-bolt-tiny"}
    settings = {name: value for name, value in quick.items() if name in spec.settings} | settings
    for series, values, train in samples(thorough=spec.name.startswith(("Ensemble", "Memory"))):
        scores, terms = create(spec, precision="float32", **settings).fit(values[:train]).explain(values, by="term")
        for term, x in terms.assign(total=scores).items():
            found[f"{series} {term}"] = [float(f"{each:.5g}") for each in (x.abs().mean(), x.std(), x.max())]
    return found


def moved(spec, settings):
    pinned, now = json.loads(PINNED.read_text())[name_of(spec, settings)], figures(spec, settings)
    assert now.keys() == pinned.keys()
    return [name for name in now if not np.allclose(now[name], pinned[name], rtol=5e-3, atol=1e-5)]


@pytest.mark.parametrize(("spec", "settings"), list(cases()), ids=[name_of(*case) for case in cases()])
def test_scores_move_only_with_the_version(spec, settings):
    assert moved(spec, settings) == []


def test_every_term_of_the_ensemble_is_pinned_where_it_speaks():
    pinned = json.loads(PINNED.read_text())
    names = [name_of(spec, {}) for spec, _ in cases() if spec.name in ("Ensemble", "Chronos+NCL-Ensemble")]
    speaking = {key.split(" ", 1)[1] for name in names for key, sizes in pinned[name].items() if sizes[0] > 1e-4}
    assert set(TERMS) <= speaking


def test_a_small_change_to_a_minor_weight_is_noticed(monkeypatch):
    monkeypatch.setattr(Bursts, "weight", Bursts.weight * 1.02)
    assert "server bursts" in moved(create("Ensemble").spec, {})


if __name__ == "__main__":
    known = json.loads(PINNED.read_text()) if PINNED.exists() else {}
    current = {name_of(*case): known.get(name_of(*case)) or figures(*case) for case in cases()}
    lines = [f"{json.dumps(name)}: {json.dumps(pinned)}" for name, pinned in current.items()]
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
