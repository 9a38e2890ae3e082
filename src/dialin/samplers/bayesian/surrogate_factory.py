"""Surrogates of what a trial would give: each goal's loss, the limited metrics and the duration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dialin.arrays import Floats, Ints, on_scale
from dialin.core.observations import Observations
from dialin.samplers.base import Request
from dialin.samplers.transfer import source_models_of
from dialin.surrogates.features import Features
from dialin.surrogates.penalisation import Predict
from dialin.surrogates.warp import Warp

LOSS = "gp"  # the name of the first goal's model, and of the hint that saves its fit


class Surrogate(Protocol):
    """A model that stands in for the objective."""

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the warped loss at each point."""


@dataclass(frozen=True)
class TrainingData:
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
class FittedSurrogate:
    """`predict` works on the scale of `warp`, and was fitted to the trials in `numbers`."""

    predict: Predict
    warp: Warp
    numbers: Ints


@dataclass(frozen=True)
class SurrogateFactory:
    """Fits a surrogate to any metric of the trials in `numbers`."""

    surrogate: Callable[[Request, TrainingData, bool], Surrogate]
    request: Request
    seen: Observations
    numbers: Ints
    pending: Floats

    def fit(self, name: str, values: Floats, is_optimistic: bool = False) -> FittedSurrogate | None:
        """`values` is indexed by trial number. `None` if they do not vary."""
        # The goals of scored trials are known to be on scale.
        numbers = self.numbers if name == LOSS else self.numbers[on_scale(values[self.numbers])]
        values, points = values[numbers], self.seen.points[numbers]
        if not len(values) or values.min() == values.max():
            return None
        warp = Warp.fit(values)
        history, y = self.request.history, warp(values)

        def fit_to(points: Floats, y: Floats, pending: Floats) -> Predict:
            features = Features(self.request.space, np.concatenate([points, pending]))
            training = TrainingData(features, points, y, pending, len(self.seen.scored), name)
            return self.surrogate(self.request, training, is_optimistic).predict

        if name == LOSS and history.setup.related and (sources := source_models_of(history)):
            predict = sources.with_residual_model(fit_to, points, y, self.pending)
            return FittedSurrogate(predict, warp, numbers)
        return FittedSurrogate(fit_to(points, y, self.pending), warp, numbers)
