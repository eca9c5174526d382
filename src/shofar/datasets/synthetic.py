"""The classifier paper's generators. Each gives `count` balanced points with labels of ±1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import unitary_group
from sklearn.datasets import make_circles, make_moons

from shofar.datasets.split import Split, split_points
from shofar.streams import stream

Points = tuple[np.ndarray, np.ndarray]

HAVLICEK_GAP = 0.3
BOARD_SIDE = 4


def circles(count: int, seed: int) -> Points:
    points, classes = make_circles(count, random_state=seed)
    return points, 2 * classes - 1


def moons(count: int, seed: int) -> Points:
    points, classes = make_moons(count, random_state=seed)
    return points, 2 * classes - 1


def checkerboard(count: int, seed: int) -> Points:
    """Points in the middle of each tile of a 4×4 board on the unit square (Hubregtsen et al.)."""
    tiles = np.column_stack(np.divmod(np.arange(count) % BOARD_SIDE**2, BOARD_SIDE))
    offsets = stream(seed, "checkerboard").uniform(0.25, 0.75, tiles.shape)
    return (tiles + offsets) / BOARD_SIDE, 2 * (tiles.sum(axis=1) % 2) - 1


def havlicek(count: int, seed: int) -> Points:
    """Points of [0, 2π)², labelled by the sign of ⟨V†ZZV⟩ in their IQP state (Havlíček et al.).

    V is Haar-random, and is drawn again if too few points of a class lie outside the gap.
    """
    import pennylane as qml

    @qml.qnode(qml.device("default.qubit", wires=2))
    def parity(points: np.ndarray, rotation: np.ndarray) -> Any:
        qml.IQPEmbedding(points, wires=(0, 1))
        qml.QubitUnitary(rotation, wires=(0, 1))
        return qml.expval(qml.Z(0) @ qml.Z(1))

    rng = stream(seed, "havlicek")
    sizes = {-1: count // 2, 1: count - count // 2}
    while True:
        points = rng.uniform(0, 2 * np.pi, (50 * count, 2))
        value = parity(points, unitary_group.rvs(4, random_state=rng))
        rows = np.concatenate(
            [np.flatnonzero(sign * value > HAVLICEK_GAP)[:size] for sign, size in sizes.items()]
        )
        if len(rows) == count:
            return points[rows], np.sign(value[rows]).astype(int)


GENERATORS: dict[str, Callable[[int, int], Points]] = {
    generator.__name__: generator for generator in (circles, moons, checkerboard, havlicek)
}


def make_split(generator: str, seed: int, *, train: int, test: int, **scaling: Any) -> Split:
    """Draw a dataset and split it. `scaling` goes to `split_points`."""
    if generator not in GENERATORS:
        raise ValueError(f"generator must be one of {sorted(GENERATORS)}, not {generator!r}")
    points, labels = GENERATORS[generator](train + test, seed)
    return split_points(points, labels, seed, train=train, test=test, **scaling)
