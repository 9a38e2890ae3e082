from typing import Any

import numpy as np

from dialin.errors import suggests_keywords
from dialin.samplers.base import Request
from dialin.samplers.bayesian.base import Bayesian
from dialin.samplers.bayesian.surrogate_factory import Surrogate, Training
from dialin.samplers.feasibility import remembered_fit
from dialin.space.space import Space
from dialin.surrogates import gp
from dialin.surrogates.features import Features
from dialin.surrogates.penalisation import Spaced
from dialin.surrogates.regressor import FittedCopy, check_regressor


class GP(Bayesian):
    """Bayesian optimisation with a Gaussian process: the default.

    `surrogate` replaces the process with any model that has `fit(X, y)` and
    `predict(X, return_std=True)`. A copy is fitted for each trial. `X` has a column in [0, 1] for
    each number and an indicator for each choice tried so far; `y` is the loss, warped and
    standardised. `Bayesian` explains the other options.
    """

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

    def surrogate(self, request: Request, training: Training, is_hopeful: bool) -> Surrogate:
        features, points, y = training.features, training.points, training.y
        if self.regressor is not None:
            model = FittedCopy(self.regressor, features(points), y, request.rng)
            return Spaced(model.predict, features, points, training.pending)
        prior = gp.Prior.over(features, *gp.SEARCH_PRIOR)
        earlier = remembered_fit(request, training.name)
        if fit := gp.refit(earlier, training.n_results, features, points, y, prior):
            request.remember(**{training.name: list(fit)})
        theta = np.array(request.memory[training.name][0])
        # Trials cluster where losses are low, so their plain mean of zero is hopeful about the
        # rest of the space. The fitted mean is the sober one.
        known = np.concatenate([points, training.pending])
        return gp.GaussianProcess(features, known, y, theta, fit_mean=not is_hopeful)
