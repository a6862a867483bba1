"""The paper's rivals that neither suite ships. Each runs its authors' network from the user's clone."""

from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.settings import Setting

REPOSITORIES = {
    "CrossAD": "https://github.com/qcshentu/CrossAD",
    "DADA": "https://github.com/decisionintelligence/DADA",
    "TimeRCD": "https://github.com/thu-sail-lab/Time-RCD",
}


def _spec(name: str, summary: str, random: bool, **settings: Setting) -> DetectorSpec:
    return DetectorSpec(
        name=name,
        method=f"tab_ncl_plugins.rivals.networks:{name}",
        summary=summary,
        settings={"checkout": Setting(None, f"your clone of {REPOSITORIES[name]}"), **settings},
        random=random,
        third_party=True,
    )


CROSSAD = _spec(
    "CrossAD",
    "error of a reconstruction across scales, trained on each series; needs a clone",
    random=True,
    configuration=Setting("UCR/model_configs_2.json", "a file in the clone's configs, beside its train_configs.json"),
)
DADA = _spec(
    "DADA", "variance of a pretrained model's masked reconstructions; needs a clone; architecture only", random=True
)
TIME_RCD = _spec(
    "TimeRCD",
    "a pretrained model's probability of an anomaly; needs a clone; architecture only",
    random=False,
    checkpoint=Setting("thu-sail-lab/Time-RCD", "a Hub repository, or a local folder or .pth file"),
    window=Setting(15_000, "rows that the model reads at once, as in TSB-AD's wrapper", low=16, high=100_000),
)
