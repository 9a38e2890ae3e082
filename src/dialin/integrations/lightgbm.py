"""Pruning for LightGBM."""

from typing import Any

from dialin.integrations.boosting import BoostingCallback, MetricValue

_METRIC_NAMES = ("metric", "metrics", "metric_types")


class LightGBMCallback(BoostingCallback):
    """Reports each boosting round's score, so that the pruner can stop a hopeless trial early.

    Example:
        model.fit(X, y, eval_set=[(X_valid, y_valid)], callbacks=[LightGBMCallback()])

    Args:
        metric: The name of the metric to report. By default the first. A Python set of metrics has
            another order in each process, so its first is the first by name.
        dataset: The name of the validation set. By default the last.
        direction: "minimize" or "maximize": which way the metric improves. By default LightGBM
            says.
    """

    def __call__(self, env: Any) -> None:
        scores: dict[str, dict[str, MetricValue]] = {}
        results = env.evaluation_result_list or []
        if any(isinstance(env.params.get(name), set) for name in _METRIC_NAMES):
            datasets = [result[0] for result in results]
            results = sorted(results, key=lambda result: (datasets.index(result[0]), result[1]))
        for dataset, metric, value, is_higher_better, *_ in results:
            direction = "maximize" if is_higher_better else "minimize"
            scores.setdefault(dataset, {})[metric] = MetricValue(value, direction)
        self._report(scores, env.iteration + 1)
