"""The Ising selector beside the usual ways to choose features, by an SVM's held-out accuracy."""

import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from shofar.papers.studies.selection.data import public_table
from shofar.selection.information import mutual_information
from shofar.selection.scores import TableScores, score_columns
from shofar.selection.selector import ChanceWarning, IsingSelector
from shofar.streams import stream

ISING, FIXED = "IsingSelector", "fixed model"
# Each rival is credited with its best form.
RIVALS = {
    FIXED: [FIXED],
    "mRMR": ["mRMR, difference", "mRMR, quotient", "mRMR, F and correlation"],
    "JMI": ["JMI, 5 bins", "JMI, 3 bins"],
    "SelectKBest": ["SelectKBest, F", "SelectKBest, MI"],
    "trees": ["random forest", "extra trees"],
}
METHODS = [ISING, *(form for forms in RIVALS.values() for form in forms)]
_TRAINING_SHARE = 2 / 3


class Selectors:
    """Every method on one training set. None is offered a constant, a duplicate or an id."""

    def __init__(self, points: np.ndarray, labels: np.ndarray, seed: int) -> None:
        flaws = score_columns(points, labels).flaws
        self.usable = np.setdiff1d(np.arange(points.shape[1]), list(flaws))
        self.points, self.labels, self.seed = points[:, self.usable], labels, seed
        self.scores = score_columns(self.points, labels)

    def choose(self, method: str, k: int) -> tuple[int, ...]:
        """The k columns that one of `METHODS`, or "random", picks."""
        relevance, redundancy = self.scores.relevance, self.scores.redundancy
        if method in (ISING, FIXED):
            selector = IsingSelector(k, conditional="auto" if method == ISING else False)
            with warnings.catch_warnings(action="ignore", category=ChanceWarning):
                chosen = selector.fit(self.points, self.labels).get_support(indices=True)
        elif method == "mRMR, F and correlation":
            chosen = greedy_mrmr(self._f, np.abs(np.corrcoef(self.points.T)), k, quotient=True)
        elif method.startswith("mRMR"):
            chosen = greedy_mrmr(relevance, redundancy, k, quotient=method.endswith("quotient"))
        elif method.startswith("JMI"):
            scores = self.scores if method == "JMI, 5 bins" else self._coarse
            chosen = greedy_jmi(scores.codes, scores.labels, k)
        else:
            chosen = np.argsort(-self._merit(method).round(9), kind="stable")[:k]
        return tuple(np.sort(self.usable[chosen]).tolist())

    def _merit(self, method: str) -> np.ndarray:
        if method.startswith("SelectKBest"):
            return self._f if method == "SelectKBest, F" else self.scores.relevance
        if method == "random":
            return stream(self.seed, "selection", "random").random(len(self.usable))
        return self._importances[method]

    @cached_property
    def _f(self) -> np.ndarray:
        return f_classif(self.points, self.labels)[0]

    @cached_property
    def _coarse(self) -> TableScores:
        return score_columns(self.points, self.labels, bins=3)

    @cached_property
    def _importances(self) -> dict[str, np.ndarray]:
        forests = {"random forest": RandomForestClassifier, "extra trees": ExtraTreesClassifier}
        return {
            name: forest(random_state=self.seed).fit(self.points, self.labels).feature_importances_
            for name, forest in forests.items()
        }


def greedy_mrmr(
    relevance: np.ndarray, redundancy: np.ndarray, k: int, *, quotient: bool = False
) -> np.ndarray:
    """Ding and Peng's rule: add the most relevance less, or over, the mean redundancy so far."""
    chosen = [relevance.round(9).argmax()]
    while len(chosen) < k:
        overlap = redundancy[chosen].mean(axis=0)
        merit = relevance / np.maximum(overlap, 1e-3) if quotient else relevance - overlap
        merit[chosen] = -np.inf
        chosen.append(merit.round(9).argmax())
    return np.array(chosen)


def greedy_jmi(codes: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Yang and Moody's rule: add the most Σⱼ I(X, Xⱼ; Y) over the columns chosen so far."""
    chosen = [np.round([mutual_information(column, labels) for column in codes], 9).argmax()]
    merit, base = np.zeros(len(codes)), int(codes.max()) + 1
    while len(chosen) < k:
        pairs = codes[chosen[-1]].astype(np.intp) * base + codes
        merit += [mutual_information(pair, labels) for pair in pairs]
        merit[chosen] = -np.inf
        chosen.append(merit.round(9).argmax())
    return np.array(chosen)


def held_out_accuracy(
    dataset: str, splits: int, k: Sequence[int], train: int, test: int
) -> pd.DataFrame:
    """Accuracy in percent: a row for each seed and k, and a column for each method.

    Imputation, scaling and selection see a random split's training rows only.
    """
    raw, labels = public_table(dataset)
    size = min(train, int(_TRAINING_SHARE * len(labels)))
    records = []
    for seed in range(splits):
        order = stream(seed, "selection", "rows", dataset).permutation(len(labels))[: size + test]
        known, held_out = np.split(labels[order], [size])
        points = SimpleImputer(strategy="median").fit(raw[order[:size]]).transform(raw[order])
        scaled = StandardScaler().fit(points[:size]).transform(points)
        selectors = Selectors(points[:size], known, seed)
        for count in k:
            chosen = {method: selectors.choose(method, count) for method in METHODS}
            accuracy = {}
            for columns in set(chosen.values()):
                guesses = SVC().fit(scaled[:size, columns], known).predict(scaled[size:, columns])
                accuracy[columns] = round(100 * np.mean(guesses == held_out), 2)
            records.append([dataset, seed, count, *(accuracy[chosen[name]] for name in METHODS)])
    return pd.DataFrame(records, columns=["dataset", "seed", "k", *METHODS])


def accuracy_tables(seeds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Mean accuracy on each table, and the Ising selector's lead over each rival's best form."""
    means = seeds.groupby("dataset", sort=False)[METHODS].mean()
    best = [means[forms].mean().round(9).idxmax() for forms in RIVALS.values()]
    leads = means[best].rsub(means[ISING], axis="index").round(9)
    accuracy = means[[ISING, *best]].set_axis([ISING, *RIVALS], axis="columns")
    accuracy.loc["mean"] = accuracy.mean()
    summary = {
        "rival": list(RIVALS),
        "its best form": best,
        "its accuracy": means[best].mean(),
        "IsingSelector's lead": leads.mean(),
        "standard error over tables": leads.sem(),
        "tables won": (leads > 0).sum(),
        "tables lost": (leads < 0).sum(),
    }
    # Means of hundredths often end in a 5, so round-off goes first.
    return {
        "selection_accuracy": accuracy.round(9).round(2).reset_index(),
        "selection_leads": pd.DataFrame(summary).round(9).round(2),
    }
