import numpy as np


class MyDetector:
    """How far the mean around each row is from the training median."""

    def __init__(self, window=16):
        self.window = window

    def fit(self, train):  # (T, D) values, and never labels
        self.median = np.median(train, axis=0)

    def decision_function(self, values):  # (T,) scores; higher is more anomalous
        departures = np.abs(values - self.median).mean(axis=1)
        return np.convolve(departures, np.ones(self.window) / self.window, "same")
