"""The non-smooth terms of a program, each a primal-dual pair kept inside its cone.

A term sees the unknowns through a vector v, and pushes on them with its multiplier. Each
iteration of the interior-point method asks it, in this order, to

- `linearize`: give the curvature H, by which a move dv lowers its push by H dv;
- `aim`: give the push at which each complementary product meets a target, if v stays put.
  A target of None keeps the products. A positive one also corrects the second-order error of
  the step that was just aimed at zero;
- `follow`: work out its own step from dv, and give 1 over the longest share of it that fits;
- `advance` by a share of that step.
"""

import math

import numpy as np

_SIDES = np.array([[1.0], [-1.0]])


class Term:
    """`state` holds the primal point and its multiplier, which make `degree` products."""

    def __init__(self, state: np.ndarray, degree: int) -> None:
        self.state, self.degree = state, degree
        self.point, self.multiplier = state
        self.step = np.zeros_like(state)

    def complementarity(self, length: float = 0.0) -> float:
        """This term's part of the duality gap, after that share of the step."""
        state = self.state + length * self.step if length else self.state
        return np.vdot(state[0], state[1])

    def is_interior(self) -> bool:
        return bool(self.state.min() > 0)

    def advance(self, length: float) -> None:
        self.state += length * self.step


class Kinks(Term):
    """Σ costᵢ max(0, -vᵢ). The point's two rows are the positive and negative parts of v.

    Their multipliers sum to the cost. A part moves by its `wish`, less `give` times the change
    in its multiplier, and `strain` is the move of v that would grant both wishes.
    """

    def __init__(self, values: np.ndarray, costs: np.ndarray, clearance: float) -> None:
        parts = np.maximum(_SIDES * values, 0) + clearance
        super().__init__(np.array([parts, [costs / 2, costs / 2]]), parts.size)

    def linearize(self, least_give: float = 0.0) -> np.ndarray:
        self.give = self.point / self.multiplier
        self.stiffness = 1 / np.maximum(self.give[0] + self.give[1], least_give)
        return self.stiffness

    def aim(self, target: float | None) -> np.ndarray:
        self.wish = np.zeros_like(self.point) if target is None else -self.point
        if target:
            self.wish += (target - self.step[0] * self.step[1]) / self.multiplier
        self.strain = self.wish[0] - self.wish[1]
        return self.multiplier[0] + self.stiffness * self.strain

    def follow(self, move: np.ndarray) -> float:
        return self.follow_multiplier(_SIDES * (self.stiffness * (self.strain - move)))

    def follow_multiplier(self, change: np.ndarray) -> float:
        self.step[0] = self.wish - self.give * change
        self.step[1] = change
        return -(self.step / self.state).min()


class L1Cone(Term):
    """‖β‖₁ ≤ t for v = (t, β): a kink at each βⱼ = 0, all at the price of t.

    When that price rises, each kink's two multipliers take their `shares` of the rise.
    """

    def __init__(self, size: int, bound: float, price: float) -> None:
        self.kinks = Kinks(np.zeros(size), np.full(size, 2 * price), bound / size / 2)
        super().__init__(self.kinks.state, self.kinks.degree)
        self.step = self.kinks.step

    def linearize(self) -> tuple[np.ndarray, np.ndarray]:
        """(d, h) such that H = diag(d) + hhᵀ."""
        stiffness, give = self.kinks.linearize(), self.kinks.give
        self.shares = 2 * stiffness * give[::-1]
        self.slopes = self.shares[1] - 1
        self.firmness = 1 / (2 * (give[0] @ self.shares[0]))
        return _join(0, stiffness), math.sqrt(self.firmness) * _join(1, -self.slopes)

    def aim(self, target: float | None) -> np.ndarray:
        kinks = self.kinks
        push = kinks.aim(target)
        price = (self.multiplier[0, 0] + self.multiplier[1, 0]) / 2
        self.strain = np.vdot(self.shares, kinks.wish)
        rise = self.firmness * self.strain
        return _join(price + rise, push - price - rise * self.slopes)

    def follow(self, move: np.ndarray) -> float:
        kinks = self.kinks
        rise = self.firmness * (self.strain - move[0] + self.slopes @ move[1:])
        tilt = kinks.stiffness * (kinks.strain - move[1:])
        return kinks.follow_multiplier(_SIDES * tilt + rise * self.shares)


class L2Cone(Term):
    """‖β‖₂ ≤ t for v = (t, β), under Nesterov-Todd scaling W."""

    def __init__(self, size: int, bound: float, price: float) -> None:
        super().__init__(np.zeros((2, size + 1)), degree=1)
        self.state[:, 0] = bound, price
        self.mirror = _join(1, -np.ones(size))

    def is_interior(self) -> bool:
        """Whether both points are still inside the cone, as far as round-off can tell."""
        return bool((np.vecdot(self.state, self.state * self.mirror) > 0).all())

    def linearize(self) -> tuple[np.ndarray, np.ndarray]:
        """(d, h) such that H = W⁻² = diag(d) + hhᵀ."""
        self.mirrored = self.state * self.mirror
        self.depths = np.vecdot(self.state, self.mirrored)
        primal, dual = np.sqrt(self.depths).tolist()
        axis = self.mirrored[0] / primal + self.multiplier / dual
        self.axis = axis / math.sqrt(2 + 2 * self.complementarity() / (primal * dual))
        self.scale = math.sqrt(dual / primal)
        self.scaled, self.scaled_depth = self._rescale(self.point), primal * dual
        self.diagonal = -(self.scale**2) * self.mirror
        self.spike = math.sqrt(2) * self.scale * self.axis
        return self.diagonal, self.spike

    def _rescale(self, vector: np.ndarray) -> np.ndarray:
        """W⁻¹ vector."""
        head = self.axis @ vector
        result = vector + (head + vector[0]) / (1 + self.axis[0]) * self.axis
        result[0] = head
        return self.scale * result

    def aim(self, target: float | None) -> np.ndarray:
        if not target:
            self.push = self.multiplier if target is None else np.zeros_like(self.point)
            return self.push
        # The last step aimed at zero, so its two scaled halves sum to -scaled.
        primal = self._rescale(self.step[0])
        dual = -self.scaled - primal
        wish = -primal[0] * dual - dual[0] * primal
        wish[0] = target - primal @ dual
        head = (self.scaled * self.mirror) @ wish / self.scaled_depth
        quotient = (wish - head * self.scaled) / self.scaled[0]
        quotient[0] = head
        self.push = self._rescale(quotient)
        return self.push

    def follow(self, move: np.ndarray) -> float:
        response = self.diagonal * move + (self.spike @ move) * self.spike
        self.step[0] = move
        self.step[1] = self.push - self.multiplier - response
        # The step leaves the cone at a root of 1 + 2·linear·s + quadratic·s².
        linear = np.vecdot(self.step, self.mirrored) / self.depths
        quadratic = self.step**2 @ self.mirror / self.depths
        return (np.sqrt(np.abs(linear**2 - quadratic)) - linear).max()


def _join(head: float, tail: np.ndarray) -> np.ndarray:
    return np.concatenate(([head], tail))
