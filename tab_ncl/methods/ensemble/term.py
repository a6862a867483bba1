"""A term that can also take the scored span as its reference."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from tab_ncl.detectors.block import Block
from tab_ncl.detectors.terms import Learnt, Term
from tab_ncl.methods.ensemble.parameters import Parameters


class SpanTerm(Term[Learnt]):
    """`fit` and `score` judge new rows by the training part alone. `over_span` needs no fit."""

    def __init__(self, given: Parameters) -> None:
        self.given = given

    @abstractmethod
    def over_span(self, train: Block, span: Block) -> Iterator[np.ndarray]:
        """Scores (T,) for each channel in turn, on the scale of the span itself."""
