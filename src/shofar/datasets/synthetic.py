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
BOARD_WIDTH, BOARD_SPREAD = 0.4, 0.01


def circles(count: int, seed: int) -> Points:
    points, classes = make_circles(count, random_state=seed)
    return points, 2 * classes - 1


def moons(count: int, seed: int) -> Points:
    points, classes = make_moons(count, random_state=seed)
    return points, 2 * classes - 1


def checkerboard(count: int, seed: int) -> Points:
    """Tight Gaussian clusters on a 4×4 grid, with the sizes of the authors' code.

    Each point takes a random cluster of its class.
    """
    rng, classes = stream(seed, "checkerboard"), np.arange(count) % 2
    rows = rng.integers(BOARD_SIDE, size=count)
    columns = 2 * rng.integers(BOARD_SIDE // 2, size=count) + (rows + classes) % 2
    centres = np.column_stack([rows, columns]) * BOARD_WIDTH / (BOARD_SIDE - 1)
    return rng.normal(centres, BOARD_SPREAD), 2 * classes - 1


def tiles(count: int, seed: int) -> Points:
    """A looser checkerboard: the middle of each tile of the unit square (Hubregtsen et al.)."""
    corners = np.column_stack(np.divmod(np.arange(count) % BOARD_SIDE**2, BOARD_SIDE))
    offsets = stream(seed, "checkerboard").uniform(0.25, 0.75, corners.shape)
    return (corners + offsets) / BOARD_SIDE, 2 * (corners.sum(axis=1) % 2) - 1


def havlicek(count: int, seed: int, span: tuple[float, float] = (-50, 50)) -> Points:
    """Points of `span`², labelled by the sign of ⟨V†ZZV⟩ in their IQP state (Havlíček et al.).

    V is Haar-random, and is drawn again if too few points of a class lie outside the gap.
    The default span is that of the authors' code.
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
        points = rng.uniform(*span, (50 * count, 2))
        value = parity(points, unitary_group.rvs(4, random_state=rng))
        rows = np.concatenate(
            [np.flatnonzero(sign * value > HAVLICEK_GAP)[:size] for sign, size in sizes.items()]
        )
        if len(rows) == count:
            return points[rows], np.sign(value[rows]).astype(int)


def havlicek_2pi(count: int, seed: int) -> Points:
    """`havlicek` on [0, 2π)², where Havlíček et al. draw their points."""
    return havlicek(count, seed, (0, 2 * np.pi))


GENERATORS: dict[str, Callable[[int, int], Points]] = {
    generator.__name__: generator
    for generator in (circles, moons, checkerboard, havlicek, tiles, havlicek_2pi)
}


def make_split(generator: str, seed: int, *, train: int, test: int, **scaling: Any) -> Split:
    """Draw one of `GENERATORS` and split it. `scaling` goes to `split_points`.

    >>> split = make_split("checkerboard", 0, train=10, test=30, standardise="all", repeat=2)
    >>> split.train_x.shape, split.train_y.shape, split.test_x.shape
    ((10, 4), (10,), (30, 4))
    """
    if generator not in GENERATORS:
        raise ValueError(f"generator must be one of {sorted(GENERATORS)}, not {generator!r}")
    points, labels = GENERATORS[generator](train + test, seed)
    return split_points(points, labels, seed, train=train, test=test, **scaling)
