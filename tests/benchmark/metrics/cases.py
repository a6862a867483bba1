"""Seeded labels and scores, with ties, near-touching events, and events at either end."""

import numpy as np


def case(seed, longest=260):
    random = np.random.RandomState(seed)  # the legacy generator's stream never changes
    length = random.randint(20, longest)
    labels = np.zeros(length, dtype=bool)
    position = 0 if seed % 3 == 0 else random.randint(1, length // 2)
    for _ in range(random.randint(1, 7)):
        size = random.choice([1, 1, 2, 5, 14])
        labels[position : position + size] = True
        position += size + random.choice([1, 1, 2, 3, 9, 40])
    if seed % 4 == 0:
        labels[-random.randint(1, 4) :] = True
    labels[length // 2] = False
    scores = random.randn(length) + labels * random.choice([-1, 0, 1, 4])
    return labels, [scores, scores.round(), np.exp(3 * scores), np.convolve(scores, np.ones(5), "same")][seed // 4 % 4]
