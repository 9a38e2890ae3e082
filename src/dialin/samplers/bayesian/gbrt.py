from dialin.errors import check_count, suggests_keywords
from dialin.samplers.base import Request
from dialin.samplers.bayesian.base import Bayesian
from dialin.samplers.bayesian.surrogate_factory import Surrogate, Training
from dialin.surrogates.penalisation import Spaced, surer_nearby
from dialin.surrogates.trees import BoostedQuantiles


class GBRT(Bayesian):
    """Bayesian optimisation with gradient-boosted trees: `n_trees` for each of three quantiles.

    `Bayesian` explains the other options.
    """

    max_rounds = 2  # each round asks every tree, and a flat leaf has no peak to refine

    @suggests_keywords
    def __init__(
        self, acquisition: str = "ei", batch: str = "auto", n_initial: int = 10, n_trees: int = 8
    ) -> None:
        super().__init__(acquisition, batch, n_initial)
        check_count("n_trees", n_trees, required=True)
        self.n_trees = n_trees

    def surrogate(self, request: Request, training: Training, is_hopeful: bool) -> Surrogate:
        features, x = training.features, training.features(training.points)
        model = BoostedQuantiles(x, training.y, self.n_trees, request.rng)
        predict = surer_nearby(model.predict, x, features.n_groups)
        return Spaced(predict, features, training.points, training.pending)
