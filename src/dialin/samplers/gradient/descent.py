"""One step of quasi-Newton descent in a trust region.

Each trial's hints say which trial it stepped from (`origin`) and how far it might have gone
(`radius`). `descent` is the number at which the current descent began. The rest is replayed.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from dialin.acquisition.optimizer import Acquisition
from dialin.arrays import Floats
from dialin.samplers.base import Request
from dialin.samplers.gradient import slopes
from dialin.samplers.gradient.quasi_newton import bounded_step, conjugated, steepest_step
from dialin.space.picker import Pick

_WINDOW = 32  # recent results that a step learns from, which bounds its cost
_FIRST_RADIUS = 0.1  # of the trust region, per root of the dimension
_GROWTH, _SHRINKAGE = 2.0, 0.4  # of the trust region, after an accepted and a rejected step
_MIN_STEP = 1e-6  # below this, a descent has converged
_MIN_STEP_TO_BOUNDARY = 3e-3  # closing in on a failing region costs a failure for each digit
_MIN_GAIN = 1e-12  # of what the steepest recent gradient offers over the first radius
_N_SUSPECT, _N_SURE = 2, 6  # failures that suggest, and that confirm, a boundary
_MIN_TANGENT_SLOPE = 0.05  # the slope along a boundary, as a share of that into it
_N_PROBES_KEPT = 8  # the latest steps into the region predicted to fail
_N_PROJECTION_ROUNDS, _N_PROJECTION_SAMPLES = 8, 32
_PROJECTION_NOISE_RANGE = 30  # the largest noise of those samples over the smallest
_SIDEWAYS_SHARE = 0.3  # of a parallel step's length
_LENGTH_RANGE = 3  # a parallel step is up to this many times longer or shorter
_MIN_BACKTRACK = 0.3  # of the step, if the perturbed one would go uphill


class Descent:
    """A projected L-BFGS step from trial `base`, with trust-region control of the step size.

    It works in the space's free columns. `feasibility` is negative where trials may fail.
    """

    def __init__(self, request: Request, base: int, feasibility: Acquisition) -> None:
        self.request, self.base, self.feasibility = request, base, feasibility
        space, history = request.space, request.history
        self.first_radius = _FIRST_RADIUS * math.sqrt(space.is_free.sum())
        self.running = {*history.pending, *range(len(history.trials), request.number)}
        recent = sorted({base, *history.ended[-_WINDOW:], *self.running})
        first = request.memory.get("descent", 0)
        self.origins = {n: self._hints(n).get("origin") for n in recent if n >= first}
        self.is_bad = slopes.is_bad(history)
        self.ended = np.array(sorted(self.origins.keys() - self.running - history.outside))
        self.children = {n for n, origin in self.origins.items() if origin == base}

        steps = [(o, n) for n, o in self.origins.items() if o is not None]
        numbers = sorted({base}.union(*steps))
        numbers = [n for n in numbers if slopes.has_slopes(space, history, n)]
        row = {number: index for index, number in enumerate(numbers)}
        x = history.points[numbers][:, space.is_free]
        gradients = slopes.loss_gradients(space, history, numbers)
        gradients /= np.abs(gradients).max() or 1  # so that no scale of loss overflows
        ends = np.array([(row[o], row[n]) for o, n in steps if o in row and n in row], dtype=int)
        before, after = ends.reshape(-1, 2).T
        moves, changes = x[after] - x[before], gradients[after] - gradients[before]
        self.moves, self.changes = conjugated(moves, changes, before)
        self.x, self.gradient = x[row[base]], gradients[row[base]]

    @property
    def has_running_step(self) -> bool:
        return any(self.origins.get(number) is not None for number in self.running)

    def take_step(self) -> Pick | None:
        """`None` once the descent has converged, or if its step would crowd a running one."""
        rejected = self.children - self.running
        column, beyond = self._failure_boundary()
        if beyond:
            tangent = self.gradient * (np.arange(len(self.x)) != column)
            has_slope = np.linalg.norm(tangent) > _MIN_TANGENT_SLOPE * abs(self.gradient[column])
            if has_slope and (pick := self._take(tangent, self._radius(rejected - beyond))):
                return pick
        radius = self._radius(rejected)
        is_bad = self.is_bad[self.ended]
        is_at_boundary = is_bad.sum() >= _N_SURE and (beyond or is_bad.mean() > 0.5)
        if is_at_boundary and radius < _MIN_STEP_TO_BOUNDARY:
            return None
        return self._take(self.gradient, radius)

    def _hints(self, number: int) -> dict[str, Any]:
        history, proposals = self.request.history, self.request.proposals
        in_batch = number - len(history.trials)
        return proposals[in_batch].hints if in_batch >= 0 else history.hints.get(number, {})

    def _distance(self, number: int) -> float:
        point = self.request.history.points[number, self.request.space.is_free]
        return float(np.linalg.norm(np.nan_to_num(point - self.x)))

    def _radius(self, rejected: set[int]) -> float:
        """Shorter than every rejected step, or else longer than the last accepted one."""
        if rejected:
            return _SHRINKAGE * min(map(self._distance, rejected))
        hints = self._hints(self.base)
        if hints.get("origin") is None:
            return self.first_radius
        return max(float(hints["radius"]), _GROWTH * self._distance(hints["origin"]))

    def _failure_boundary(self) -> tuple[int, set[int]]:
        """The column in which most failures lie downhill of every success, and those failures.

        Trials mostly fail because one parameter went too far. If the suspect is the wrong one,
        steps without it fail too, and shift the blame. Others that fail speak for chance instead.
        """
        history, is_free = self.request.history, self.request.space.is_free
        ended, is_bad = self.ended, self.is_bad[self.ended]
        downhill = history.points[ended][:, is_free] * -np.sign(self.gradient)
        is_beyond = is_bad[:, None] & (downhill > downhill[~is_bad].max(axis=0))
        column = int(is_beyond.sum(axis=0).argmax())
        beyond = set(ended[is_beyond[:, column]].tolist())
        n_unexplained = is_bad.sum() - len(beyond)
        return column, beyond if len(beyond) >= _N_SUSPECT * (1 + n_unexplained) else set()

    def _take(self, gradient: Floats, radius: float) -> Pick | None:
        if radius < _MIN_STEP:
            return None
        step = bounded_step(self.x, gradient, self.moves, self.changes, radius)
        if self.children & self.running:
            step = self._perturbed(step)
        if next(self._feasible(step[None]), None) is None and not self._should_probe(step):
            length = min(radius, _GROWTH * float(np.linalg.norm(step)))
            step = self._projected(steepest_step(self.x, gradient, length))
        gain = -step @ self.gradient
        if np.linalg.norm(step) < _MIN_STEP or gain < _MIN_GAIN * self.first_radius:
            return None
        pick = self.request.picker.take(self._points(step[None]))
        if pick:
            self.request.remember(origin=self.base, radius=radius)
        return pick

    def _should_probe(self, step: Floats) -> bool:
        """Whether to overrule the feasibility model, which may be wrong. Failures make it rarer."""
        request = self.request
        probes = request.memory.get("dared", [])
        n_failed = int(np.isin(probes, np.flatnonzero(self.is_bad)).sum())
        if request.rng.random() * (2 + n_failed**2) > 1:
            return False
        if next(request.picker.allowed(self._points(step[None])), None) is None:
            return False
        request.remember(dared=[*probes[1 - _N_PROBES_KEPT :], request.number])
        return True

    def _perturbed(self, step: Floats) -> Floats:
        """For a trial beside a running one: another length, and sideways to learn curvature."""
        rng = self.request.rng
        sideways = rng.normal(
            0, _SIDEWAYS_SHARE * np.linalg.norm(step) / math.sqrt(len(step)), len(step)
        )
        # Level with the base, so that the step stays downhill; and never off a bound.
        sideways[step == 0] = 0
        slope = np.where(step == 0, 0, self.gradient)
        sideways -= slope * (sideways @ slope) / (slope @ slope or 1)
        scale = _LENGTH_RANGE ** rng.uniform(-1, 1)
        perturbed = (self.x + scale * (step + sideways)).clip(0, 1) - self.x
        return perturbed if perturbed @ self.gradient < 0 else step * rng.uniform(_MIN_BACKTRACK, 1)

    def _projected(self, wanted: Floats) -> Floats:
        """The feasible step nearest to `wanted`, which runs along whatever is in the way.

        A constraint only says yes or no, so this projection is a random search.
        """
        rng = self.request.rng
        best, spread = np.zeros(len(wanted)), np.linalg.norm(wanted) / math.sqrt(len(wanted))
        for _ in range(_N_PROJECTION_ROUNDS):
            size = (_N_PROJECTION_SAMPLES, 1)
            ahead = best + (wanted - best) * rng.random(size) ** 4  # mostly short advances
            noise = rng.normal(size=ahead.shape) * spread
            noise *= _PROJECTION_NOISE_RANGE ** -rng.random(size)
            steps = (self.x + ahead + noise).clip(0, 1) - self.x
            misses = np.linalg.norm(steps - wanted, axis=1)
            order = misses.argsort()[: np.sum(misses < np.linalg.norm(best - wanted))]
            best = next(self._feasible(steps[order]), best)
        return best

    def _feasible(self, steps: Floats) -> Iterator[Floats]:
        """Those that lead to a feasible, untried point that is unlikely to fail."""
        points = self._points(np.vstack([np.zeros(len(self.x)), steps]))
        feasibility = self.feasibility(points)
        is_safe = feasibility[1:] >= feasibility[0]
        return (steps[is_safe][p.row] for p in self.request.picker.allowed(points[1:][is_safe]))

    def _points(self, steps: Floats) -> Floats:
        space = self.request.space
        points = np.full((len(steps), space.n_columns), 0.5)
        points[:, space.is_free] = (self.x + steps).clip(0, 1)
        return points
