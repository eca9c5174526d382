"""Telling identifiers from measurements.

An identifier can predict the label perfectly, as a row number does in a table sorted by class or a
patient's code does over that patient's visits, and is still useless on new rows.
"""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import pdtr

from shofar.selection.information import Chance, entropy, joint_counts, table_information
from shofar.selection.levels import Values, target_levels

_FEWEST_ROWS = 10
_CHANCE = 1e-4
# "id", "patient_id", "Row ID", "PassengerId", "ID number", and the index that pandas saves.
_ID_NAME = re.compile(r"(?i:(^|[\W_])(uu|gu|row)?id($|[\W_])|^unnamed: 0$|^index$)|[a-z]I[dD]$")
_SUBJECT_NAME = re.compile(
    r"(?i)(patient|subject|subj|participant|respondent|speaker|person|individual|donor|animal|user"
    r"|customer)[\W_]?(id|no|nr|nbr|num|number|code|name|#)?\.?|id"
)
_FEWEST_NAMED_SUBJECTS = 8
_FEWEST_SUBJECTS = 20
_ROWS_PER_SUBJECT = 50
# The share of the label's entropy, beyond chance, that knowing the subject takes away.
_PURITY = 0.8


def find_identifiers(table: pd.DataFrame, y: Any = None) -> dict[Hashable, str]:
    """The columns that name single rows ("id") or groups of rows ("subject"), in their order.

    `table` has the shape (rows, columns). With `y`, of shape (rows,), subjects are also found whose
    column has no telling name.

    >>> visits = pd.DataFrame({"row": range(80), "who": [f"P{n // 4}" for n in range(80)]})
    >>> find_identifiers(visits, y=[n // 4 % 2 for n in range(80)])
    {'row': 'id', 'who': 'subject'}
    """
    labels = None if y is None else target_levels(np.asarray(y), bins=5)
    kinds = {name: identifier(Values.of(column), name, labels) for name, column in table.items()}
    return {name: kind for name, kind in kinds.items() if kind}


def identifier(values: Values, name: object, labels: np.ndarray | None) -> str | None:
    """For one column, "id", "subject" or None. `labels` are the target's codes."""
    if values.kind == "rank" or not values.whole:
        return None
    if values.nearly_all_distinct:
        return "id" if values.kind == "category" or _is_serial(values, str(name)) else None
    return "subject" if _is_subject(values, str(name), labels) else None


def _is_serial(values: Values, name: str) -> bool:
    """Whether whole numbers, nearly all distinct, were handed out to rows.

    One of these must hold: the name says so; they rise or fall from each row to the next; they are
    evenly spaced; or they lie so densely that measurements would have repeated more often.
    """
    present, distinct = values.present, values.distinct
    if _ID_NAME.search(name) or _SUBJECT_NAME.fullmatch(name):
        return True
    if len(present) < _FEWEST_ROWS:
        return False
    if np.array_equal(present, distinct) or np.array_equal(present[::-1], distinct):
        return True
    gaps = np.diff(distinct.astype(np.int64))
    gaps //= np.gcd.reduce(gaps)
    if gaps.max() == 1:
        return True
    # The birthday problem, with as many possible values as the median gap suggests.
    possible = len(distinct) * np.median(gaps) / np.log(2)
    expected_repeats = len(present) + possible * np.expm1(-len(present) / possible)
    return bool(pdtr(len(present) - len(distinct), max(expected_repeats, 0)) < _CHANCE)


def _is_subject(values: Values, name: str, labels: np.ndarray | None) -> bool:
    """Whether repeating values name subjects: by their name, or by all but fixing the label."""
    count = len(values.distinct)
    if _SUBJECT_NAME.fullmatch(name):
        return count >= _FEWEST_NAMED_SUBJECTS
    if count < _FEWEST_SUBJECTS or len(values.present) > _ROWS_PER_SUBJECT * count:
        return False
    if _ID_NAME.search(name):
        return True
    # With about one level to a class, the column is the label under other names.
    if labels is None or count < 3 * (int(labels.max()) + 1):
        return False
    labels = labels[~values.missing]
    table = joint_counts(values.distinct.searchsorted(values.present), labels)
    information, chance = table_information(table), Chance.of(table)
    pure = information - chance.mean >= _PURITY * (entropy(labels) - chance.mean)
    if not pure or chance.p_value(information) > _CHANCE:
        return False
    if values.kind == "category":
        return True
    # A measurement can fix the label too. But then neighbouring values mostly agree on it, and
    # its values do not occur equally often.
    usual = table.argmax(axis=1)
    by_chance = 1 - ((np.bincount(usual) / count) ** 2).sum()
    return bool((usual[1:] != usual[:-1]).mean() > by_chance / 2 or not np.ptp(table.sum(axis=1)))
