"""The named embeddings. Each is a PennyLane circuit, and is defined nowhere else."""

import pkgutil
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pennylane as qml

Circuit = Callable[[Any, Sequence[int]], Any]
Embedding = str | Circuit


def angle(x: Any, wires: Sequence[int]) -> None:
    """RX(xᵢ) on qubit i (Figure 6)."""
    qml.AngleEmbedding(x, wires)


def iqp(x: Any, wires: Sequence[int]) -> None:
    """A Hadamard and RZ(xᵢ) on each qubit, then a ZZ rotation by xᵢxⱼ on each pair."""
    qml.IQPEmbedding(x, wires)


EMBEDDINGS: dict[str, Circuit] = {"angle": angle, "iqp": iqp}


def is_import(embedding: Embedding) -> bool:
    """Whether `embedding` names a function as "package.module:function"."""
    return isinstance(embedding, str) and ":" in embedding


def resolve(embedding: Embedding) -> Circuit:
    """The function `f(x, wires)` for a name, names joined by "+", an import path or a function."""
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
            f"'package.module:function' or a function f(x, wires), not {embedding!r}"
        )
    return partial(_in_turn, [EMBEDDINGS[name] for name in names])


def _in_turn(layers: list[Circuit], x: Any, wires: Sequence[int]) -> None:
    if len(x) > len(wires):
        raise ValueError(
            f"a named embedding needs a qubit for each of {len(x)} features, not {len(wires)}"
        )
    repeated = x[np.arange(len(wires)) % len(x)]
    for layer in layers:
        layer(repeated, wires)


def record(circuit: Circuit, x: Any, qubits: int) -> list[qml.operation.Operator]:
    """The operations that `circuit` applies for one point."""
    with qml.queuing.AnnotatedQueue() as queue:
        circuit(x, list(range(qubits)))
    tape = qml.tape.QuantumScript.from_queue(queue)
    if tape.measurements or not tape.operations:
        raise ValueError("an embedding must apply gates and measure nothing; it is not a QNode")
    if stray := {wire for op in tape.operations for wire in op.wires.labels} - set(range(qubits)):
        raise ValueError(
            f"the embedding acts on wires {list(stray)}, outside the {qubits} that it was given; "
            "set the kernel's qubits"
        )
    with_arrays = (op for op in tape.operations if not all(map(np.isscalar, op.data)))
    if isinstance(x, np.ndarray) and any(op.batch_size for op in with_arrays):
        raise ValueError("an embedding takes one point, but it gave a gate a whole array of angles")
    return tape.operations
