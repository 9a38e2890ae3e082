"""Bayesian optimisation with gradient-boosted regression trees."""

from dialin.errors import check_count, suggests_keywords
from dialin.samplers.base import Request
from dialin.samplers.bayesian.base import Bayesian
from dialin.samplers.bayesian.surrogate_factory import Surrogate, TrainingData
from dialin.surrogates.penalisation import LocalPenalisation, with_distance_uncertainty
from dialin.surrogates.trees import BoostedQuantiles


class GBRT(Bayesian):
    """Bayesian optimisation with gradient-boosted trees, which predict three quantiles of the loss.

    Args:
        acquisition: "ei", "ucb", "pi", "mean", "bold" or "auto", as for `GP`.
        batch: How parallel trials are kept apart: "auto", "bucb" or "kmeans", as for `GP`.
        n_initial: How many Sobol points to try before the model is used.
        n_trees: How many trees for each quantile.
    """

    max_rounds = 2  # each round asks every tree, and a flat leaf has no peak to refine

    @suggests_keywords
    def __init__(
        self, acquisition: str = "ei", batch: str = "auto", n_initial: int = 10, n_trees: int = 8
    ) -> None:
        super().__init__(acquisition, batch, n_initial)
        check_count("n_trees", n_trees, required=True)
        self.n_trees = n_trees

    def surrogate(self, request: Request, training: TrainingData, is_optimistic: bool) -> Surrogate:
        features, x = training.features, training.features(training.points)
        model = BoostedQuantiles(x, training.y, self.n_trees, request.rng)
        predict = with_distance_uncertainty(model.predict, x, features.n_groups)
        return LocalPenalisation(predict, features, training.points, training.pending)
