"""The gates of Figures 2 and 6, read from the circuits that the library runs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pennylane as qml

from shofar.kernels.embeddings import angle
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.probes import OverlapProbe
from shofar.simulator.tracing import record

# Stand-in points, by which a gate's parameters are recognised.
_POINTS = {"x": (1.0, 2.0), "x′": (3.0, 4.0)}


def overlap_gates() -> pd.DataFrame:
    x, other = np.array(list(_POINTS.values()))
    tapes = {
        title: FidelityKernel(_whole_embedding, circuit=circuit).tape(x, OverlapProbe(other))
        for title, circuit in (("(a) GATES test", "gates"), ("(b) SWAP test", "swap"))
    }
    return pd.concat(_table(title, tape.circuit) for title, tape in tapes.items())


def embedding_gates() -> pd.DataFrame:
    (layer,) = record(angle, _POINTS["x"], qubits=2)
    return _table("Angle embedding", layer.decomposition())


def _whole_embedding(x: Any, wires: Any) -> None:
    """One gate that stands for U(x), and whose angle tells the point."""
    qml.IsingXX(x[0], wires)
    qml.CZ(wires)  # It keeps U from merging with U†, and is not drawn.


def _table(title: str, steps: Iterable[Any]) -> pd.DataFrame:
    drawn = [step for step in steps if not isinstance(step, qml.CZ)]
    rows = [(title, _name(step), " ".join(map(str, step.wires))) for step in drawn]
    return pd.DataFrame(rows, columns=["circuit", "gate", "wires"])


def _name(step: Any) -> str:
    if isinstance(step, qml.measurements.MeasurementProcess):
        return "measure"
    if isinstance(step, qml.IsingXX):
        [point] = (name for name, x in _POINTS.items() if x[0] == abs(step.data[0]))
        return f"U{'†' if step.data[0] < 0 else ''}({point})"
    arguments = (f"(x{'₁₂'[_POINTS['x'].index(value)]})" for value in step.data)
    return ("CSWAP" if isinstance(step, qml.CSWAP) else step.label()) + "".join(arguments)
