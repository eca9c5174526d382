"""What training the embedding saves `ProbeClassifier` on real tables. It needs no peer.

Run `python -m benchmarks.trained_shots`. No table or seed here had a part in the method's design.
"""

from itertools import product

import numpy as np
import pandas as pd

from shofar import FidelityKernel, ProbeClassifier, align
from shofar.datasets.real import load_public
from shofar.datasets.split import split_points
from shofar.estimators.base import natural_scale
from shofar.estimators.embedding_training import train_for_shots

TABLES = (
    *("abalone9-18", "appendicitis", "balance", "car", "dermatology"),
    *("glass0", "hayes-roth", "newthyroid", "splice", "tae"),
)
SEEDS = (2, 3)
STARTS = (("angle", 0.5), ("iqp", 0.5), ("angle", "default"))
TRAININGS = {"none": lambda kernel, X, y: kernel, "align": align, "shots": train_for_shots}


def trials():
    for table, seed in product(TABLES, SEEDS):
        features, target = load_public(table)
        X = pd.get_dummies(features, drop_first=True).to_numpy(float)
        train = min(200, 2 * len(X) // 3)
        sizes = {"train": train, "test": min(300, len(X) - train), "components": min(6, X.shape[1])}
        split = split_points(X, pd.factorize(target)[0], seed, standardise="train", **sizes)
        X, y = split.train_x, split.train_y
        for (embedding, scale), name in product(STARTS, TRAININGS):
            kernel = FidelityKernel(embedding, natural_scale(X) if scale == "default" else scale)
            model = ProbeClassifier(TRAININGS[name](kernel, X, y), random_state=seed).fit(X, y)
            measured = model.measure(split.test_x)
            yield {
                "start": f"{embedding}, {scale}",
                "training": name,
                "table": table,
                # A constant model takes no shots, and would make any ratio meaningless.
                "shots": measured["shots"].mean() or np.nan,
                "accuracy": 100 * np.mean(measured["label"] == split.test_y),
                "certified": 100 * measured["certified"].mean(),
                "seed": seed,
            }


def summarise(results):
    results = results.set_index(["training", "start", "table", "seed"])
    for name in list(TRAININGS)[1:]:
        before, after = results.loc["none"], results.loc[name]
        changes = after[["certified"]].assign(
            saving=np.log(before.shots / after.shots), points=after.accuracy - before.accuracy
        )
        for start, group in changes.groupby("start", sort=False):
            by_table = group.groupby("table").mean()
            yield {
                "training": name,
                "start": start,
                "saving": np.exp(by_table.saving.mean()),
                "points": by_table.points.mean(),
                "standard error": by_table.points.sem(),
                "worst table": by_table.points.min(),
                "certified": by_table.certified.mean(),
                "constant models": group.saving.isna().sum(),
            }


if __name__ == "__main__":
    print(pd.DataFrame(summarise(pd.DataFrame(trials()))).round(2).to_string(index=False))
