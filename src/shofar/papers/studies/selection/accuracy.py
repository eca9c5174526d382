"""Cross-validated accuracy of a classical SVM on the features that each selector keeps."""

from collections.abc import Sequence

import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from shofar.papers.studies.selection.data import TABLES
from shofar.papers.studies.selection.rivals import ISING, choices
from shofar.streams import stream


def cross_validate(
    seed: int, dataset: str, k: Sequence[int], folds: int, rows: int
) -> pd.DataFrame:
    """Selection and scaling see each fold's training rows only. `rows` caps the table's size."""
    points, labels = TABLES[dataset](seed)
    kept = stream(seed, "selection", "rows", dataset).permutation(len(labels))[:rows]
    points, labels = points[kept], labels[kept]
    records = []
    for fold, (train, test) in enumerate(StratifiedKFold(folds).split(points, labels)):
        scaled = StandardScaler().fit(points[train]).transform(points)
        for count in k:
            rng = stream(seed, "selection", "accuracy", dataset, fold, count)
            chosen = choices(points[train], labels[train], count, rng)
            accuracy = {}
            for columns in set(chosen.values()):
                model = SVC().fit(scaled[train][:, columns], labels[train])
                accuracy[columns] = model.score(scaled[test][:, columns], labels[test])
            records += [(dataset, count, name, accuracy[chosen[name]]) for name in chosen]
    table = pd.DataFrame(records, columns=["dataset", "k", "method", "accuracy"])
    return table.groupby(["dataset", "k", "method"], sort=False).mean().reset_index()


def accuracy_table(seeds: pd.DataFrame) -> pd.DataFrame:
    """Mean accuracy in percent, and the Ising selector's leads with their standard errors."""
    both = pd.concat([seeds, seeds.assign(dataset="all")])
    by_seed = 100 * both.pivot_table("accuracy", ["dataset", "seed"], "method", sort=False)
    table = by_seed.groupby("dataset", sort=False).mean()
    for rival in ("SelectKBest", "greedy mRMR"):
        lead = (by_seed[ISING] - by_seed[rival]).groupby("dataset", sort=False)
        table[f"lead over {rival}"] = lead.mean()
        table[f"its standard error ({rival})"] = lead.sem()
    return (table.round(2) + 0).reset_index()  # Adding 0 turns -0 into 0.
