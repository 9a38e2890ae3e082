"""Models of what a trial would give: each goal's loss, the limited metrics and the duration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dialin.arrays import Floats, Ints
from dialin.models import transfer
from dialin.models.features import Features
from dialin.models.observations import Observations
from dialin.models.warp import Warp, on_scale
from dialin.samplers.base import Request

LOSS = "gp"  # the name of the first goal's model


class Surrogate(Protocol):
    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the warped loss at each point."""


@dataclass(frozen=True)
class Training:
    """`y` is the warped loss at `points`, which may be a subset of the `n_results` results.

    `name` tells the models of one study apart.
    """

    features: Features
    points: Floats
    y: Floats
    pending: Floats
    n_results: int
    name: str = LOSS


@dataclass(frozen=True)
class Forecast:
    """`predict` works on the scale of `warp`, and was fitted to the trials in `numbers`."""

    predict: Callable[[Floats], tuple[Floats, Floats]]
    warp: Warp
    numbers: Ints


@dataclass(frozen=True)
class Forecaster:
    """Fits a surrogate to any metric of the trials in `numbers`."""

    surrogate: Callable[[Request, Training, bool], Surrogate]
    request: Request
    seen: Observations
    numbers: Ints
    pending: Floats

    def __call__(self, name: str, values: Floats, is_hopeful: bool = False) -> Forecast | None:
        """`values` is indexed by trial number. `None` if they do not vary."""
        # The goals of scored trials are known to be on scale.
        numbers = self.numbers if name == LOSS else self.numbers[on_scale(values[self.numbers])]
        values, points = values[numbers], self.seen.points[numbers]
        if not len(values) or values.min() == values.max():
            return None
        warp = Warp.fit(values)
        features = Features(self.request.space, np.concatenate([points, self.pending]))

        def fitted(y: Floats) -> Surrogate:
            training = Training(features, points, y, self.pending, len(self.seen.scored), name)
            return self.surrogate(self.request, training, is_hopeful)

        history = self.request.history
        if name == LOSS and history.setup.related and (advisers := transfer.advisers_of(history)):
            return Forecast(_Advised(fitted, advisers, points, warp(values)).predict, warp, numbers)
        return Forecast(fitted(warp(values)).predict, warp, numbers)


class _Advised:
    """The weighted advice of earlier studies, and a surrogate for what it gets wrong."""

    def __init__(
        self,
        fitted: Callable[[Floats], Surrogate],
        advisers: transfer.Advisers,
        points: Floats,
        y: Floats,
    ) -> None:
        advice = advisers(points)
        self._advisers, self._weights = advisers, transfer.weights(advice, y)
        rest = y - advice @ self._weights
        self._centre, self._spread = rest.mean(), max(rest.std(), 1e-3)
        self._model = fitted((rest - self._centre) / self._spread)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        mean, deviation = self._model.predict(points)
        advised = self._advisers(points) @ self._weights + self._centre
        return advised + self._spread * mean, self._spread * deviation
