"""The engine's samplers, fitted to Mango's options."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from dialin.core.observations import Observations
from dialin.errors import SpaceError
from dialin.samplers import GP, Random, Sampler
from dialin.samplers.base import Request
from dialin.samplers.bayesian.surrogate_factory import Surrogate, TrainingData
from dialin.samplers.feasibility import penalise_infeasible
from dialin.space.labels import Labels, point_key
from dialin.space.params import Params
from dialin.space.picker import Pick
from dialin.surrogates.threads import single_threaded
from dialin.surrogates.warp import Warp
from dialin.tuner.config import BATCH_STRATEGIES, TunerConfig

EXPECTED_LOSS = "expected_loss"
_N_DRAWS = 2000  # the default `domain_size`
_MAX_ASKS = 10  # calls of `param_sampler` that bring no new point, before it counts as exhausted
_MIN_RESULTS = 3  # before a model ranks the draws


def sampler_for(config: TunerConfig, param_dict: Mapping[str, Any]) -> Sampler:
    is_bayesian = config.optimizer == "Bayesian"
    if config.param_sampler is not None:
        return UserDrawsSampler(config, param_dict, is_bayesian)
    if not is_bayesian:
        return Random()
    strategy = config.parallel_strategy if config.batch_size > 1 else None
    batch = BATCH_STRATEGIES[strategy] if strategy else "auto"
    return PredictionNotingGP(batch=batch, surrogate=config.surrogate)


class PredictionNotingGP(GP):
    """Notes the loss that the model expects of each point, for `surrogate_values`."""

    _model: Surrogate | None = None  # lasts for one call of `choose`

    def surrogate(self, request: Request, training: TrainingData, is_optimistic: bool) -> Surrogate:
        self._model = super().surrogate(request, training, is_optimistic)
        return self._model

    def choose(self, request: Request) -> Pick | None:
        pick = self._choose(request)
        model, self._model = self._model, None
        if pick and model:
            seen = Observations.of(request.history)
            warp = Warp.fit(seen.losses[seen.thinned(seen.scored, self.max_points)])
            mean, _ = model.predict(pick.point[None])
            # Undoing the warp is an exponential, which a wild prediction would overflow.
            ceiling = warp(seen.losses[seen.scored].max(keepdims=True))
            request.remember(**{EXPECTED_LOSS: float(warp.undo(np.minimum(mean, ceiling))[0])})
        return pick

    def _choose(self, request: Request) -> Pick | None:
        return super().choose(request)


class UserDrawsSampler(PredictionNotingGP):
    """Tries only what the user's `param_sampler` draws, exactly as drawn."""

    def __init__(self, config: TunerConfig, param_dict: Mapping[str, Any], ranks: bool) -> None:
        super().__init__(surrogate=config.surrogate)
        assert config.param_sampler is not None
        self._draw: Callable[..., Iterable[Params]] = config.param_sampler
        self._takes_seed = "random_state" in inspect.signature(self._draw).parameters
        self._param_dict, self._ranks = param_dict, ranks
        self._n_draws = config.domain_size or _N_DRAWS

    def _choose(self, request: Request) -> Pick | None:
        space, history, seen = request.space, request.history, Observations.of(request.history)
        for _ in range(_MAX_ASKS):
            drawn = self._drawn(request)
            points, fits = space.encode(drawn)
            rows = np.flatnonzero(fits)
            if self._ranks and len(rows) and len(seen.scored) >= _MIN_RESULTS:
                with single_threaded():
                    score = self.acquisition_function(request, seen, request.pending_points())
                    rows = rows[
                        np.argsort(-penalise_infeasible(score, request, seen)(points[rows]))
                    ]
            crowded = None
            for row in rows.tolist():
                if not history.visits[point_key(drawn[row])] and space.is_feasible(drawn[row]):
                    pick = Pick(row, points[row], drawn[row])
                    if not request.picker.is_crowded(pick.point):
                        return pick
                    crowded = crowded or pick
            if crowded:
                return crowded
        if not history.trials:
            raise SpaceError(
                "param_sampler drew no point that lies in param_dict and meets the constraint."
                f" It began with {drawn[:1]}."
            )
        return None

    def _drawn(self, request: Request) -> list[Labels]:
        seeded = {"random_state": int(request.rng.integers(2**31))} if self._takes_seed else {}
        vocabularies = request.space.vocabularies
        return [
            {n: vocabularies[n].label_of(v) if n in vocabularies else v for n, v in params.items()}
            for params in self._draw(self._param_dict, self._n_draws, **seeded)
        ]
