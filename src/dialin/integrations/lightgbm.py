from typing import Any

from dialin.integrations.boosting import BoostingCallback, Score

_METRIC_NAMES = ("metric", "metrics", "metric_types")


class LightGBMCallback(BoostingCallback):
    """Reports each round's score: by default, the first metric on the last validation set.

    A Python set of metrics has another order in each process, so its first is the first by name.
    """

    def __call__(self, env: Any) -> None:
        scores: dict[str, dict[str, Score]] = {}
        results = env.evaluation_result_list or []
        if any(isinstance(env.params.get(name), set) for name in _METRIC_NAMES):
            datasets = [result[0] for result in results]
            results = sorted(results, key=lambda result: (datasets.index(result[0]), result[1]))
        for dataset, metric, value, is_higher_better, *_ in results:
            direction = "maximize" if is_higher_better else "minimize"
            scores.setdefault(dataset, {})[metric] = Score(value, direction)
        self._report(scores, env.iteration + 1)
