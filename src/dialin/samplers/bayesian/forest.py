"""Bayesian optimisation with a forest of trees."""

from dialin.errors import check_count, check_option, suggests_keywords
from dialin.samplers.base import Request
from dialin.samplers.bayesian.base import Bayesian
from dialin.samplers.bayesian.surrogate_factory import Surrogate, TrainingData
from dialin.surrogates.penalisation import LocalPenalisation, with_distance_uncertainty
from dialin.surrogates.trees import BaggedTrees


class Forest(Bayesian):
    """Bayesian optimisation with a forest, for losses with steps or many unordered choices.

    Args:
        acquisition: "ei", "ucb", "pi", "mean", "bold" or "auto", as for `GP`.
        batch: How parallel trials are kept apart: "auto", "bucb" or "kmeans", as for `GP`.
        n_initial: How many Sobol points to try before the model is used.
        trees: "extra" (extremely randomised trees) or "random" (a random forest).
        n_trees: How many trees. Their disagreement is the model's uncertainty.
    """

    max_rounds = 2  # each round asks every tree, and a flat leaf has no peak to refine

    @suggests_keywords
    def __init__(
        self,
        acquisition: str = "ei",
        batch: str = "auto",
        n_initial: int = 10,
        trees: str = "extra",
        n_trees: int = 16,
    ) -> None:
        super().__init__(acquisition, batch, n_initial)
        check_option("kind of trees", trees, ["extra", "random"])
        check_count("n_trees", n_trees, least=2, required=True)
        self.trees, self.n_trees = trees, n_trees

    def surrogate(self, request: Request, training: TrainingData, is_optimistic: bool) -> Surrogate:
        features, x = training.features, training.features(training.points)
        is_extra = self.trees == "extra"
        model = BaggedTrees(x, training.y, self.n_trees, is_extra, request.rng)
        predict = with_distance_uncertainty(model.predict, x, features.n_groups)
        return LocalPenalisation(predict, features, training.points, training.pending)
