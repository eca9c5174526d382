"""Checks an analysis's inputs, and lays them out for the workflow before any job starts."""

import hashlib
import inspect
import json
import warnings
from argparse import Namespace
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from shofar.app.analysis.budget import training_rows
from shofar.app.analysis.rows import Rows, classified_rows, features_and_labels
from shofar.app.analysis.settings import DEVICE_BUDGET, MOST_ROWS, TRAIN_SHOTS, Settings
from shofar.app.analysis.store import rows_as_table, save_json, save_rows
from shofar.app.commands.inputs import forced_features, labelled_table, read_matrix
from shofar.estimators.training import check_overlaps, symmetric_training_matrix
from shofar.files import replacing
from shofar.kernels.embeddings import is_import, resolve
from shofar.kernels.noise import NoiseModel
from shofar.streams import stream
from shofar.tables.read import DETECT

_TEST_FOLDS = 4
_MOST_TEST_ROWS = 3000


def settings_from(options: Namespace) -> Settings:
    if options.gram and not (options.train_shots and options.circuit):
        raise ValueError("--gram needs --train-shots and --circuit, to know the matrix's noise")
    if options.gram and (options.device or options.budget or options.include):
        raise ValueError(
            "--gram is measured already, so it takes no --device, --budget or --include"
        )
    if options.max_rows > MOST_ROWS:
        raise ValueError(f"--max-rows is at most {MOST_ROWS:,}, not {options.max_rows:,}")
    resolve(options.embedding)
    budget = options.budget or (DEVICE_BUDGET if options.device else None)
    return Settings(
        qubits=options.qubits,
        embedding=options.embedding,
        circuit=options.circuit or Settings.circuit,
        delta=options.delta,
        max_rows=options.max_rows,
        train_shots=options.train_shots or (TRAIN_SHOTS if budget else None),
        budget=budget,
        seed=options.seed,
        gram=bool(options.gram),
    )


def read_rows(options: Namespace, settings: Settings) -> tuple[Rows, np.ndarray | None, Settings]:
    """The rows, the measured matrix if any, and the settings with columns named as in the file."""
    table, label = labelled_table(options)
    gram = None
    if options.gram:
        gram = _read_gram(options.gram, len(table), settings)
        table = table[[label]].assign(**{f"row of {label}": np.arange(len(table), dtype=float)})
    features, labels = features_and_labels(table, label)
    include = forced_features(options, features)
    if len(include) > settings.qubits:
        raise ValueError(
            f"{len(include)} included columns need more than --qubits {settings.qubits}"
        )
    return classified_rows(features, labels), gram, replace(settings, include=include)


def split(rows: Rows, settings: Settings) -> tuple[Rows, Rows]:
    """Training and test rows. Any subsampling is announced here."""
    rng = stream(settings.seed, "test rows")
    held = rows.deal(_TEST_FOLDS, rng) == 0
    train, test = rows[~held], rows[held].sample(_MOST_TEST_ROWS, rng)
    if (most := training_rows(settings, len(rows.counts))) < len(train):
        limit = "--max-rows" if most == settings.max_rows else "--budget"
        message = f"subsampled: classifiers train on {most:,} of {len(train):,} rows ({limit})"
        warnings.warn(message, stacklevel=2)
    if len(test) < held.sum():
        message = f"subsampled: the test uses {len(test):,} of {held.sum():,} held-out rows"
        warnings.warn(message, stacklevel=2)
    if train.imbalanced:
        message = (
            "the classes are uneven, so they are weighted, and chosen for by balanced accuracy"
        )
        warnings.warn(message, stacklevel=2)
    return train, test


def stage(work: Path, train: Rows, test: Rows, gram: np.ndarray | None, settings: Settings) -> Path:
    """Write the inputs to a folder named after their contents, where no result can be stale."""
    request = {"settings": asdict(settings), "test_rows": len(test), "version": version("shofar")}
    contents = [json.dumps([request, list(train.features)]).encode()]
    for rows in (train, test):
        hashes = pd.util.hash_pandas_object(rows_as_table(rows), index=False)
        contents.append(hashes.to_numpy().tobytes())
    if gram is not None:
        contents.append(gram.tobytes())
    if is_import(settings.embedding) and (module := inspect.getmodule(resolve(settings.embedding))):
        contents.append(inspect.getsource(module).encode())
    folder = work / short_digest(*contents)
    # The request is written last, so it vouches for the rest.
    if not (folder / "request.json").exists():
        save_rows(train, folder / "train.parquet")
        save_rows(test, folder / "test.parquet")
        if gram is not None:
            with replacing(folder / "gram.npy") as scratch:
                np.save(scratch, gram)
        save_json(request, folder / "request.json")
    return folder


def short_digest(*contents: bytes) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def _read_gram(path: Path, rows: int, settings: Settings) -> np.ndarray:
    matrix, noise = read_matrix(path, DETECT), NoiseModel(settings.circuit)
    if matrix.shape != (rows, rows):
        raise ValueError(
            f"{path} is {matrix.shape[0]} × {matrix.shape[1]}, but the table has {rows} rows; "
            "the matrix needs a row and a column for each, and no header"
        )
    check_overlaps(matrix, noise)
    return symmetric_training_matrix(matrix, noise, settings.train_shots)
