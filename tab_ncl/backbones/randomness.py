"""Seeding the global random generators for someone else's code, and giving them back as they were."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock

import numpy as np

_GLOBAL_GENERATORS = RLock()


@contextmanager
def private_random_state(seed: int = 0) -> Iterator[None]:
    """Seed the generators of Python, NumPy and, if it has been imported, torch. One thread at a time gets them."""
    with _GLOBAL_GENERATORS, ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if "torch" in sys.modules:
            _seed_torch(seed, restore)
        yield


def _seed_torch(seed: int, restore: ExitStack) -> None:
    import torch

    # Reading a GPU's generator would start that GPU, so only the one in use is saved.
    gpus = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    restore.enter_context(torch.random.fork_rng(devices=gpus))
    torch.manual_seed(seed)  # a GPU that starts later takes this seed too
