"""Pruning for XGBoost."""

import re
from typing import Any

from xgboost.callback import TrainingCallback

from dialin.integrations.boosting import BoostingCallback, MetricValue

# XGBoost does not say which way a metric runs. A name may end in a setting, as "ndcg@3-" does.
_DIRECTIONS = {
    "maximize": re.compile(r"(auc|aucpr|pre|map|ndcg|ams|interval-regression-accuracy)(@.*|-)?"),
    "minimize": re.compile(
        r"(rmsl?e|map?e|mphe|m?logloss|m?error|quantile|\w+-nloglik|gamma-deviance)(@.*)?"
    ),
}


class XGBoostCallback(BoostingCallback, TrainingCallback):
    """Reports each boosting round's score, so that the pruner can stop a hopeless trial early.

    Example:
        XGBClassifier(callbacks=[XGBoostCallback()]).fit(X, y, eval_set=[(X_valid, y_valid)])

    Args:
        metric: The name of the metric to report. By default the last.
        dataset: The name of the validation set. By default the last.
        direction: "minimize" or "maximize": which way the metric improves. A metric of your own
            needs it, unless that is the study's direction.
    """

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        scores = {
            dataset: {name: _latest(name, log[name]) for name in reversed(log)}
            for dataset, log in evals_log.items()
        }
        self._report(scores, epoch + 1)
        return False


def _latest(metric: str, values: list[Any]) -> MetricValue:
    direction = next((way for way, names in _DIRECTIONS.items() if names.fullmatch(metric)), None)
    # `xgboost.cv` logs a mean and a standard deviation.
    return MetricValue(values[-1][0] if isinstance(values[-1], tuple) else values[-1], direction)
