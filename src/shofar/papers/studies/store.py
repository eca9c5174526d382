"""The files that workflow jobs hand on: named arrays for each seed of a block."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.files import replacing

Arrays = dict[str, np.ndarray]
MAIN = "main"


def dataset_of(variant: str) -> str:
    """The name in a dataset's random streams. Readings share it, so they share their draws."""
    return variant.partition(".")[0]


def save_seeds(arrays: Mapping[int, Mapping[str, Any]], path: str | Path) -> None:
    flat = {f"{seed}/{name}": a for seed, named in arrays.items() for name, a in named.items()}
    with replacing(path) as scratch:
        np.savez(scratch, **flat)


def load_seeds(*paths: str | Path) -> dict[int, Arrays]:
    """Each seed's arrays, gathered from all of `paths`."""
    arrays: dict[int, Arrays] = {}
    for path in paths:
        with np.load(path) as archive:
            for key, array in archive.items():
                seed, name = key.split("/", 1)
                arrays.setdefault(int(seed), {})[name] = array
    return arrays


def tabulate_seeds(
    study: Callable[[Arrays, int], pd.DataFrame], arrays: Mapping[int, Arrays], dataset: str
) -> pd.DataFrame:
    """Stack `study(arrays, seed)` over seeds, with each row's dataset and seed."""
    tables = [study(arrays[seed], seed).assign(dataset=dataset, seed=seed) for seed in arrays]
    return pd.concat(tables, ignore_index=True)


def tabulate_reading(
    study: Callable[[Arrays, int], pd.DataFrame], arrays: Mapping[int, Arrays], variant: str
) -> pd.DataFrame:
    """`tabulate_seeds` for "dataset" or "dataset.reading", with each row's reading too."""
    dataset, _, reading = variant.partition(".")
    return tabulate_seeds(study, arrays, dataset).assign(reading=reading or MAIN)


def read_tables(paths: Iterable[str | Path]) -> pd.DataFrame:
    """The tables of several blocks or datasets, as one."""
    return pd.concat([pd.read_csv(path) for path in paths], ignore_index=True)
