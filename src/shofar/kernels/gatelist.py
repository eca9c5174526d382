"""A Qiskit circuit as an embedding: a list of gates, which is plain data and needs no Qiskit."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from shofar.devices.circuits import QISKIT_NAMES

_GATES = {name: gate for gate, name in QISKIT_NAMES.items() if name != "cswap"}
_OPERATORS: dict[Any, np.ufunc] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.USub: np.negative},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "exp", "log", "abs", "sign")},
    **{"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan},
}


@dataclass(frozen=True)
class GateList:
    """Each gate is (Qiskit's name, wires, angles), with angles as formulas in x[0], x[1], ….

    x holds a point's features, and then any weights.
    """

    num_qubits: int
    num_parameters: int
    gates: Sequence[Sequence[Any]]

    def __call__(self, x: Any, wires: Sequence[int], weights: Any = None) -> None:
        values = [*x, *(() if weights is None else weights)]
        if len(values) != self.num_parameters:
            given = f"{len(x)} features" + (
                "" if weights is None else f" and {len(weights)} weights"
            )
            raise ValueError(f"the circuit has {self.num_parameters} parameters, but got {given}")
        if len(wires) < self.num_qubits:
            raise ValueError(f"the circuit has {self.num_qubits} qubits, not {len(wires)}")
        for name, acted, angles in self.gates:
            angles = [_evaluate(_parse(formula), values) for formula in angles]
            _GATES[name](*angles, wires=[wires[wire] for wire in acted])


def from_qiskit(circuit: Any) -> GateList:
    """The gates of a `QuantumCircuit`, whose parameters keep Qiskit's order."""
    from qiskit import QuantumCircuit, transpile
    from qiskit.circuit import ParameterVector

    if not isinstance(circuit, QuantumCircuit):
        raise ValueError(f"a Qiskit embedding must be a QuantumCircuit, not {circuit!r}")
    numbered = circuit.assign_parameters(ParameterVector("x", circuit.num_parameters))
    plain = transpile(numbered, basis_gates=list(_GATES), optimization_level=0)
    gates: list[tuple[str, list[int], list[str]]] = []
    for step in plain.data:
        if step.name == "barrier":
            continue
        if step.name not in _GATES:
            raise ValueError(f"an embedding must be unitary, and {step.name!r} is not a gate")
        wires = [plain.find_bit(qubit).index for qubit in step.qubits]
        gates.append((step.name, wires, list(map(str, step.params))))
        match gates[-3:]:
            # As one gate, a ZZ rotation is quicker to simulate and can merge with its inverse.
            case [("cx", pair, _), ("p" | "rz", [wire], angle), ("cx", again, _)]:
                if pair == again and wire == pair[1]:
                    gates[-3:] = [("rzz", pair, angle)]
    return GateList(circuit.num_qubits, circuit.num_parameters, gates)


@cache
def _parse(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body


def _evaluate(node: ast.expr, x: Sequence[Any]) -> Any:
    """Arithmetic alone, since the formula may come from a file."""
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.Subscript(ast.Name("x"), ast.Constant(int() as place)):
            return x[place]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)](_evaluate(left, x), _evaluate(right, x))
        case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)](_evaluate(operand, x))
        case ast.Call(ast.Name(name), [argument], []) if name in _OPERATORS:
            return _OPERATORS[name](_evaluate(argument, x))
    raise ValueError(f"cannot compute the angle {ast.unparse(node)!r}")
