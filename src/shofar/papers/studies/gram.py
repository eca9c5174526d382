"""A split's exact kernel matrices."""

from typing import Any

from shofar.kernels.gram import fidelities
from shofar.papers.studies.store import Arrays

# Round-off differs between processors, and 0 draws no random number where 1e-33 draws one.
_DECIMALS = 13


def exact_matrices(split: Arrays, embedding: str) -> dict[str, Any]:
    """Training against training rows (`train`) and test against training rows (`test`)."""
    return {
        "train": fidelities(embedding, split["train_x"]).round(_DECIMALS),
        "test": fidelities(embedding, split["test_x"], split["train_x"]).round(_DECIMALS),
        "train_labels": split["train_y"],
        "test_labels": split["test_y"],
        "qubits": split["train_x"].shape[1],
    }
