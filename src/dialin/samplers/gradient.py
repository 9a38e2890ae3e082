"""Quasi-Newton descent in a trust region, one trial per step, with restarts.

Each trial's hints say which trial it stepped from (`origin`) and how far it might have gone
(`radius`). `descent` is the number at which the current descent began. The rest is replayed.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError
from dialin.models import slopes
from dialin.models.observations import Observations
from dialin.models.quasi_newton import bounded_step, steepest_step
from dialin.models.search import Score
from dialin.models.threads import single_threaded
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.fence import fenced
from dialin.samplers.sobol import next_sobol
from dialin.space.dimensions import Interval
from dialin.space.distributions import Quantiles
from dialin.space.picker import Pick
from dialin.space.space import Space

_WINDOW = 32  # recent trials that a step learns from, which bounds its cost
_FIRST_RADIUS = 0.1  # per root of the dimension
_GROWTH, _SHRINKAGE = 2.0, 0.4
_LEAST_STEP = 1e-6
_LEAST_GAIN = 1e-12  # of what the steepest recent gradient offers over the first radius
_N_STARTS = 256
_N_SLIDES, _N_PROBES = 8, 32
_OTHERS = 'or use sampler="gp" or "cmaes", which need no gradient'


class Gradient(StepwiseSampler):
    """Follows the slopes that the objective returns in `dialin.WithGradient(value, slopes)`.

    It descends from the centre of the space, or from the best enqueued point, and starts again
    elsewhere whenever it has converged. Every parameter must be continuous or constant.
    """

    def check(self, space: Space) -> None:
        if len(space.alternatives) > 1 or space.is_conditional:
            raise SpaceError(
                "The gradient sampler cannot search alternative spaces or conditional parameters:"
                f" no slope leads from one branch to another. Run a study for each, {_OTHERS}."
            )
        for parameter in slopes.searched(space):
            if not isinstance(parameter.dimension, Interval | Quantiles):
                raise SpaceError(
                    f"Parameter {parameter.name!r}: the gradient sampler needs one continuous"
                    f" number to follow a slope, and {parameter.dimension.text} is not that. Make"
                    f" it a dialin.Float without a step or a constant, {_OTHERS}."
                )

    def choose(self, request: Request) -> Pick | None:
        space, history = request.space, request.history
        if not space.is_free.any():
            return request.picker.take_any()
        if history.ended and "origin" in history.hints.get(history.ended[-1], {}):
            slopes.check_gradient(space, history, history.ended[-1])
        with single_threaded():
            safety, base = _safety(request), _best_of_descent(request)
            if base is not None:
                if pick := _Descent(request, base, safety).take_step():
                    return pick
                request.remember(descent=request.number)
            request.remember(origin=None)
            if not history.n_failed:
                return next_sobol(request, centre_first=True)
            starts = space.sample(_N_STARTS, request.rng)
            safest_first = starts[np.argsort(-safety(starts), kind="stable")]
            return request.picker.take(safest_first) or request.picker.take_any()


def _safety(request: Request) -> Score:
    """Zero where trials are likely to succeed, and negative elsewhere."""
    history = request.history
    losses, inside = history.losses[:, 0], history.inside
    # `Observations.of` would take the leap to an exact minimum for a change of scale.
    scored = np.flatnonzero(inside & (losses < slopes.STAND_IN))
    bad = np.flatnonzero(inside & (history.failed | (losses >= slopes.STAND_IN)))
    seen = Observations(history.points, losses, inside, scored, bad if len(scored) else bad[:0])
    return fenced(lambda points: np.zeros(len(points)), request, seen)


def _best_of_descent(request: Request) -> int | None:
    space, history, first = request.space, request.history, request.memory.get("descent", 0)
    ranked = first + np.argsort(history.losses[first:, 0], kind="stable")
    return next((n for n in ranked.tolist() if slopes.has_slopes(space, history, n)), None)


class _Descent:
    """The way on from trial `base`, in the space's free columns."""

    def __init__(self, request: Request, base: int, safety: Score) -> None:
        self.request, self.base, self.safety = request, base, safety
        space, history = request.space, request.history
        self.first_radius = _FIRST_RADIUS * math.sqrt(space.is_free.sum())
        start = max(request.memory.get("descent", 0), len(history.trials) - _WINDOW)
        recent = range(start, len(history.trials) + len(request.proposals))
        self.origins = {n: self._hints(n).get("origin") for n in recent}

        steps = [(o, n) for n, o in self.origins.items() if o is not None]
        numbers = sorted({base}.union(*steps))
        numbers = [n for n in numbers if slopes.has_slopes(space, history, n)]
        row = {number: index for index, number in enumerate(numbers)}
        x = history.points[numbers][:, space.is_free]
        gradients = slopes.loss_gradients(space, history, numbers)
        gradients /= np.abs(gradients).max() or 1  # so that no scale of loss overflows
        ends = np.array([(row[o], row[n]) for o, n in steps if o in row and n in row], dtype=int)
        before, after = ends.reshape(-1, 2).T
        self.moves, self.changes = x[after] - x[before], gradients[after] - gradients[before]
        self.x, self.gradient = x[row[base]], gradients[row[base]]

    def _hints(self, number: int) -> dict[str, Any]:
        history = self.request.history
        in_batch = number - len(history.trials)
        return (
            self.request.proposals[in_batch].hints
            if in_batch >= 0
            else history.hints.get(number, {})
        )

    def _distance(self, number: int) -> float:
        point = self.request.history.points[number, self.request.space.is_free]
        return float(np.linalg.norm(np.nan_to_num(point - self.x)))

    def _radius(self, rejected: list[int]) -> float:
        """Shorter than every step that did not pay, or else longer than the last one that did."""
        if rejected:
            return _SHRINKAGE * min(map(self._distance, rejected))
        hints = self._hints(self.base)
        if hints.get("origin") is None:
            return self.first_radius
        return max(float(hints["radius"]), _GROWTH * self._distance(hints["origin"]))

    def take_step(self) -> Pick | None:
        """`None` once the descent has converged."""
        request, history = self.request, self.request.history
        children = [n for n, origin in self.origins.items() if origin == self.base]
        running = {*history.pending, *range(len(history.trials), request.number)}
        radius = self._radius([n for n in children if n not in running])
        if radius < _LEAST_STEP:
            return None
        step = bounded_step(self.x, self.gradient, self.moves, self.changes, radius)
        if running.intersection(children):
            step = self._varied(step)
        if next(self._open(step[None]), None) is None:
            step = self._slide(min(radius, _GROWTH * float(np.linalg.norm(step))))
        gain = -step @ self.gradient
        if np.linalg.norm(step) < _LEAST_STEP or gain < _LEAST_GAIN * self.first_radius:
            return None
        pick = request.picker.take(self._points(step[None]))
        if pick:
            request.remember(origin=self.base, radius=radius)
        return pick

    def _varied(self, step: Floats) -> Floats:
        """For a trial beside a running one: another length, and sideways to learn curvature."""
        rng = self.request.rng
        sideways = rng.normal(0, 0.3 * np.linalg.norm(step) / math.sqrt(len(step)), len(step))
        # Level with the base, so that the step stays downhill; and never off a bound.
        sideways[step == 0] = 0
        slope = np.where(step == 0, 0, self.gradient)
        sideways -= slope * (sideways @ slope) / (slope @ slope or 1)
        varied = (self.x + 3 ** rng.uniform(-1, 1) * (step + sideways)).clip(0, 1) - self.x
        return varied if varied @ self.gradient < 0 else step * rng.uniform(0.3, 1)

    def _slide(self, length: float) -> Floats:
        """The open step nearest to the steepest one, which runs along whatever is in the way.

        A constraint only says yes or no, so this projection is a random search.
        """
        rng, wanted = self.request.rng, steepest_step(self.x, self.gradient, length)
        best, spread = np.zeros(len(wanted)), length / math.sqrt(len(wanted))
        for _ in range(_N_SLIDES):
            size = (_N_PROBES, 1)
            ahead = best + (wanted - best) * rng.random(size) ** 4
            noise = rng.normal(size=ahead.shape) * spread * 30 ** -rng.random(size)
            steps = (self.x + ahead + noise).clip(0, 1) - self.x
            misses = np.linalg.norm(steps - wanted, axis=1)
            order = misses.argsort()[: np.sum(misses < np.linalg.norm(best - wanted))]
            best = next(self._open(steps[order]), best)
        return best

    def _open(self, steps: Floats) -> Iterator[Floats]:
        """Those that lead to a feasible, untried point that is unlikely to fail."""
        points = self._points(np.vstack([np.zeros(len(self.x)), steps]))
        safety = self.safety(points)
        is_safe = safety[1:] >= safety[0]
        return (steps[is_safe][p.row] for p in self.request.picker.allowed(points[1:][is_safe]))

    def _points(self, steps: Floats) -> Floats:
        space = self.request.space
        points = np.full((len(steps), space.n_columns), 0.5)
        points[:, space.is_free] = (self.x + steps).clip(0, 1)
        return points
