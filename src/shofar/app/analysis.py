"""An analysis from end to end: hold rows out, choose a model, train it, and test it."""

import math
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pennylane as qml
from sklearn.metrics import auc, roc_curve

from shofar.app.encoding import encode
from shofar.app.model import MatrixColumns, Model, check_matrix, describe_cost, priced
from shofar.app.report import Analysis, describe_kernel
from shofar.app.rows import LEAST_PER_CLASS, as_source, labelled_rows, read_labelled
from shofar.app.scoring import accuracies, criterion, interval, rbf_guesses, summarise
from shofar.app.search import candidates, search
from shofar.app.settings import DEVICE_BUDGET, Settings
from shofar.app.training import (
    TRAINING_SHARE,
    Choice,
    HeldOut,
    Points,
    adaptive,
    allowance,
    probes_of,
    simulated_test,
    train,
    training_cost,
)
from shofar.app.workers import Workers, recording
from shofar.estimators.saving import export, restore
from shofar.estimators.training import check_overlaps, symmetric_training_matrix
from shofar.kernels.assessment import assess_kernel
from shofar.kernels.backend import Backend
from shofar.kernels.bias import check_bias
from shofar.kernels.cost import BudgetError
from shofar.kernels.embeddings import resolve
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel
from shofar.simulator.states import MemoryLimitError
from shofar.streams import stream
from shofar.svm.voting import vote
from shofar.tables.names import find_column, tidy
from shofar.tables.read import Source

