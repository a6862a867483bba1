"""Terms whose scores are sizes in their own units, which a tail fitted on the training part turns into rarities."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from tab_ncl.detectors.block import Block
from tab_ncl.detectors.terms import Learnt, Term
from tab_ncl.methods.alarms.parameters import Parameters


class SizedTerm(Term[Learnt]):
    width = 1
    """Over how many rows it spreads one odd row."""

    def __init__(self, given: Parameters) -> None:
        self.given = given

    @abstractmethod
    def floor(self, state: Learnt, channel: int) -> float:
        """The size below which nothing is an event."""

    def normal_sizes(self, state: Learnt, train: Block) -> Iterator[np.ndarray]:
        """Each channel's sizes over the training part, as new data of the same kind would have them."""
        return self.score(state, train)

    @property
    def neighbours(self) -> int:
        """How many rows to either side it compares a row with."""
        return self.spill

    @property
    def spill(self) -> int:
        """How many rows to either side of an odd row the term is raised."""
        return int(self.width * self.given.spill) + 1 if self.width > 1 else 0
