"""The paper's programs by number."""

from typing import NamedTuple


class Variant(NamedTuple):
    norm: str
    estimated: bool
    circuits: tuple[str, ...] = ("gates",)


NOMINAL = "8"
PROGRAMS = {
    "47": Variant("l2", estimated=False, circuits=("gates", "swap")),
    "57": Variant("l2", estimated=True),
    "62": Variant("l1", estimated=False),
    "68": Variant("l1", estimated=True),
}
