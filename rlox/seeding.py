"""A run's separate random streams."""

import zlib

import numpy as np


def stream_seed(seed: int, name: str, index: int = 0) -> int:
    """The seed of the stream `name`, independent of the run's other streams."""
    key = (zlib.crc32(name.encode()), index)
    return int(np.random.SeedSequence(seed, spawn_key=key).generate_state(1)[0])
