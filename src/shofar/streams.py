"""Random streams that depend on what is computed, never on order or core count."""

import hashlib

import numpy as np


def stream(seed: int, *identity: str | int | float) -> np.random.Generator:
    """The generator for one draw of a study, such as `stream(3, "circles", "swap", 512)`."""
    digest = hashlib.sha256("/".join(map(str, identity)).encode()).digest()
    return np.random.default_rng(np.random.SeedSequence([seed, int.from_bytes(digest[:16])]))
