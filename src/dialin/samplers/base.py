"""What a sampler is, and the parts that every built-in one shares."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.core.history import History
from dialin.space.labels import Labels
from dialin.space.picker import Pick, Picker
from dialin.space.space import Space


@dataclass(frozen=True)
class Proposal:
    """A point to try.

    Args:
        labels: The value of each active parameter, by name. A choice may be given by its label.
        hints: Small JSON that is saved with the trial, and comes back in `History.hints` and
            `History.memory`. It is where a sampler keeps its state.
    """

    labels: Labels
    hints: dict[str, Any] = field(default_factory=dict)


class Sampler(ABC):
    """The base of all samplers: a function of the history, with no state of its own between calls.

    Example:
        class Uniform(Sampler):
            def propose(self, space, history, n, rng):
                return [Proposal(labels) for labels in space.decode(space.sample(n, rng))]
    """

    is_finite = False  # whether it ends by itself, so that a search needs no other stop rule
    takes_several_goals = False
    learns = True  # from results, so that a warm start can guide it

    def check(self, space: Space) -> None:  # noqa: B027
        """Raise, before any trial runs, if this sampler cannot search the space.

        Args:
            space: The search space.
        """

    @abstractmethod
    def propose(
        self, space: Space, history: History, n: int, rng: np.random.Generator
    ) -> list[Proposal]:
        """Points to try next.

        Args:
            space: The search space.
            history: The study's trials so far, running ones included.
            n: How many points to return. Return fewer only if the space is exhausted.
            rng: The only source of randomness, so that a resumed search equals an unbroken one.
        """


class Request:
    """One call of `propose`, as it stands after the points chosen so far."""

    def __init__(
        self,
        space: Space,
        history: History,
        n: int,
        rng: np.random.Generator,
        keeps_apart: bool = False,
    ) -> None:
        self.space, self.history, self.n, self.rng = space, history, n, rng
        max_visits = math.inf if history.allow_repeats else 1
        pending = history.points[history.pending] if keeps_apart else None
        self.picker = Picker(
            space, history.visits, history.feasible_points, rng, max_visits, pending
        )
        self.memory = dict(history.memory)
        self.proposals: list[Proposal] = []
        self.planned: list[Floats] = []  # candidates set aside for each of the next points
        self._hints: dict[str, Any] = {}

    @property
    def number(self) -> int:
        """The number that the next point's trial will have."""
        return len(self.history.trials) + len(self.proposals)

    def pending_points(self) -> Floats:
        """Those of running trials, and those chosen so far."""
        return np.concatenate([self.history.points[self.history.pending], self.picker.taken])

    def remember(self, **hints: Any) -> None:
        """Save hints with the next point."""
        self._hints.update(hints)
        self.memory.update(hints)

    def accept(self, pick: Pick) -> None:
        self.proposals.append(Proposal(pick.labels, self._hints))
        self._hints = {}


class StepwiseSampler(Sampler):
    """Chooses one point at a time, after one from each alternative space that has had none."""

    def propose(
        self, space: Space, history: History, n: int, rng: np.random.Generator
    ) -> list[Proposal]:
        # One that ignores results must give the same points however many run at once.
        request = Request(space, history, n, rng, keeps_apart=self.learns)
        while len(request.proposals) < n:
            pick = _from_untried_alternative(request) or self.choose(request)
            if pick is None:
                break
            request.accept(pick)
        return request.proposals

    @abstractmethod
    def choose(self, request: Request) -> Pick | None:
        """The next point, taken through `request.picker`, or `None` if none is left."""


def _from_untried_alternative(request: Request) -> Pick | None:
    space, history = request.space, request.history
    if len(space.alternatives) == 1:
        return None
    tried = np.concatenate([history.points[history.inside, 0], request.picker.taken[:, 0]])
    counts = np.bincount(space.selector.index(tried).astype(int), minlength=len(space.alternatives))
    picks = map(request.picker.take_from_alternative, np.flatnonzero(counts == 0).tolist())
    return next(filter(None, picks), None)
