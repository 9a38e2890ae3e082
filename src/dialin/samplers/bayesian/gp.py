"""Bayesian optimisation with a Gaussian process."""

from typing import Any

import numpy as np

from dialin.errors import suggests_keywords
from dialin.samplers.base import Request
from dialin.samplers.bayesian.base import Bayesian
from dialin.samplers.bayesian.surrogate_factory import Surrogate, TrainingData
from dialin.samplers.feasibility import saved_fit
from dialin.space.space import Space
from dialin.surrogates.features import Features
from dialin.surrogates.gp_fitting import WARPED_LOSS_PRIOR, update_gp
from dialin.surrogates.penalisation import LocalPenalisation
from dialin.surrogates.regressor import FittedCopy, check_regressor


class GP(Bayesian):
    """Bayesian optimisation with a Gaussian process.

    With one goal, a prior is added to every acquisition. It favours the defaults and the inside of
    each range, and fades as results come in.

    Example:
        dialin.minimize(objective, space, 50, sampler=GP(acquisition="ucb", n_initial=5))

    Args:
        acquisition: "ei" (expected improvement), "ucb" (confidence bound), "pi" (probability of
            improvement), "mean", or "bold" (expected improvement at twice the deviation). "auto"
            starts with "ei", then alternates it with "ucb", and keeps to one while it improves.
            With several goals it is expected hypervolume improvement, for "ucb" and "bold" at
            twice the deviation.
        batch: How trials that run side by side are kept apart. "auto" treats running points as
            measured, which shrinks the variance there. "bucb" does so with the confidence bound
            alone (Desautels, Krause and Burdick, 2014). "kmeans" takes the best of each cluster
            of good candidates.
        n_initial: How many Sobol points to try before the model is used. The first is the centre.
            Any others among a study's first five trials lie near it, or near the defaults.
        surrogate: A model to use in place of the Gaussian process, with `fit(X, y)` and
            `predict(X, return_std=True)`. A copy is fitted for each trial. `X` has a column in
            [0, 1] for each number and an indicator for each choice tried so far. `y` is the loss,
            warped and standardised.
    """

    has_location_prior = True

    @suggests_keywords
    def __init__(
        self,
        acquisition: str = "auto",
        batch: str = "auto",
        n_initial: int = 3,
        surrogate: Any = None,
    ) -> None:
        super().__init__(acquisition, batch, n_initial)
        if surrogate is not None:
            check_regressor(surrogate)
        self.regressor = surrogate

    def check(self, space: Space) -> None:
        if self.regressor is not None and space.is_free.any():
            # A signature does not tell: a pipeline takes any keyword, whatever its last step does.
            rng = np.random.default_rng(0)
            points = space.sample(max(self.n_initial, 4), rng)
            x = Features(space, points)(points)
            FittedCopy(self.regressor, x, np.linspace(-1, 1, len(x)), rng).predict(x)

    def surrogate(self, request: Request, training: TrainingData, is_optimistic: bool) -> Surrogate:
        features, points, y = training.features, training.points, training.y
        if self.regressor is not None:
            model = FittedCopy(self.regressor, features(points), y, request.rng)
            return LocalPenalisation(model.predict, features, points, training.pending)
        # Trials cluster where losses are low, so their plain mean of zero is optimistic about the
        # rest of the space. The fitted mean is not.
        earlier = saved_fit(request, training.name)
        process, fit = update_gp(
            features,
            np.concatenate([points, training.pending]),
            y,
            WARPED_LOSS_PRIOR,
            earlier,
            training.n_results,
            fit_mean=not is_optimistic,
        )
        if fit is not earlier:
            request.remember(**{training.name: list(fit)})
        return process
