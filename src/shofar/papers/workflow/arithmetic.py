"""Tells apart machines that round differently: by processor, BLAS kernel or maths library."""

import hashlib
import math

import numpy as np
import scipy.linalg

# Large enough for BLAS to work in blocks, whose sizes follow the processor's caches.
_SIZE = 600


def fingerprint() -> str:
    """A digest of the last bits of the kinds of operation that the study uses."""
    uniform = np.random.default_rng(0).random((_SIZE, _SIZE))
    states = np.exp(1j * uniform)
    gram = uniform @ uniform.T + np.eye(_SIZE)
    results = [
        states @ states.conj().T,
        gram @ uniform[0],
        scipy.linalg.cholesky(gram),
        np.linalg.eigvalsh(gram),
        *(function(uniform) for function in (np.exp, np.log, np.log1p, np.sin, np.cos)),
        *(np.vectorize(function)(uniform[0]) for function in (math.exp, math.log, math.log1p)),
    ]
    return hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest()