_TEST_FOLDS = 4
_MOST_TEST_ROWS = 3000
_FEW_GROUPS = 10
# Simulated tests repeat their rows up to so many predictions; fewer if there are many classes.
_PREDICTIONS, _MOST_REPEATS = 2000, 10
_CURVE_STEP, _CURVE_POINTS = 4, 6
_TRAINING_BUDGETS = (10**4, 10**5, 10**6)
_DRAWN_GATES, _DRAWN_WIDTH = 400, 120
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
        warnings.warn(text, stacklevel=2)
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
        self.label, self.workers, self.device, self.device_name = (
            label,
            workers,
            device,
            device_name,
        )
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
            _note(f"subsampled: the test uses {_MOST_TEST_ROWS:,} of {len(test):,} held-out rows")
        # A budget may test only the first of them, and a rare class must not miss out.
        test = test[test.order(rng, level=known.imbalanced)[:_MOST_TEST_ROWS]]
        if (groups := len(set(test.groups))) < min(_FEW_GROUPS, len(test) / 2):
            _note(f"held-out groups: only {groups}, so the score's interval is wide")
        if known.imbalanced:
            _note("the classes are uneven, so they are weighted, and balanced accuracy decides")
        self.split = HeldOut(known, test, settings, known.imbalanced, gram)
        self.criterion = criterion(known)
        allowance(
            candidates(self.split)[0], self.split.points(settings.qubits), settings, self.min_shots
        )

    def search(self) -> dict[str, Any]:
        """Every choice, as plain data. The test rows take no part."""
        return search(self.split, self.min_shots, self.workers)

    def plan(self, searched: dict[str, Any]) -> str:
        """What `run` would spend."""
        choice = Choice(**searched["choice"])
        points = self._points(choice)
        model = train(choice, points, self.settings, self.min_shots)
        lines = [f"Plan: the {choice.classifier} model, with the {describe_kernel(choice)}"]
        lines += self._planned_costs(choice, points, model)
        return "\n".join([*lines, "Dry run: only the simulator was used."])

    def run(self, searched: dict[str, Any], source: str, notes: list[str]) -> Analysis:
        """Train and test. `notes` is where the caller collects warnings."""
        split, settings, choice = self.split, self.settings, Choice(**searched["choice"])
        points, best = self._points(choice), choice.classifier
        names = sorted(candidates(split), key=lambda name: name != best)
        found = self._simulate(choice, points, names)
        tested = {name: found[name] for name in names if found[name]}
        models = {name: model for name, (model, _, _) in tested.items()}
        scores = {
            name: summarise(trial, self.shares) | _size(model)
            for name, (model, trial, _) in tested.items()
        }
        curves = [curve.assign(classifier=name) for name, (_, _, curve) in tested.items()]
        saved = [{"classifier": n, "score": s[self.criterion], **s} for n, s in scores.items()]
        trial = tested[best][1]
        # On a budget, this refuses a plan that cannot fit, before the first job.
        costs = self._planned_costs(choice, points, models[best], settings.budget is not None)
        if self.device is None:
            costs.append("All test shots were simulated; no device was used.")
        else:
            models[best], measured, costs = self._on_device(choice, points, self.device)
            if measured is not None:
                trial = measured
                scores = {f"{best}, on the device": summarise(trial, self.shares)} | scores
        for name, guesses in found.items():
            if name.startswith("RBF"):
                scores[name] = accuracies(points.truth, guesses, self.shares)
        constant = split.known.counts.idxmax() if self.classes else split.known.labels.mean()
        guesses = np.full(len(points.truth), constant)
        scores["majority class" if self.classes else "the mean"] = accuracies(
            points.truth, guesses, self.shares
        )
        table = pd.DataFrame(list(scores.values()), pd.Index(scores, name="classifier"))
        trial = trial.assign(group=np.resize(split.held.groups, len(trial)))
        score, rng = table[self.criterion].iloc[0], stream(settings.seed, "interval")
        once, gram = trial.iloc[: len(points.truth)], split.gram
        model = Model(
            [] if gram is not None else split.features(choice.qubits),
            None if gram is None else MatrixColumns(len(gram), split.matrix_rows.tolist()),
            {name: export(model) for name, model in models.items()},
            best,
            self.device_name,
        )
        rows = allowance(best, points, settings, self.min_shots).rows
        return Analysis(
            source=source,
            label=self.label,
            settings=settings,
            model=model,
            choice=choice,
            criterion=self.criterion,
            scores=table,
            interval=interval(trial, self.criterion, score, rng),
            trial=once,
            curves=pd.concat(
                [pd.concat(curves).assign(saved=False), pd.DataFrame(saved).assign(saved=True)]
            )[["classifier", "shots", "score", "saved"]].reset_index(drop=True),
            learning=pd.DataFrame(
                [found[key] for key in found if key.startswith("budget") and found[key]],
                columns=["classifier", "shots", "score", "saved"],
            ).drop_duplicates("shots"),
            roc=_roc(once, tested[best][0], points) if self.classes else pd.DataFrame(),
            screen=pd.DataFrame(searched["screen"]),
            race=pd.DataFrame(searched["race"]),
            selection=None if gram is not None else self._selection(choice),
            assessment=found.get("assessment"),
            circuit="" if gram is not None else _drawing(models[best], points.held[:1]),
            classes=self.classes,
            rows={"training": rows, "known": len(split.known), "test": len(split.held)},
            costs=costs,
            notes=list(notes),
        )

    def _points(self, choice: Choice) -> Points:
        points, known = self.split.points(choice.qubits), len(self.split.known)
        if (
            rows := allowance(choice.classifier, points, self.settings, self.min_shots).rows
        ) < known:
            limit = "--max-rows" if rows == self.settings.max_rows else "--budget"
            _note(f"subsampled: the model trains on {rows:,} of {known:,} rows ({limit})")
        return points

    def _simulate(self, choice: Choice, points: Points, names: Sequence[str]) -> dict[str, Any]:
        """Everything that needs only the simulator, by name."""
        split, settings = self.split, self.settings
        terms = settings, self.min_shots, self.criterion, self.shares
        tasks: dict[str, Callable[[], Any]] = {
            name: partial(_test, replace(choice, classifier=name), points, *terms, name == names[0])
            for name in names
        }
        if split.gram is None:
            rows = allowance(choice.classifier, points, settings, self.min_shots).rows
            sample = split.sample[:rows]
            sets = {"same features": (points.train[:rows], points.held)}
            usable = split.selector.feature_names_in_.tolist()
            usable = [name for name in usable if name not in split.selector.set_aside_]
            if len(usable) > points.train.shape[1]:
                features, known = split.encoded(usable)
                sets["all features"] = known[sample], encode(features, split.held.features)
            labelled = replace(split.known[sample], features=pd.DataFrame(index=sample))
            for name, pair in sets.items():
                rng = stream(settings.seed, "baseline")
                tasks[f"RBF SVM, {name}"] = partial(
                    rbf_guesses, labelled, *pair, self.criterion, rng
                )
            for shots in _TRAINING_BUDGETS:
                tasks[f"budget {shots}"] = partial(_learn, choice, points, *terms, shots)
            if self.classes:
                tasks["assessment"] = partial(
                    _assess, choice.kernel(settings), points, settings.seed
                )
        return dict(
            zip(tasks, self.workers.run("Training and testing", [*tasks.values()]), strict=True)
        )

    def _planned_costs(
        self, choice: Choice, points: Points, model: Any, test: bool = True
    ) -> list[str]:
        """The costs of training `model`, which the simulator has done, and of its `test`."""
        device, budget = self.device, self.settings.budget
        allowed = allowance(choice.classifier, points, self.settings, self.min_shots)
        where = f"on {self.device_name}" if device else "simulated"
        start, cost = f"Training, {allowed.rows:,} rows", model.training_cost_
        if points.gram:
            training = f"{start}: your matrix, of {allowed.entry:,} shots an entry"
        elif not cost.shots:
            training = f"{start}: the exact simulator, no shots"
        elif device:
            cost = training_cost(choice, points, allowed, device)
            training = f"{start}, {where}: {priced(cost, device)}"
        else:
            training = f"{start}, {where}: {cost}"
        if not test:
            return [training]
        if device:
            model = restore(export(model), device, allow_import=True)
        rows = self._test_rows(model, len(points.held), budget and budget - allowed.shots)
        if not rows:
            raise BudgetError(
                f"the {(budget or 0) - allowed.shots:,} shots left after training test no row, at "
                f"up to {model.prediction_cost(1).shots:,} each; raise --budget"
            )
        lines = describe_cost(f"Test, {rows:,} rows, {where}", model.dry_run(points.held[:rows]))
        return [training, *lines, *([f"Budget: {budget:,} shots"] if budget else [])]

    def _on_device(
        self, choice: Choice, points: Points, device: Backend
    ) -> tuple[Any, pd.DataFrame | None, list[str]]:
        """The model as trained there, its test, and what they cost."""
        settings, where = self.settings, f"on {self.device_name}"
        allowed = allowance(choice.classifier, points, settings, self.min_shots)
        kernel, start, checks = choice.kernel(settings, device), device.spent, []
        with device.transaction():
            self.workers.report(f"Training {where}", 0, 1)
            if allowed.entry:
                kernel, verdict = _calibrated(kernel, points.train[: allowed.rows], allowed.entry)
                checks = [f"Bias check on the training matrix. {verdict}."]
            model = train(choice, points, settings, self.min_shots, kernel)
            trained = device.spent
            costs = [f"Training, {allowed.rows:,} rows, {where}: {priced(trained - start, device)}"]
            if (trained - start).shots < 0.9 * allowed.shots and start.shots:
                costs[0] += ", beside counts that were paid for earlier"
            self.workers.report(f"Testing {where}", 0, 1)
            trial = None
            # The planned rows come first, since an attempt that failed may have left their counts.
            for left in (settings.budget or 0) - allowed.shots, device.remaining:
                try:
                    if rows := self._test_rows(model, len(points.held), left):
                        trial = model.measure(points.held[:rows]).assign(truth=points.truth[:rows])
                    break
                except BudgetError:
                    if device.spent != trained:
                        raise
        if trial is None:
            _note("the budget left after training covers no test row, so all scores are simulated")
        else:
            costs.append(
                f"Test, {len(trial):,} rows, {where}: {priced(device.spent - trained, device)}"
            )
        costs += [f"Budget: {settings.budget:,} shots", *checks]
        costs.append("Tuning, and every score not marked as on the device, used simulated shots.")
        return model, trial, costs

    @staticmethod
    def _test_rows(model: Any, rows: int, shots: int | None) -> int:
        """How many rows the shots cover at worst."""
        each = model.prediction_cost(1).shots
        return rows if shots is None or not each else min(rows, shots // each)

    def _selection(self, choice: Choice) -> pd.DataFrame:
        summary = self.split.selector.summary()
        names = [feature.name for feature in self.split.features(choice.qubits)]
        return summary.assign(chosen=summary.index.isin(names))


def _test(
    choice: Choice,
    points: Points,
    settings: Settings,
    min_shots: int,
    name: str,
    shares: pd.Series | None,
    needed: bool,
) -> tuple[Any, pd.DataFrame, pd.DataFrame] | None:
    """A classifier, its simulated test, and its score against shots; None if it is too dear."""
    try:
        with warnings.catch_warnings(action=None if needed else "ignore", category=UserWarning):
            model = train(choice, points, settings, min_shots)
    except BudgetError:
        if needed:
            raise
        return None
    rng = stream(settings.seed, "test", choice.classifier)
    predictions = _PREDICTIONS // max(1, points.classes // 2)
    repeats = min(_MOST_REPEATS, max(1, predictions // len(points.held)))
    trial = simulated_test(model, points, repeats, rng)
    X, truth = np.tile(points.held, (repeats, 1)), np.tile(points.truth, repeats)
    usual, curve = trial["shots"].mean(), []
    steps = float(_CURVE_STEP) ** np.arange(2 - _CURVE_POINTS, 2)
    if adaptive(model):
        # In one round every row takes the cap, so the curve's shots are a value for --max-shots.
        trying = deepcopy(model).set_params(rounds=1)
        for cap in np.unique(np.ceil(usual * steps).clip(1).astype(int)):
            scores = summarise(
                trying.set_params(max_shots=cap).measure(X, rng).assign(truth=truth), shares
            )
            curve.append((scores["shots"], scores[name]))
    elif vectors := len(model.support_):
        landmarks = model.support_vectors_
        exact = (
            points.held[:, model.support_]
            if points.gram
            else model.kernel_.exact(points.held, landmarks)
        )
        for shots in np.unique(np.ceil(usual / vectors * steps).astype(int)):
            overlaps = model.noise_.sample(np.tile(exact, (repeats, 1)), shots, rng)
            winners = vote(overlaps @ model.support_beta_.T + model.intercept_, points.classes)
            curve.append(
                (shots * vectors, accuracies(truth, model.classes_[winners], shares)[name])
            )
    return model, trial, pd.DataFrame(curve, columns=["shots", "score"], dtype=float)


def _learn(
    choice: Choice,
    points: Points,
    settings: Settings,
    min_shots: int,
    name: str,
    shares: pd.Series | None,
    shots: int,
) -> tuple[str, int, float, bool] | None:
    """A point of the learning curve, if so many shots can train at all."""
    settings = replace(settings, budget=math.ceil(shots / TRAINING_SHARE), max_shots=None)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = train(choice, points, settings, min_shots)
    except BudgetError:
        return None
    score = accuracies(points.truth, model.predict(points.held), shares)[name]
    return choice.classifier, model.training_cost_.shots, score, False


def _assess(kernel: FidelityKernel, points: Points, seed: int) -> Any:
    try:
        return assess_kernel(kernel, points.train, points.labels, random_state=seed)
    except MemoryLimitError:
        return None


def _calibrated(kernel: FidelityKernel, X: np.ndarray, shots: int) -> tuple[FidelityKernel, str]:
    """The kernel, corrected if its device is biased, by counts that training then uses again."""
    X = np.unique(X, axis=0)
    measured, _ = kernel.estimate(X, None, shots, training=True)
    try:
        bias = check_bias(measured, kernel.exact(X), shots, kernel.circuit)
        if bias.biased:
            kernel.set_params(calibration=bias.calibration)
    except ValueError as error:
        _note(f"the training matrix is not calibrated: {error}")
        return kernel, "It was inconclusive"
    return kernel, f"{bias}{'. Estimates are calibrated by this line' * bias.biased}"


def _size(model: Any) -> dict[str, int]:
    return {"support_vectors": len(model.support_)} if hasattr(model, "support_") else {}


def _roc(trial: pd.DataFrame, model: Any, points: Points) -> pd.DataFrame:
    """Each class against the rest, or the later of two: by measured scores, if there are any."""
    classes = model.classes_[1:] if points.classes == 2 else model.classes_
    columns = ["score"] if points.classes == 2 else [f"probability_{name}" for name in classes]
    if set(columns) <= set(trial):
        scores = trial[columns].to_numpy(float)
    else:
        scores = model.decision_function(points.held[: len(trial)]).reshape(len(trial), -1)
    curves = []
    for name, column in zip(classes, scores.T, strict=True):
        if 0 < (mine := trial["truth"] == name).sum() < len(trial):
            false, true, _ = roc_curve(mine, column)
            curve = {"class": name, "false": false, "true": true, "auc": auc(false, true)}
            curves.append(pd.DataFrame(curve))
    return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()


def _drawing(model: Any, point: np.ndarray) -> str:
    """The model's first circuit, as a device gets it."""
    if not (probes := probes_of(model)):
        return ""
    own = getattr(model, "probe_circuit", None)
    tape = own(point[0]) if own else model.kernel_.tape(point[0], probes[0])
    if len(tape.operations) > _DRAWN_GATES:
        return f"{len(tape.operations):,} gates on {tape.num_wires} qubits: too many to draw"
    options = {"decimals": 2, "max_length": _DRAWN_WIDTH}
    return qml.drawer.tape_text(tape, sorted(tape.wires), **options)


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


def _note(text: str) -> None:
    warnings.warn(text, stacklevel=3)
