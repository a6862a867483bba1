"""The committed rows still match the code. `tox -e leaderboard` runs this."""

import json

import pandas as pd
import pytest

from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.results.merging import read_results
from tests.helpers import ROOT

pytestmark = pytest.mark.leaderboard

# The committed rows are bfloat16 and the rerun is float32, which every CPU has. docs/leaderboards.md has the reasons.
TOLERANCE_WITH_A_BACKBONE, TOLERANCE_WITHOUT = 0.01, 1e-4
SLOW = ("TimesFM", "Chronos-2", "TimesNet", "CrossAD")


@pytest.mark.parametrize(
    ("suite", "family", "series"),
    [
        ("demo", None, "synthetic_frequency_change.csv"),
        ("demo", None, "synthetic_broken_relation.csv"),
        ("tab", "tab", "T-12_1145.csv"),
        ("tab", "tab", "NAB_data_Traffic_6.csv"),
        ("tsb-ad-u", "tsb-ad", "001_NAB_id_1_Facility_tr_1007_1st_2014.csv"),
    ],
)
def test_rerunning_gives_the_committed_rows(suite, family, series, request, tsb_run, tmp_path):
    data = ["--data", request.getfixturevalue("real_data") / family] if family else []
    committed = read_results([ROOT / "leaderboards" / suite]).query("series == @series")
    left_out = [*SLOW, *(name for name, spec in backbone_specs().items() if not spec.installed)]
    left_out += list(backbone_specs()) if "relation" in series else []  # they score each channel as they score one
    committed = committed[~committed[["backbone", "method"]].isin(left_out).any(axis=1)]
    assert len(committed) > 3
    requests = [
        {"name": method, **json.loads(changed or "{}")}
        for method, changed in committed[["method", "changed_settings"]].drop_duplicates().to_numpy()
    ]
    (tmp_path / "run.yaml").write_text(json.dumps({"suite": suite, "series": series, "detectors": requests}))
    assert tsb_run("--config", "run.yaml", "--precision", "float32", "--out", "out", *data).returncode == 0

    both = pd.merge(committed, read_results([tmp_path / "out"]), on=["detector", "seed"], suffixes=("", " now"))
    assert len(both) == len(committed)
    assert both["data_digest"].equals(both["data_digest now"])
    both["allowed"] = both["checkpoint"].map(lambda used: TOLERANCE_WITH_A_BACKBONE if used else TOLERANCE_WITHOUT)
    for metric in ("VUS-PR", "VUS-ROC"):
        moved = both[~((both[metric] - both[f"{metric} now"]).abs() <= both["allowed"])]
        assert moved.empty, moved[["detector", "seed", metric, f"{metric} now"]].to_string()
