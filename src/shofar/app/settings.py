"""The choices that a user makes for an analysis. Imports nothing heavy, since `--help` needs it."""

from collections.abc import Sequence
from dataclasses import dataclass

from shofar.checks import check_chance, check_count

CLASSIFIERS = ("probe", "frugal", "nominal", "robust")
DEVICE_BUDGET = 10_000_000
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Settings:
    """The options of `shofar analyze`, under the same names. None leaves a choice to the data.

    >>> Settings(budget=1.5e6, group="patient").group
    ('patient',)
    """

    qubits: int = 8
    embedding: str | None = None
    classifier: str | None = None
    delta: float = 0.01
    max_rows: int = 600
    max_shots: int | None = None
    rounds: int | None = None
    budget: int | None = None
    train_shots: int | None = None
    circuit: str | None = None
    continuous: bool = False
    include: Sequence[str] = ()
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    group: Sequence[str] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("qubits", "max_rows", "max_shots", "rounds", "budget", "train_shots", "seed"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_count(name, value, int(name != "seed")))
        for name in ("include", "ignore", "text", "group"):
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        if self.classifier not in (None, *CLASSIFIERS):
            raise ValueError(f"classifier must be one of {CLASSIFIERS}, not {self.classifier!r}")
        check_chance("delta", self.delta)
        if not isinstance(self.embedding, str | None):
            raise ValueError("embedding must be a name, or 'module:function', to be saved")
        if self.max_rows > MOST_ROWS:
            raise ValueError(f"--max-rows is at most {MOST_ROWS:,}, not {self.max_rows:,}")
