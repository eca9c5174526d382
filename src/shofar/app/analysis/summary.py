"""An analysis in tables and sentences, for the terminal and the report alike."""

from typing import Any

import pandas as pd

from shofar.kernels.cost import Cost

_HEADINGS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
    "reliability": "reliability",
    "certified": "certified",
    "shots": "shots a prediction",
    "support_vectors": "support vectors",
}


def score_table(scores: dict[str, dict[str, float]]) -> pd.DataFrame:
    """A row for each classifier."""
    table = pd.DataFrame.from_dict(scores, orient="index").reindex(list(scores))
    return table[[name for name in _HEADINGS if name in table]].rename_axis("classifier")


def held_out_scores(tuning: dict[str, Any], results: dict[str, Any]) -> pd.DataFrame:
    scores = results["scores"]
    if results["device"]:
        scores = {f"{tuning['recommended']}, on the device": results["device"]["scores"], **scores}
    return score_table(scores)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Scores as text, under plain headings."""
    text = {}
    for name, column in table.items():
        form = "{:,.0f}" if name in ("shots", "support_vectors") else "{:.1%}"
        text[_HEADINGS[name]] = column.map(form.format).where(column.notna(), "")
    return pd.DataFrame(text)


def recommendation(tuning: dict[str, Any]) -> str:
    name, criterion = tuning["recommended"], tuning["criterion"]
    scores = tuning["scores"][name]
    sentence = (
        f"Recommended: the {name} classifier, with {scores[criterion]:.1%} cross-validated "
        f"{criterion.replace('_', ' ')} at about {scores['shots']:,.0f} shots a prediction."
    )
    if scores["shots"] == 0:
        sentence += " It always gives one class: nothing did clearly better on these features."
    return sentence


def plan_lines(run: dict[str, Any], tuning: dict[str, Any], plan: dict[str, Any]) -> list[str]:
    """What a run would spend, given the `plan` of its predictions."""
    most = Cost(**plan["most"])
    cost = most if plan["usual"] >= most.shots else f"about {plan['usual']:,} shots; at most {most}"
    where = f"on {run['device']}" if run["device"] else "simulated"
    return [
        _training_line(run, tuning),
        f"Prediction, {plan['rows']:,} test rows, {where}: {cost}",
        *_budget_lines(run),
    ]


def cost_lines(run: dict[str, Any], tuning: dict[str, Any], results: dict[str, Any]) -> list[str]:
    """What a run spent, and what its shots and certificates mean."""
    if not run["device"]:
        lines = plan_lines(run, tuning, results["prediction"])
        lines.append("All test shots were simulated; no device was used.")
        if run["settings"]["gram"]:
            lines.append("They take the measured entries as their means, noise and bias included.")
        return lines
    lines = [_training_line(run, tuning)]
    if tested := results["device"]:
        rows, cost = results["prediction"]["rows"], Cost(**tested["cost"])
        lines.append(f"Prediction, {rows:,} test rows, on {run['device']}: {cost}")
    calibrated = ". Estimates are calibrated by this line" if results["calibrated"] else ""
    return [
        *lines,
        *_budget_lines(run),
        f"Bias check on the training matrix. {results['bias']}{calibrated}.",
        "Tuning, and every score not marked as on the device, used simulated shots.",
        "On a device, certified means settled for the device's mean, not for the ideal kernel.",
    ]


def _training_line(run: dict[str, Any], tuning: dict[str, Any]) -> str:
    start, shots = f"Training, {tuning['training_rows']:,} rows", run["settings"]["train_shots"]
    if run["settings"]["gram"]:
        return f"{start}: your matrix, of {shots:,} shots an entry"
    if shots is None:
        return f"{start}: the exact simulated kernel, no shots"
    where = f"on {run['device']}" if run["device"] else "simulated"
    return f"{start}, {where}: {Cost(**tuning['training'])}"


def _budget_lines(run: dict[str, Any]) -> list[str]:
    budget = run["settings"]["budget"]
    return [] if budget is None else [f"Budget: {budget:,} shots"]
