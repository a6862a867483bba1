"""The ensemble's settings."""

from dataclasses import dataclass

from tab_ncl.settings import setting

TERMS = (
    "memory",
    "backbone",
    "amplitude",
    "shape",
    "cycle",
    "texture",
    "surroundings",
    "points",
    "spikes",
    "joint",
    "relations",
    "switches",
    "dynamics",
    "level",
    "bursts",
    "lasting",
    "episodes",
    "remoteness",
)


@dataclass(frozen=True)
class Parameters:
    live: bool = setting(False, "use the training part alone as reference and scale, so that it can stream")
    reference: int = setting(2048, "windows that each window is compared with, at most", low=64, high=16_384)
    without: str = setting("nothing", "a term to leave out", ("nothing", *TERMS))
