"""Checks of parameters that kernels and estimators share."""

import math
from numbers import Real
from typing import Any


def check_count(name: str, value: Any, least: int = 1) -> int:
    """`value` as an int. A whole float, such as 1e6, is accepted."""
    number = not isinstance(value, bool) and isinstance(value, Real)
    if not number or value % 1 or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}")
    return float(value)


def check_chance(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must be between 0 and 1, not {value!r}")
    return float(value)


def is_qiskit(value: Any) -> bool:
    """Whether `value` is of one of Qiskit's classes, found without importing Qiskit."""
    return any(kind.__module__.startswith("qiskit.") for kind in type(value).__mro__)
