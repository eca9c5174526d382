"""Run a circuit written for one point on many points at once.

Handing it the whole table would be unsafe: `x[0]` would be a row, and `x / norm(x)` would mix
points. A `Stacked` behaves as one point's array while it carries every point's value, and
interrupts the circuit at any step that it cannot take for all of them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

import autoray
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

_REDUCTIONS = {np.sum, np.prod, np.mean, np.std, np.max, np.min, np.any, np.all, np.linalg.norm}
# Functions that act on each element, and how many arguments they then take.
_ELEMENTWISE = {np.where: 3, np.clip: 3, np.isclose: 2, np.real: 1, np.imag: 1, np.round: 1}
_FEW_VALUES = 4  # points for each value, at the least


class Unstackable(BaseException):
    """The circuit needs a plain value. No `except Exception` in it may swallow this."""


class Branch(Unstackable):
    """The circuit asked a question that is true only of the points in `taken`."""

    def __init__(self, taken: np.ndarray) -> None:
        self.taken = taken


class FewValues(Unstackable):
    """The circuit needs a plain array, which is the same for the points of each of `groups`."""

    def __init__(self, groups: np.ndarray) -> None:
        self.groups = groups


class Stacked(NDArrayOperatorsMixin):
    """`values[i]` is what the array would be for point i."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self.shape, self.ndim, self.dtype = values.shape[1:], values.ndim - 1, values.dtype
        self.size = values[0].size

    @property
    def T(self) -> "Stacked":
        return Stacked(self.values.transpose(0, *range(self.ndim, 0, -1)))

    def __len__(self) -> int:
        return len(self.values[0])

    def __iter__(self) -> Iterator["Stacked"]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> "Stacked":
        key = key if isinstance(key, tuple) else (key,)
        # With the points' axis last, NumPy's rules for moving indexed axes cannot displace it.
        picked = self.values.transpose(*range(1, self.ndim + 1), 0)[*key, :]
        return Stacked(picked.transpose(-1, *range(picked.ndim - 1)))

    def __bool__(self) -> bool:
        taken = self.values.reshape(len(self.values)).astype(bool)
        if taken.any() != taken.all():
            raise Branch(taken)
        return bool(taken[0])

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unstackable

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        # Weights under training take few values, and some templates insist on plain ones.
        flat = self.values.reshape(len(self.values), -1)
        kinds, groups = np.unique(flat, axis=0, return_inverse=True)
        if len(kinds) * _FEW_VALUES > len(flat):
            raise Unstackable
        if len(kinds) > 1:
            raise FewValues(groups)
        return np.array(self.values[0], dtype=dtype)

    __float__ = __int__ = __index__ = __complex__ = __setitem__ = _refuse
    __hash__ = __str__ = __format__ = _refuse

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        method = getattr(np.ndarray, name)
        if not callable(method):
            raise Unstackable
        if getattr(np, name, None) in _REDUCTIONS:
            return partial(getattr(np, name), self)
        return partial(_point_by_point, lambda x, *a, **k: method(np.asarray(x), *a, **k), self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        # `angle += ...` rebinds a scalar, but changes an array for all who hold it.
        for target in kwargs.pop("out", ()):
            if not isinstance(target, Stacked) or target.ndim:
                raise Unstackable
        if ufunc is np.matmul and not kwargs:
            return _matmul(*inputs)
        if method != "__call__" or ufunc.signature or ufunc.nout > 1 or kwargs:
            return _point_by_point(getattr(ufunc, method), *inputs, **kwargs)
        return _elementwise(ufunc, *inputs)

    def __array_function__(self, function: Callable, types: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.shape, np.ndim, np.size, np.iscomplexobj):
            return function(self.values[0], *args[1:], **kwargs)
        if _ELEMENTWISE.get(function) == len(args) and not _count([*kwargs.values()]):
            return _elementwise(partial(function, **kwargs), *args)
        if function is np.allclose:
            return np.isclose(*args, **kwargs).all()
        if function is np.reshape and len(args) == 2 and not kwargs:
            return Stacked(self.values.reshape(len(self.values), *np.ravel(args[1]).astype(int)))
        # On a vector, these are the same as on the table's rows.
        if len(args) == 1 and kwargs in ({}, {"axis": 0}, {"axis": -1}):
            if function in _REDUCTIONS and (self.ndim == 1 or not kwargs):
                return Stacked(function(self.values.reshape(len(self.values), -1), axis=1))
            if function in (np.hstack, np.concatenate) and all(np.ndim(v) == 1 for v in args[0]):
                parts = [np.broadcast_to(_rows(v), (len(self.values), len(v))) for v in args[0]]
                return Stacked(np.hstack(parts))
        return _point_by_point(function, *args, **kwargs)


# PennyLane's templates compute through autoray, which must take a Stacked for a NumPy array.
autoray.register_backend(Stacked, "numpy")


def _elementwise(function: Callable, *inputs: Any) -> Stacked:
    ndim = max(value.ndim if isinstance(value, Stacked) else np.ndim(value) for value in inputs)
    aligned = [
        value.values.reshape(-1, *[1] * (ndim - value.ndim), *value.shape)
        if isinstance(value, Stacked)
        else value
        for value in inputs
    ]
    return Stacked(function(*aligned))


def _matmul(left: Any, right: Any) -> Stacked:
    if np.ndim(left) == 1 and np.ndim(right) == 2 and not isinstance(right, Stacked):
        return Stacked(left.values @ right)
    if np.ndim(right) == 1 and np.ndim(left) in (1, 2) and np.shape(left)[-1] == len(right):
        return Stacked(_elementwise(np.multiply, left, right).values.sum(axis=-1))
    return _point_by_point(np.matmul, left, right)


def _rows(value: Any) -> Any:
    return value.values if isinstance(value, Stacked) else value


def _point_by_point(function: Callable, *args: Any, **kwargs: Any) -> Stacked:
    """Any other NumPy function, which is then still far cheaper than building gates."""
    points = max(_count(value) for value in (*args, *kwargs.values()))
    if "out" in kwargs or not points:
        raise Unstackable
    results = []
    for point in range(points):
        options = {name: _at(value, point) for name, value in kwargs.items()}
        result = function(*_at(args, point), **options)
        if not isinstance(result, np.ndarray | np.generic | bool):
            raise Unstackable
        results.append(result)
    return Stacked(np.array(results))


def _count(value: Any) -> int:
    if isinstance(value, list | tuple):
        return max(map(_count, value), default=0)
    return len(value.values) if isinstance(value, Stacked) else 0


def _at(value: Any, point: int) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_at(part, point) for part in value)
    return value.values[point] if isinstance(value, Stacked) else value
