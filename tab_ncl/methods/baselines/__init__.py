"""The paper's one-line baselines, DLinear, and random scores.

Read `one_liners.py` first.
"""

from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.methods.baselines.one_liners import Centered5, Last1, Last3, Random, Var10, Var100, Var1000
from tab_ncl.settings import Setting

_UNITS = {
    "units": Setting(
        "standard",
        "whether each channel is standardised by its training part, or left raw as in the NCL paper",
        ("standard", "raw"),
        neutral=True,
    )
}


def _one_liner(name: str, method: type, summary: str) -> DetectorSpec:
    return DetectorSpec(name=name, method=method, summary=summary, settings=_UNITS)


LAST_1 = _one_liner("Last-1", Last1, "squared error of the previous value")
LAST_3 = _one_liner("Last-3", Last3, "squared error of the mean of the previous three")
CENTERED_5 = _one_liner("Centered-5", Centered5, "squared error of two neighbours a side")
VAR_100 = _one_liner("Var-100", Var100, "variance of the 100 points around each")
VAR_10 = _one_liner("Var-10", Var10, "variance of the 10 points around each")
VAR_1000 = _one_liner("Var-1000", Var1000, "variance of the 1,000 points around each")
RANDOM = DetectorSpec(name="Random", method=Random, summary="uniform random scores", random=True)
DLINEAR = DetectorSpec(
    name="DLinear",
    method="tab_ncl.methods.baselines.dlinear:DLinear",
    summary="error of a linear reconstruction, with the settings of TAB's scripts",
    settings={
        "window": Setting(100, "points in a window", low=2, high=4096),
        "epochs": Setting(
            -1, "passes over the training windows; -1 is 1 for one channel, 10 for more", low=-1, high=1000
        ),
        "learning_rate": Setting(1e-4, "Adam's learning rate, halved for each epoch after two", low=0, high=1),
    },
    random=True,
    version=2,
)
