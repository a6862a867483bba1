"""Terms whose scores are sizes in their own units, which a tail fitted on the training part turns into rarities."""

from collections.abc import Iterator

import numpy as np

from tab_ncl.terms.base import State, Term
from tab_ncl.terms.block import Block


class SizedTerm(Term[State]):
    width = 1
    """Over how many rows it spreads one odd row."""

    def normal_sizes(self, state: State, train: Block) -> Iterator[np.ndarray]:
        """Each channel's sizes over the training part, as new data of the same kind would have them."""
        return self.score(state, train)

    def floor(self, state: State, channel: int) -> float:
        """The size below which nothing is an event."""
        return 1.0
