"""The choices that a user makes for an analysis. Imports nothing heavy, since `--help` needs it."""

from dataclasses import dataclass

CLASSIFIERS = ("nominal", "robust", "frugal")
DEVICE_BUDGET = 10_000_000
TRAIN_SHOTS = 1000
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Settings:
    """`train_shots` is None for an exact training matrix. `gram` says that the user gave one."""

    qubits: int = 8
    embedding: str = "angle"
    circuit: str = "gates"
    delta: float = 0.01
    max_rows: int = 600
    train_shots: int | None = None
    budget: int | None = None
    include: tuple[str, ...] = ()
    seed: int = 0
    gram: bool = False
