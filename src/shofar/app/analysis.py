"""An analysis from end to end: hold rows out, choose a model, train it, and test it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shofar.app.model import MatrixColumns, Model, check_matrix
from shofar.app.report import Analysis, describe_kernel
from shofar.app.rows import LEAST_PER_CLASS, as_source, labelled_rows, read_labelled
from shofar.app.scoring import accuracies, criterion, interval, summarise
from shofar.app.search import candidates, search
from shofar.app.settings import DEVICE_BUDGET, Settings
from shofar.app.spending import Spending
from shofar.app.training import (
    Choice,
    HeldOut,
    Points,
    allowance,
    train,
)
from shofar.app.trials import Findings, Simulator, Tested, drawing, roc_curves
from shofar.app.workers import Workers
from shofar.estimators.saving import export
from shofar.estimators.training import check_overlaps, symmetric_training_matrix
from shofar.kernels.backend import Backend
from shofar.kernels.embeddings import resolve
from shofar.kernels.noise import NoiseModel
from shofar.notes import note, recording
from shofar.streams import stream
from shofar.tables.names import find_column, tidy
from shofar.tables.read import Source

_TEST_FOLDS = 4
_MOST_TEST_ROWS = 3000
_FEW_GROUPS = 10
_ROW = "row of the matrix"


def analyze(
    table: Source,
    label: str,
    *,
    device: Any = None,
    gram: np.ndarray | None = None,
    cores: int | None = None,
    **settings: Any,
) -> Analysis:
    """Choose features, a kernel and a classifier for a table, and score them on held-out rows.

    Parameters
    ----------
    table : DataFrame of shape (rows, columns), or the path of a file
    label : the name of the column to predict: classes, or a quantity
    device : a `Backend`, or any device that it takes, optional
        Trains and tests the recommended classifier. A `Backend` brings limits, prices, a folder
        for the counts, and its budget, unless `budget` gives a lower one.
    gram : array of shape (rows, rows), optional
        A measured kernel matrix, in place of features. It needs `train_shots` and `circuit`.
    cores : int, optional
        The most to use. The result does not depend on it.
    **settings
        The options of `shofar analyze`, such as `qubits`, `budget` or `group`; see `Settings`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> table = load_iris(as_frame=True).frame
    >>> found = analyze(table, "target", qubits=2, embedding="angle", classifier="probe", cores=1)
    >>> found.score > 0.85, found.model.predict(table.iloc[[0, 60]])["label"].tolist()
    (True, [0, 1])
    """
    table, chosen = as_source(table), Settings(**settings)
    if device is not None:
        if not isinstance(device, Backend):
            device = Backend(device, budget=chosen.budget or DEVICE_BUDGET)
        budgets = [budget for budget in (chosen.budget, device.budget) if budget is not None]
        chosen = replace(chosen, budget=min(budgets, default=DEVICE_BUDGET))
    with recording() as notes:
        typed, label = read_labelled(table, str(label), chosen)
        steps = AnalysisSteps(
            typed, label, chosen, gram, Workers(cores), device, device and device.name
        )
        found = steps.run(steps.search(), "the table", notes)
    for text in found.notes:
        note(text)
    if isinstance(table, pd.DataFrame) and found.classes:
        own = table.iloc[typed.index - 1, [tidy(str(name)) for name in table].index(label)]
        found.model.labels.update(zip(typed[label][::-1], own[::-1], strict=True))
    return found


class AnalysisSteps:
    """The steps of an analysis, for a caller that keeps their results. Only `run` spends shots."""

    def __init__(
        self,
        table: pd.DataFrame,
        label: str,
        settings: Settings,
        gram: np.ndarray | None,
        workers: Workers,
        device: Backend | None = None,
        device_name: str | None = None,
    ) -> None:
        self.label, self.workers = label, workers
        self.device, self.device_name = device, device_name
        self.min_shots = device.limits.least if device else 1
        columns = {
            name: tuple(dict.fromkeys(find_column(table, text) for text in getattr(settings, name)))
            for name in ("include", "group")
        }
        self.settings = settings = replace(settings, **columns)  # type: ignore[arg-type]
        if settings.embedding:
            resolve(settings.embedding)
        if len(settings.include) > settings.qubits:
            raise ValueError(f"--include names more columns than --qubits {settings.qubits}")
        if gram is None:
            rows = labelled_rows(table, label, settings.group, settings.include)
        else:
            gram = _checked_gram(gram, len(table), settings)
            numbered = table.assign(**{_ROW: np.arange(len(table), dtype=float)})
            rows = labelled_rows(numbered, label, settings.group, [_ROW])
            rows = replace(rows, features=rows.features[[_ROW]])
        if rows.continuous and (gram is not None or settings.classifier not in (None, "probe")):
            raise ValueError(
                f"the label {label!r} is continuous, which only probes learn, and from features; "
                "group its values into classes, or leave out --classifier and --gram"
            )
        if settings.max_rows < (least := LEAST_PER_CLASS * max(2, rows.strata.max() + 1)):
            raise ValueError(f"the label {label!r} needs --max-rows {least} or more")
        self.classes = {} if rows.continuous else rows.counts.to_dict()

        rng = stream(settings.seed, "test rows")
        held = rows.deal(_TEST_FOLDS, rng) == 0
        known, test = rows[~held], rows[held]
        if lost := set(self.classes).difference(known.labels):
            raise ValueError(f"every group with the class {min(lost)!r} was held out; try --seed")
        self.shares = None if rows.continuous else test.counts
        if len(test) > _MOST_TEST_ROWS:
            note(f"subsampled: the test uses {_MOST_TEST_ROWS:,} of {len(test):,} held-out rows")
        # A budget may test only the first of them, and a rare class must not miss out.
        test = test[test.order(rng, level=known.imbalanced)[:_MOST_TEST_ROWS]]
        if (groups := len(set(test.groups))) < min(_FEW_GROUPS, len(test) / 2):
            note(f"held-out groups: only {groups}, so the score's interval is wide")
        if known.imbalanced:
            note("the classes are uneven, so they are weighted, and balanced accuracy decides")
        self.split = HeldOut(known, test, settings, known.imbalanced, gram)
        self.criterion = criterion(known)
        # This refuses a budget that is too small before the search begins.
        first, points = candidates(self.split)[0], self.split.points(settings.qubits)
        allowance(first, points, settings, self.min_shots)

    def search(self) -> dict[str, Any]:
        """Every choice, as plain data. The test rows take no part."""
        return search(self.split, self.min_shots, self.workers)

    def plan(self, searched: dict[str, Any]) -> str:
        """What `run` would spend."""
        choice, points, spending = self._chosen(searched)
        model = train(choice, points, self.settings, self.min_shots)
        lines = [
            f"Plan: the {choice.classifier} model, with the {describe_kernel(choice)}",
            spending.planned_training(model, self.device),
            *spending.planned_test(model, self.device),
            "Dry run: only the simulator was used.",
        ]
        return "\n".join(lines)

    def run(self, searched: dict[str, Any], source: str, notes: list[str]) -> Analysis:
        """Train and test. `notes` is where the caller collects warnings."""
        choice, points, spending = self._chosen(searched)
        split, settings, best, gram = self.split, self.settings, choice.classifier, self.split.gram
        simulator = Simulator(choice, points, settings, self.min_shots, self.criterion, self.shares)
        names = sorted(candidates(split), key=lambda name: name != best)
        found = simulator.run(split, names, self.workers)
        scores = {name: self._scores(tested) for name, tested in found.tested.items()}
        curves = self._curves(found, scores)
        models = {name: tested.model for name, tested in found.tested.items()}
        simulated, trial, _ = found.tested[best]
        costs = [spending.planned_training(simulated, self.device)]
        if settings.budget is not None:
            # This refuses a plan that cannot fit, before the first job.
            costs += spending.planned_test(simulated, self.device)
        if self.device is None:
            costs.append("All test shots were simulated; no device was used.")
        else:
            models[best], measured, costs = spending.run(self.device, self.workers)
            if measured is not None:
                trial = measured
                scores = {f"{best}, on the device": summarise(trial, self.shares)} | scores
        scores |= self._baseline_scores(found, points.truth)
        table = pd.DataFrame(list(scores.values()), pd.Index(scores, name="classifier"))
        trial = trial.assign(group=np.resize(split.held.groups, len(trial)))
        score, once = table[self.criterion].iloc[0], trial.iloc[: len(points.truth)]
        return Analysis(
            source=source,
            label=self.label,
            settings=settings,
            model=self._model(choice, models),
            choice=choice,
            criterion=self.criterion,
            scores=table,
            interval=interval(trial, self.criterion, score, stream(settings.seed, "interval")),
            trial=once,
            curves=curves,
            learning=found.learning,
            roc=roc_curves(once, simulated, points) if self.classes else pd.DataFrame(),
            screen=pd.DataFrame(searched["screen"]),
            race=pd.DataFrame(searched["race"]),
            selection=None if gram is not None else self._selection(choice),
            assessment=found.assessment,
            circuit="" if gram is not None else drawing(models[best], points.held[:1]),
            classes=self.classes,
            rows={
                "training": spending.allowed.rows,
                "known": len(split.known),
                "test": len(split.held),
            },
            costs=costs,
            notes=list(notes),
        )

    def _chosen(self, searched: dict[str, Any]) -> tuple[Choice, Points, Spending]:
        choice = Choice(**searched["choice"])
        points, known = self.split.points(choice.qubits), len(self.split.known)
        spending = Spending(choice, points, self.settings, self.min_shots, self.device_name)
        if (rows := spending.allowed.rows) < known:
            limit = "--max-rows" if rows == self.settings.max_rows else "--budget"
            note(f"subsampled: the model trains on {rows:,} of {known:,} rows ({limit})")
        return choice, points, spending

    def _scores(self, tested: Tested) -> dict[str, float]:
        scores = summarise(tested.trial, self.shares)
        if hasattr(tested.model, "support_"):
            scores["support_vectors"] = len(tested.model.support_)
        return scores

    def _baseline_scores(self, found: Findings, truth: np.ndarray) -> dict[str, dict[str, float]]:
        known = self.split.known
        constant = known.counts.idxmax() if self.classes else known.labels.mean()
        name = "majority class" if self.classes else "the mean"
        guesses = found.baselines | {name: np.full(len(truth), constant)}
        return {name: accuracies(truth, own, self.shares) for name, own in guesses.items()}

    def _curves(self, found: Findings, scores: dict[str, dict[str, float]]) -> pd.DataFrame:
        """Each classifier's score against its shots, and the point at which it is `saved`."""
        rows = [
            (name, shots, score, False)
            for name, tested in found.tested.items()
            for shots, score in tested.curve
        ]
        rows += [(name, own["shots"], own[self.criterion], True) for name, own in scores.items()]
        return pd.DataFrame(rows, columns=["classifier", "shots", "score", "saved"])

    def _model(self, choice: Choice, models: dict[str, Any]) -> Model:
        split, gram = self.split, self.split.gram
        return Model(
            [] if gram is not None else split.features(choice.qubits),
            None if gram is None else MatrixColumns(len(gram), split.matrix_rows.tolist()),
            {name: export(model) for name, model in models.items()},
            choice.classifier,
            self.device_name,
        )

    def _selection(self, choice: Choice) -> pd.DataFrame:
        summary = self.split.selector.summary()
        names = [feature.name for feature in self.split.features(choice.qubits)]
        return summary.assign(chosen=summary.index.isin(names))


def _checked_gram(gram: np.ndarray, rows: int, settings: Settings) -> np.ndarray:
    if not (settings.train_shots and settings.circuit):
        raise ValueError("--gram needs --train-shots and --circuit, to know the matrix's noise")
    if settings.budget or settings.include or settings.classifier == "probe":
        raise ValueError(
            "--gram is measured already, so it takes no --device, --budget, --include or "
            "--classifier probe"
        )
    gram, noise = check_matrix(gram), NoiseModel(settings.circuit)
    if gram.shape != (rows, rows):
        raise ValueError(
            f"the matrix is {gram.shape[0]} × {gram.shape[1]}, but the table has {rows} rows; "
            "it needs a row and a column for each, and no header"
        )
    check_overlaps(gram, noise)
    return symmetric_training_matrix(gram, noise, settings.train_shots)
