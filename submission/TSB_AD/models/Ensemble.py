"""Ensemble, as exported by tab-ncl. It needs the tab-ncl package."""

import tab_ncl

from .base import BaseDetector


class Model(BaseDetector):
    def __init__(self, **settings):
        super().__init__()
        self.detector = tab_ncl.create('Ensemble', **settings)

    def fit(self, X, y=None):
        self.detector.fit(X)
        return self

    @property
    def decision_scores_(self):
        return self.detector.decision_scores_

    def decision_function(self, X):
        return self.detector.decision_function(X)
