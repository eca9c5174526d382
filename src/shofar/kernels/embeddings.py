"""The named embeddings. Each is a PennyLane circuit, and is defined nowhere else."""

import pkgutil
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pennylane as qml

from shofar.checks import is_qiskit
from shofar.kernels.gatelist import from_qiskit
from shofar.simulator.tracing import Circuit, Stackable

Embedding = str | Circuit


def angle(x: Any, wires: Sequence[int]) -> None:
    """RX(xᵢ) on qubit i (Figure 6)."""
    qml.AngleEmbedding(x, wires)


def iqp(x: Any, wires: Sequence[int]) -> None:
    """A Hadamard and RZ(xᵢ) on each qubit, then a ZZ rotation by xᵢxⱼ on each pair."""
    qml.IQPEmbedding(x, wires)


def chain(x: Any, wires: Sequence[int]) -> None:
    """`iqp` with ZZ rotations between neighbours only, so it needs no SWAP on a line of qubits."""
    pairs = list(pairwise(wires))
    qml.IQPEmbedding(x, wires, pattern=pairs[::2] + pairs[1::2])


EMBEDDINGS: dict[str, Circuit] = {"angle": angle, "iqp": iqp, "chain": chain}


def is_import(embedding: Embedding) -> bool:
    """Whether `embedding` names a function as "package.module:function"."""
    return isinstance(embedding, str) and ":" in embedding


def is_named(embedding: Embedding) -> bool:
    return isinstance(embedding, str) and not is_import(embedding)


def resolve(embedding: Embedding, weights: Any = None) -> Circuit:
    """The function `f(x, wires)` for a name, names joined by "+", an import path, a function
    or a Qiskit circuit.

    With `weights`, the embedding is a function `f(x, wires, weights)`.
    """
    if weights is not None:
        if is_named(embedding):
            raise ValueError(
                f"the embedding {embedding!r} has no weights; they are for a function "
                "f(x, wires, weights)"
            )
        return partial(_with_weights, resolve(embedding), weights)
    if is_qiskit(embedding):
        return from_qiskit(embedding)
    if callable(embedding):
        return embedding
    if is_import(embedding):
        try:
            return pkgutil.resolve_name(embedding)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"cannot import the embedding {embedding!r}: {error}") from error
    names = str(embedding).split("+")
    if not EMBEDDINGS.keys() >= set(names):
        raise ValueError(
            f"embedding must be one of {list(EMBEDDINGS)}, such names joined by '+', "
            f"'package.module:function', a function f(x, wires) or a Qiskit circuit, "
            f"not {embedding!r}"
        )
    return Stackable(_in_turn, [EMBEDDINGS[name] for name in names])


def _with_weights(circuit: Any, weights: Any, x: Any, wires: Sequence[int]) -> None:
    circuit(x, wires=wires, weights=weights)


def _in_turn(layers: list[Circuit], x: Any, wires: Sequence[int]) -> None:
    if len(x) > len(wires):
        raise ValueError(
            f"a named embedding needs a qubit for each of {len(x)} features, not {len(wires)}"
        )
    repeated = x[np.arange(len(wires)) % len(x)]
    for layer in layers:
        layer(repeated, wires)
