"""What the kernels share: being a callable that scikit-learn and PennyLane can use."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from shofar.kernels.backend import Backend, as_backend
from shofar.kernels.cost import Cost
from shofar.notes import note

Seed = int | np.random.Generator | np.random.RandomState | None


class SimulatedKernelWarning(UserWarning):
    """The kernel has a device, but was called without shots."""


class QuantumKernel(BaseEstimator):
    """A subclass says what is `exact`, and how to `estimate` it."""

    device: Any
    shots: int | None
    random_state: Seed

    def __call__(
        self,
        X: ArrayLike,
        Y: ArrayLike | None = None,
        shots: int | None = None,
        random_state: Seed = None,
    ) -> Any:
        """K(X, Y), of shape (len(X), len(Y)); or a float, for two points of shape (features,).

        It is estimated if this call or the kernel has `shots`, and else exact. Without Y it is
        K(X, X), and exactly symmetric. `random_state` seeds this call's simulated shots, which
        otherwise continue the kernel's own stream. A device has its own seed.
        """
        if Y is not None and np.ndim(X) <= 1 and np.ndim(Y) <= 1:
            x, y = np.asarray(X).reshape(1, -1), np.asarray(Y).reshape(1, -1)
            return float(self(x, y, shots, random_state)[0, 0])
        # Without shots of its own, the caller may be another library. That passes X twice for a
        # training matrix, and asks for it again with each of its settings.
        carried = shots is None
        Y = None if carried and Y is X else Y
        if (shots := self._shots(shots)) is None:
            return self.exact(X, Y)
        return self.estimate(X, Y, shots, self._stream(random_state), training=carried)[0]

    def exact(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        raise NotImplementedError

    def estimate(
        self, X: Any, Y: Any, shots: Any, random_state: Seed = None, *, training: bool = False
    ) -> tuple[np.ndarray, Cost]:
        raise NotImplementedError

    @property
    def backend(self) -> Backend | None:
        """The device with its running total and kept counts."""
        return None if self.device is None else as_backend(self.device)

    def _shots(self, shots: int | None) -> int | None:
        shots = self.shots if shots is None else shots
        if shots is None and self.device is not None:
            note(
                "the kernel has a device but no shots, so this result is simulated; set the "
                "kernel's shots to measure it, or call kernel.exact to simulate on purpose",
                SimulatedKernelWarning,
            )
        return shots

    def _stream(self, random_state: Seed) -> np.random.Generator:
        if random_state is not None:
            return np.random.default_rng(random_state)
        if "stream" not in self._kept:
            self._kept["stream"] = np.random.default_rng(self.random_state)
        return self._kept["stream"]

    @property
    def _kept(self) -> dict[Any, Any]:
        """What lasts from call to call, until a parameter is set."""
        return self.__dict__.setdefault("_between_calls", {})

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__.pop("_between_calls", None)
        super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Self:
        # A copied device would repeat its seed and escape its tracker.
        return type(self)(**self.get_params(deep=False))

    def __deepcopy__(self, memo: dict) -> Self:
        return self.__sklearn_clone__()

    def __getstate__(self) -> dict[str, Any]:
        # A device must have its Backend before it is pickled, for workers to share that.
        return {**super().__getstate__(), "device": self.backend}


def check_points(X: Any, Y: Any = None) -> tuple[np.ndarray, Any]:
    X = _check(X, "X")
    if Y is not None:
        Y = _check(Y, "Y")
        if X.shape[1] != Y.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features, but Y has {Y.shape[1]}")
    return X, Y


def _check(X: Any, name: str) -> np.ndarray:
    # scikit-learn's check takes longer than a whole small kernel.
    plain = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size
    return X if plain and np.isfinite(X).all() else check_array(X, dtype=float, input_name=name)
