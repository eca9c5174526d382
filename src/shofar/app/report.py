"""What an analysis found: in sentences for the terminal, and as one page that works offline."""

import html
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from shofar.app.model import Model
from shofar.app.settings import Settings
from shofar.app.training import TRAINING_SHARE, Choice
from shofar.files import write_text
from shofar.kernels.assessment import Assessment

_TEMPLATE = Path(__file__).with_name("templates") / "analysis.html"
_SCORE_NAMES = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "r2": "R²"}
_COLUMNS = {
    "accuracy": ("accuracy", "{:.1%}"),
    "balanced_accuracy": ("balanced", "{:.1%}"),
    "r2": ("R²", "{:.3f}"),
    "rmse": ("RMS error", "{:.4g}"),
    "reliability": ("reliability", "{:.1%}"),
    "certified": ("certified", "{:.1%}"),
    "shots": ("shots a prediction", "{:,.0f}"),
    "support_vectors": ("support vectors", "{:,.0f}"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """The result of `analyze`. It prints as a summary, and a notebook shows its report.

    Attributes
    ----------
    model : Model
        The preprocessing and the classifiers; `model.predict(table)` applies them.
    choice : the recommended `classifier`, `embedding`, `qubits` and `scale`
    scores : DataFrame with a row of test scores for each classifier, the recommended one first
    criterion, score, interval : the name, value and 95% interval of the score that decides
    curves, learning : DataFrames of that score against the shots of a prediction, and of training
    confusion : DataFrame of shape (classes, classes), with a row for each true class
    auc : float or None
    notes, costs : lists of sentences

    Examples
    --------
    >>> from shofar.app.analysis import analyze
    >>> table = pd.DataFrame({"x": [n**0.5 for n in range(40)], "y": ["a"] * 20 + ["b"] * 20})
    >>> found = analyze(table, "y", embedding="angle", classifier="nominal", cores=1)
    >>> found.scores.index.tolist(), found.confusion.shape
    (['nominal', 'RBF SVM, same features', 'majority class'], (2, 2))
    """

    source: str
    label: str
    settings: Settings
    model: Model
    choice: Choice
    criterion: str
    scores: pd.DataFrame
    interval: tuple[float, float]
    trial: pd.DataFrame
    curves: pd.DataFrame
    learning: pd.DataFrame
    roc: pd.DataFrame
    screen: pd.DataFrame
    race: pd.DataFrame
    selection: pd.DataFrame | None
    assessment: Assessment | None
    circuit: str
    classes: dict[str, int]
    rows: dict[str, int]
    costs: list[str]
    notes: list[str]

    @property
    def score(self) -> float:
        return float(self.scores[self.criterion].iloc[0])

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.model.features]

    @property
    def kernel(self) -> str:
        return describe_kernel(self.choice)

    @property
    def confusion(self) -> pd.DataFrame:
        table = pd.crosstab(self.trial["truth"], self.trial["label"])
        return table.reindex(index=list(self.classes), columns=list(self.classes), fill_value=0)

    @property
    def auc(self) -> float | None:
        return float(self.roc.groupby("class")["auc"].first().mean()) if len(self.roc) else None

    @property
    def headline(self) -> str:
        """The held-out score with its interval, the saved model's cost, and any plain warning."""
        show, name = _COLUMNS[self.criterion][1].format, _SCORE_NAMES[self.criterion]
        low, high = self.interval
        where = f" on {self.model.device}" if self.model.device else ""
        kind = "classifier" if self.classes else "regressor"
        text = (
            f"Recommended: the {self.choice.classifier} {kind}. Its {name} on "
            f"{len(self.trial):,} held-out rows{where} is {show(self.score)} (95% interval "
            f"{show(low)} to {show(high)}), at {self.scores['shots'].iloc[0]:,.0f} shots a "
            "prediction."
        )
        constant = self.scores[self.criterion].iloc[-1]
        guess = "the majority class" if self.classes else "the mean"
        if self.classes and self.trial["label"].nunique() == 1:
            text += " It gave every row the same label."
        if low <= constant:
            others = self.scores[self.criterion][self.scores["shots"].notna()].max()
            who = f"No {kind} clearly beats" if others <= constant + self.score - low else None
            text += (
                f" {who or 'It does not clearly beat'} always answering {guess}, which scores "
                f"{show(constant)}: do not rely on this model."
            )
        return text

    def files(self) -> dict[str, str]:
        """The text of each file that `save` writes."""
        return {
            "report.html": self.page,
            "model.json": self.model.to_json(),
            "scores.csv": self.scores.to_csv(float_format="%.7g", lineterminator="\n"),
        }

    def save(self, folder: str | PathLike) -> None:
        """Write report.html, model.json and scores.csv, in place of any that are there."""
        for name, text in self.files().items():
            write_text(text, Path(folder, name))

    @cached_property
    def page(self) -> str:
        """The report, as HTML."""
        from shofar.display.page import render

        aside = {} if self.selection is None else self.selection["set_aside"].dropna().to_dict()
        race, winner = self._race()
        return render(
            _TEMPLATE,
            a=self,
            scores=_readable(self.scores),
            race=race,
            winner=winner,
            kernels=self._kernels(),
            set_aside={name: reason for name, reason in aside.items() if reason},
            plots=self._plots(),
            training_share=TRAINING_SHARE,
            version=version("shofar"),
        )

    def __repr__(self) -> str:
        table = _readable(self.scores).rename_axis(None).to_string()
        lines = [f"Features: {', '.join(self.features)}"] if self.features else []
        lines += [f"Kernel: {self.kernel}", "", f"On {self.rows['test']:,} test rows:"]
        lines += [line.rstrip() for line in table.splitlines()]
        return "\n".join([*lines, "", *self.costs, "", self.headline])

    def _repr_html_(self) -> str:
        # A frame keeps the page's style apart from the notebook's.
        style = "width: 100%; height: 45rem; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.page)}"></iframe>'

    def _race(self) -> tuple[pd.DataFrame | None, int | None]:
        if self.race.empty:
            return None, None
        choices = [Choice(*row[:5]) for row in self.race.itertuples(index=False)]
        scores = self.race.set_index("classifier").rename(columns={"score": self.criterion})
        table = _readable(scores)
        table.insert(0, "kernel", [describe_kernel(choice) for choice in choices])
        return table, choices.index(self.choice)

    def _kernels(self) -> pd.DataFrame | None:
        if (found := self.assessment) is None:
            return None
        rows: dict[str, Any] = {"this one": [found.alignment, found.accuracy, None]}
        table = pd.DataFrame(rows, ["alignment", "accuracy", "geometric_difference"], dtype=float).T
        table = pd.concat([table, found.classical.set_index("kernel")])
        forms = {"alignment": "{:.2f}", "accuracy": "{:.1%}", "geometric_difference": "{:.1f}"}
        return _formatted(table, {key: (key.replace("_", " "), forms[key]) for key in forms})

    def _plots(self) -> dict[str, str]:
        # Matplotlib is slow to import, and a caller may want no page.
        from shofar.app import figures
        from shofar.display.page import inline
        from shofar.display.style import svg

        name = _SCORE_NAMES[self.criterion]
        baselines = self.scores.loc[self.scores["shots"].isna(), self.criterion]
        lines = baselines.rename("score").reset_index().assign(saved=False)

        def curves(table: pd.DataFrame, shots: str, lines: pd.DataFrame) -> pd.DataFrame:
            table = pd.concat([table, lines])[["classifier", "saved", "shots", "score"]]
            return table.rename(columns={"shots": shots, "score": f"Test {name}"})

        plots: dict[str, tuple[Any, pd.DataFrame]] = {}
        plots["curves"] = figures.draw_shot_curves, curves(self.curves, "Shots a prediction", lines)
        if len(self.learning):
            learning = curves(self.learning, "Shots of training", lines)
            plots["learning"] = figures.draw_shot_curves, learning
        if not self.classes:
            plots["fit"] = figures.draw_fit, self.trial
        if len(self.roc):
            plots["roc"] = figures.draw_roc, self.roc
        if self.selection is not None:
            screen = self.screen.drop(columns="shots")
            screen = screen.rename(columns={"score": f"Cross-validated {name}"})
            plots["screen"] = figures.draw_screen, screen
            plots["features"] = figures.draw_features, self.selection
        if self.assessment:
            plots["concentration"] = figures.draw_concentration, self.assessment.concentration
        return {key: inline(svg(draw, data)) for key, (draw, data) in plots.items()}


def describe_kernel(choice: Choice) -> str:
    if choice.embedding is None:
        return "a measured matrix"
    qubits = f"{choice.qubits} qubit{'s' * (choice.qubits > 1)}"
    return f"{choice.embedding} embedding on {qubits}, at scale {choice.scale:.3g}"


def _readable(scores: pd.DataFrame) -> pd.DataFrame:
    """Scores as text, under plain headings."""
    return _formatted(scores, _COLUMNS)


def _formatted(table: pd.DataFrame, columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
    text = {
        heading: [form.format(cell) if pd.notna(cell) else "" for cell in table[name]]
        for name, (heading, form) in columns.items()
        if name in table and table[name].notna().any()
    }
    return pd.DataFrame(text, table.index)
