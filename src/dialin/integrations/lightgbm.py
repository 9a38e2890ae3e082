from typing import Any

from dialin.integrations.boosting import BoostingCallback, Score


class LightGBMCallback(BoostingCallback):
    """Reports each round's score: by default, the first metric on the last validation set."""

    def __call__(self, env: Any) -> None:
        scores: dict[str, dict[str, Score]] = {}
        for dataset, metric, value, is_higher_better, *_ in env.evaluation_result_list or ():
            direction = "maximize" if is_higher_better else "minimize"
            scores.setdefault(dataset, {})[metric] = Score(value, direction)
        self._report(scores, env.iteration + 1)
