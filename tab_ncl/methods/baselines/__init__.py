"""The paper's one-line baselines, DLinear, and random scores."""

from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.methods.baselines.one_liners import Centered5, Last1, Last3, Random, Var10, Var100, Var1000
from tab_ncl.settings import Setting

LAST_1 = DetectorSpec(name="Last-1", method=Last1, summary="squared error of the previous value")
LAST_3 = DetectorSpec(name="Last-3", method=Last3, summary="squared error of the mean of the previous three")
CENTERED_5 = DetectorSpec(name="Centered-5", method=Centered5, summary="squared error of two neighbours a side")
VAR_100 = DetectorSpec(name="Var-100", method=Var100, summary="variance of the 100 points around each")
VAR_10 = DetectorSpec(name="Var-10", method=Var10, summary="variance of the 10 points around each")
VAR_1000 = DetectorSpec(name="Var-1000", method=Var1000, summary="variance of the 1,000 points around each")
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
