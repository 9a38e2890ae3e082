"""Bayesian optimisation with a Gaussian process: the default."""

import numpy as np

from dialin.arrays import Floats
from dialin.models.features import Features
from dialin.models.observations import Observations
from dialin.models.search import ranked_candidates
from dialin.models.threads import single_threaded
from dialin.models.warp import Warp
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.sobol import next_sobol
from dialin.space.picker import Pick

N_INITIAL = 5
MAX_POINTS = 192
WIDTH = 3.0


class GP(StepwiseSampler):
    def choose(self, request: Request) -> Pick | None:
        seen = Observations.of(request.history)
        if request.number < N_INITIAL or len(seen.scored) < 3 or seen.is_flat:
            return next_sobol(request, centre_first=True)
        with single_threaded():
            return self._choose(request, seen) or request.picker.take_any()

    def _choose(self, request: Request, seen: Observations) -> Pick | None:
        from dialin.models import acquisition, gp

        history = request.history
        numbers = seen.thinned(seen.scored, MAX_POINTS)
        warp = Warp.fit(seen.losses[numbers])
        y = warp(seen.losses[numbers])
        pending = np.concatenate([seen.points[history.pending], request.picker.taken])
        points = np.concatenate([seen.points[numbers], pending])
        features = Features(request.space, points)
        prior = gp.Prior.for_groups(features.n_groups)
        n = len(seen.scored)
        theta, fitted_at, refitted_at = request.memory.get("gp", ([], 0, 0))
        theta = np.array(theta)
        if len(theta) != len(prior.mean) or n >= 1.3 * refitted_at:
            theta = gp.fit(features, points[: len(y)], y, prior, prior.mean, 25).round(3)
            request.remember(gp=[theta.tolist(), n, n])
        elif n >= fitted_at + (1 if n < 25 else max(3, min(n // 30, 20))):
            theta = gp.fit(features, points[: len(y)], y, prior, theta, 4).round(3)
            request.remember(gp=[theta.tolist(), n, refitted_at])
        explore = request.memory.get("explore", True)
        last = request.number - 1
        improved = False
        if last < len(seen.losses) and len(seen.scored) and seen.scored[-1] == last:
            improved = seen.losses[last] < seen.losses[seen.scored[:-1]].min() - 0.1 * warp.offset
        explore = bool(explore if improved else not explore)
        request.remember(explore=explore)
        model = gp.GaussianProcess(features, points, y, theta, fit_mean=not explore)
        best = model.fitted.min()

        def score(candidates: Floats) -> Floats:
            mean, deviation = model.predict(candidates)
            if explore:
                return acquisition.confidence_bound(mean, deviation, WIDTH)
            return acquisition.log_expected_improvement(mean, deviation, best)

        candidates, _ = ranked_candidates(score, request.picker, seen.points[seen.best(5)])
        return request.picker.take(candidates)
