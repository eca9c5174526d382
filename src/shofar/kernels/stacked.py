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

_REDUCTIONS = {np.sum, np.prod, np.mean, np.std, np.max, np.min, np.any, np.all}


class Unstackable(BaseException):
    """The circuit needs a plain value. No `except Exception` in it may swallow this."""


class Branch(Unstackable):
    """The circuit asked a question that is true only of the points in `taken`."""

    def __init__(self, taken: np.ndarray) -> None:
        self.taken = taken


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

    __array__ = __float__ = __int__ = __index__ = __complex__ = __setitem__ = _refuse
    __hash__ = __str__ = __format__ = _refuse

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        method = getattr(np.ndarray, name)
        if not callable(method):
            raise Unstackable
        return partial(_point_by_point, lambda x, *a, **k: method(np.asarray(x), *a, **k), self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        # `angle += ...` rebinds a scalar, but changes an array for all who hold it.
        for target in kwargs.pop("out", ()):
            if not isinstance(target, Stacked) or target.ndim:
                raise Unstackable
        if method != "__call__" or ufunc.signature or ufunc.nout > 1 or kwargs:
            return _point_by_point(getattr(ufunc, method), *inputs, **kwargs)
        return _elementwise(ufunc, *inputs)

    def __array_function__(self, function: Callable, types: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.shape, np.ndim, np.size, np.iscomplexobj):
            return function(*_at(args, 0), **kwargs)
        if function is np.where and len(args) == 3:
            return _elementwise(function, *args)
        if function in _REDUCTIONS and len(args) == 1 and not kwargs:
            return Stacked(function(self.values.reshape(len(self.values), -1), axis=1))
        return _point_by_point(function, *args, **kwargs)


# PennyLane's templates compute through autoray, which must take a Stacked for a NumPy array.
autoray.register_backend(Stacked, "numpy")


def _elementwise(function: Callable, *inputs: Any) -> Stacked:
    ndim = max(np.ndim(value) for value in inputs)
    aligned = [
        value.values.reshape(-1, *[1] * (ndim - value.ndim), *value.shape)
        if isinstance(value, Stacked)
        else value
        for value in inputs
    ]
    return Stacked(function(*aligned))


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
