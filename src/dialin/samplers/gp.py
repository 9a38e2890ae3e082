import numpy as np

from dialin.models import gp
from dialin.samplers.base import Request
from dialin.samplers.bayesian import Bayesian, Surrogate, Training, remembered_fit


class GP(Bayesian):
    """Bayesian optimisation with a Gaussian process: the default."""

    def surrogate(self, request: Request, training: Training, is_hopeful: bool) -> Surrogate:
        features, points, y = training.features, training.points, training.y
        prior = gp.Prior.over(features, length=(0.3, 0.75), variance=(2, 1), noise=(0.007, 1.5))
        earlier = remembered_fit(request, "gp")
        if fit := gp.refit(earlier, training.n_results, features, points, y, prior):
            request.remember(gp=list(fit))
        theta = np.array(request.memory["gp"][0])
        # Trials cluster where losses are low, so their plain mean of zero is hopeful about the
        # rest of the space. The fitted mean is the sober one.
        known = np.concatenate([points, training.pending])
        return gp.GaussianProcess(features, known, y, theta, fit_mean=not is_hopeful)
