"""Telling row identifiers from measurements.

An identifier can predict the label perfectly, as in a table sorted by class, and is still useless
on new rows. So the target plays no part here.
"""

import re

import numpy as np
from scipy.special import pdtr

_DISTINCT_SHARE = 0.9
_FEWEST_ROWS = 10
_CHANCE = 1e-4
# "id", "patient_id", "Row ID", "PassengerId", "ID number", and the index that pandas saves.
_ID_NAME = re.compile(r"(?i:(^|[\W_])(uu|gu|row)?id($|[\W_])|^unnamed: 0$|^index$)|[a-z]I[dD]$")


def nearly_all_distinct(distinct: int, rows: int) -> bool:
    return distinct > 2 and distinct >= _DISTINCT_SHARE * rows


def is_serial_number(values: np.ndarray, distinct: np.ndarray, name: object) -> bool:
    """Whether numbers were handed out to rows. `distinct` holds each value once, in order.

    They must be whole and nearly all distinct. Beyond that, one of these must hold: the name says
    so; they rise or fall from each row to the next; they are evenly spaced; or they lie so densely
    that measurements would have repeated more often.
    """
    if not nearly_all_distinct(len(distinct), len(values)):
        return False
    if not (is_whole(distinct[:8]) and is_whole(distinct)):
        return False
    if _ID_NAME.search(str(name)):
        return True
    if len(values) < _FEWEST_ROWS:
        return False
    if np.array_equal(values, distinct) or np.array_equal(values[::-1], distinct):
        return True
    gaps = np.diff(distinct.astype(np.int64))
    gaps //= np.gcd.reduce(gaps)
    if gaps.max() == 1:
        return True
    # The birthday problem, with as many possible values as the median gap suggests.
    possible = len(distinct) * np.median(gaps) / np.log(2)
    expected_repeats = len(values) + possible * np.expm1(-len(values) / possible)
    return bool(pdtr(len(values) - len(distinct), max(expected_repeats, 0)) < _CHANCE)


def is_whole(values: np.ndarray) -> bool:
    """Whether all are integers. Very large floats are whole by rounding, and do not count."""
    if values.dtype.kind != "f":
        return True
    exact_below = 2 / np.finfo(values.dtype).eps
    return bool(np.all((values == np.round(values)) & (np.abs(values) < exact_below)))
