"""Which probes to measure: a pilot along the Pauli axes, then the probes that it points to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from shofar.devices.executor import Limits
from shofar.frugal.probe_reading import Reader
from shofar.frugal.probe_rules import feature_pairs
from shofar.frugal.probe_weights import Fit, Goal, Moments, best_fit, refit
from shofar.kernels.cost import BudgetError, Cost, Prices, request_cost
from shofar.kernels.probes import BasisProbe, LocalProbe, OverlapProbe, Probe
from shofar.simulator.statevector import pauli_words

# A pair's weight is expected to be this much smaller than a single qubit's.
_PAIR_PRIOR = 0.35
# Probes and penalties are chosen on about this many rows. The final weights use all.
_SEARCH_ROWS = 1000
_FEWEST_PROBES, _MOST_PROBES = 4, 11
# The default budget on a device.
_ROW_SHOTS, _MOST_SHOTS = 1000, 10**6
# The control circuit's most shots, and most repeats where a job's circuits all get the same.
_ECHO_SHOTS, _ECHO_REPEATS = 1000, 8
# On few qubits, functions of all of them at once are within reach, and landmarks supply those.
_FEW_QUBITS, _LANDMARKS_ON_FEW, _LANDMARKS = 4, 8, 4
# A row's budget pays for one more probe with each of this many shots.
_SHOTS_FOR_A_PROBE = 250
# The shares of a row's budget.
_PILOT_SHARE, _AIMED_SHARE, _LANDMARK_SHARE = 3, 6, 1


class Plan(NamedTuple):
    """How many probes training measures, and the shots that each row gives to each.

    Attributes
    ----------
    register : the number of qubits that the pilot, and then an aimed probe, measures jointly.
    aimed, landmarks : the numbers of aimed and of overlap probes in the second stage.
    shots : for the pilot's probes, and for the second stage's. None if training is exact.
    echo_shots : for each of the two control circuits by which a later prediction can tell drift.
    pool : whether nearby rows pool their shots.
    """

    register: int
    aimed: int
    landmarks: int
    shots: tuple[np.ndarray, np.ndarray] | None = None
    echo_shots: int = 0
    pool: bool = False

    def cost(self, rows: int, limits: Limits) -> Cost:
        """What both stages take on so many distinct rows, if no counts are paid for yet."""
        if self.shots is None:
            return Cost()
        pilot, second = (np.repeat(stage, rows) for stage in self.shots)
        echoes = np.full(2, self.echo_shots)
        return request_cost(pilot, limits) + request_cost(np.r_[second, echoes], limits)


def default_budget(rows: int, limits: Limits, device_budget: int | None) -> int:
    """The shots to train on if none are named. Half a device's budget is left for predictions."""
    most = _MOST_SHOTS if device_budget is None else min(_MOST_SHOTS, device_budget // 2)
    return max(min(_ROW_SHOTS * rows, most), _least_budget(rows, limits))


def _least_budget(rows: int, limits: Limits) -> int:
    # Two shots are the fewest that show a variance.
    return rows * _FEWEST_PROBES * math.ceil(max(2, limits.min_shots) / limits.step) * limits.step


def plan_training(
    rows: int,
    qubits: int,
    classes: int,
    budget: int | None,
    limits: Limits,
    prices: Prices,
) -> Plan:
    """The plan for a `budget` of shots in all, or the exact one for None."""
    aimed = 2 if classes > 2 else 1
    landmarks = _LANDMARKS_ON_FEW if qubits <= _FEW_QUBITS else _LANDMARKS
    if budget is None:
        return Plan(2, aimed, 0) if qubits == 2 else Plan(1, aimed, landmarks * (qubits > 1))
    least = _least_budget(1, limits) // _FEWEST_PROBES
    if budget < (needed := _least_budget(rows, limits)):
        raise BudgetError(
            f"train_budget={budget:,} is too small: {rows:,} rows need at least {needed:,} shots, "
            f"which is {least:,} on each of {_FEWEST_PROBES} circuits a row. Raise it, or train on "
            "fewer rows"
        )
    echo = min(_ECHO_SHOTS, budget // 200, (budget - needed) // 2)
    each = (budget - 2 * echo) // rows
    # Beyond the fewest, circuits may cost no more than all their shots do.
    affordable = min(each // max(prices.overheads(limits)[0], least), _MOST_PROBES)
    count = int(max(min(_FEWEST_PROBES + each // _SHOTS_FOR_A_PROBE, affordable), _FEWEST_PROBES))
    register = 2 if qubits == 2 and affordable >= 9 + aimed and count > _FEWEST_PROBES else 1
    aimed = min(aimed, count - 3)
    landmarks = min(landmarks, count - 3 - aimed) * (qubits > register)
    shares = [_PILOT_SHARE] * 3**register + [_AIMED_SHARE / aimed] * aimed
    shares += [_LANDMARK_SHARE] * landmarks
    ideal = least + (each - least * len(shares)) * np.array(shares) / sum(shares)
    pilot, second = np.split(ideal, [3**register])
    if limits.equal_shots:
        second[:] = second.mean()
    pilot, second = _runnable(pilot, limits), _runnable(second, limits)
    echo = min(echo, limits.circuit_shots)
    if limits.equal_shots:
        echo = min(echo // int(second[0]), _ECHO_REPEATS) * int(second[0])
    # Pooling also blurs faint differences, which a row's own shots show once there are enough.
    pool = each < _SHOTS_FOR_A_PROBE
    return Plan(register, aimed, landmarks, (pilot, second), echo * (echo >= least), pool)


def _runnable(wished: np.ndarray, limits: Limits) -> np.ndarray:
    """One job's shots, rounded down to what the device runs with no padding."""
    step = limits.step if limits.equal_shots else limits.unit(wished)
    shots = (wished + 1e-9).astype(np.int64) // step * step
    while shots.min() > step and request_cost(shots, limits).shots > shots.sum():
        shots -= step
    return shots


class Trained(NamedTuple):
    """The `probes` that the `fit` uses, and their `moments` at the training rows."""

    probes: list[Probe]
    fit: Fit
    moments: list[Moments]


def train_probes(X: np.ndarray, goal: Goal, plan: Plan, read: Reader) -> Trained:
    """Measure as `plan` says, and keep the probes and weights that best serve `goal`."""
    rows, sample = goal.sample(_SEARCH_ROWS)
    # The simulator reads the other rows later, for the probes that are kept.
    seen, own = (X[rows], slice(None)) if plan.shots is None else (X, rows)
    probes, moments = read_candidates(seen, sample, plan, read, own)
    prior = feature_prior(read.qubits)
    fit = best_fit([probe._replace(means=probe.means[own]) for probe in moments], sample, prior)
    used = np.flatnonzero(fit.shares)
    probes, moments = [probes[j] for j in used], [moments[j] for j in used]
    if len(seen) < len(X):
        moments = read(X, probes)
    return Trained(probes, refit(moments, goal, prior, fit), moments)


def read_candidates(
    X: np.ndarray, goal: Goal, plan: Plan, read: Reader, rows: np.ndarray | slice = slice(None)
) -> tuple[list[Probe], list[Moments]]:
    """The pilot's, aimed and overlap probes, and their moments at X. `goal` is that of `rows`."""
    pilot_shots, second_shots = plan.shots or (None, None)
    read.require(X, plan.cost(len(np.unique(X, axis=0)), Limits()).shots)
    pilot = pilot_probes(read.qubits, plan.register)
    moments = read(X, pilot, pilot_shots, plan.pool)
    # What is measured must not depend on settings that a user may change and then fit again.
    goal = Goal(goal.targets, goal.weights, goal.classes)
    paulis = pauli_moments([probe.means[rows] for probe in moments], read.qubits, plan.register)
    doubt = float(np.mean([probe.doubt for probe in moments]))
    sketch = best_fit([paulis._replace(doubt=doubt)], goal)
    second = aimed_probes(sketch.weights[:, 0], plan.register, plan.aimed)
    second += overlap_probes(X[rows], goal, sketch, plan.landmarks)
    return pilot + second, moments + read(X, second, second_shots, plan.pool, plan.echo_shots)


def feature_prior(qubits: int) -> np.ndarray:
    """The size to expect of each outcome feature's weight, beside the others'."""
    return np.r_[np.ones(qubits), np.full(len(feature_pairs(qubits)), _PAIR_PRIOR), 1]


def pilot_probes(qubits: int, register: int) -> list[Probe]:
    """X, Y and Z on every qubit, or their nine combinations on a register of two."""
    settings = product(np.eye(3), repeat=register)
    return [LocalProbe(np.tile(axes, (qubits // register, 1))) for axes in settings]


def pauli_moments(means: Sequence[np.ndarray], qubits: int, register: int) -> Moments:
    """The moments of each register's Pauli words, from the `means` of the `pilot_probes`.

    A sum of those words, measured in its own eigenbasis, has the variance that this covariance
    gives. Correlations between registers are left out.
    """
    stacked = np.stack(means, axis=2)
    if register == 1:
        words = stacked[:, :qubits]
    else:
        first, second, both = stacked[:, :3].reshape(-1, 3, 3, 3).swapaxes(0, 1)
        table = np.ones((len(stacked), 4, 4))
        table[:, 1:, 0], table[:, 0, 1:] = first.mean(axis=2), second.mean(axis=1)
        table[:, 1:, 1:] = both
        words = table.reshape(-1, 1, 16)[:, :, 1:]
    paulis, size = pauli_words(register)[1:], 2**register
    states = (np.eye(size) + np.tensordot(words.mean(axis=0), paulis, 1)) / size
    squares = np.einsum("rij,ajk,bki->rab", states, paulis, paulis).real
    blocks = squares - np.einsum("mra,mrb->rab", words, words) / len(words)
    return Moments(words.reshape(len(words), -1), block_diag(*blocks))


def aimed_probes(weights: np.ndarray, register: int, count: int) -> list[Probe]:
    """Probes that measure the tasks' sums of Pauli words, whose `weights` are (tasks, words).

    Several tasks share the `count` sums that, on each register, come closest to all of theirs.
    """
    paulis = pauli_words(register)[1:]
    units = weights / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-12)
    # The rounding gives a register with no say the same direction on every machine.
    units = units.round(9).reshape(len(weights), -1, len(paulis)).swapaxes(0, 1)
    sums = np.linalg.svd(units)[2][:, :count].swapaxes(0, 1)
    sums *= np.where(np.einsum("cra,ra->cr", sums, units[:, 0]) < 0, -1, 1)[:, :, None]
    if register == 1:
        return [LocalProbe(axes.round(6) + 0.0) for axes in sums]
    bases = np.linalg.eigh(np.tensordot(sums[:, 0].round(6), paulis, 1))[1]
    return [BasisProbe(basis.conj().T) for basis in bases]


def overlap_probes(X: np.ndarray, goal: Goal, sketch: Fit, count: int) -> list[Probe]:
    """Landmarks at the classes' centres, and then at rows that `sketch` misses, spread apart."""
    misses = np.zeros(len(X))
    for task, g in zip(goal.tasks, sketch.held_out, strict=True):
        misses[task.rows] += expit(-task.targets * g) if goal.classes else np.abs(task.targets - g)
    groups = goal.targets if goal.classes else goal.targets > 0
    members = [groups == group for group in np.unique(groups)]
    landmarks = [np.average(X[m], 0, goal.weights[m]) for m in members if len(members) <= count]
    nearest = np.full(len(X), math.inf)
    for place in range(count):
        if place == len(landmarks):
            room = np.minimum(nearest, np.median(nearest[nearest > 0])) if place else 1
            landmarks.append(X[(misses * room).round(9).argmax()])
        nearest = np.minimum(nearest, np.sum((X - landmarks[place]) ** 2, axis=1))
        if not nearest.any():
            nearest[:] = 1
    return [OverlapProbe(landmark) for landmark in landmarks]
