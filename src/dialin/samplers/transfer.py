"""The source-task models of a study that has a warm start."""

from collections.abc import Iterator

from dialin.core.history import History
from dialin.core.observations import Observations
from dialin.surrogates.transfer import SourceModels, SourceTask

_MAX_POINTS = 128  # of each source task, which bounds the cost of its model
_N_BEST = 8  # of each source task's trials: the candidates for the portfolio


def source_models_of(history: History) -> SourceModels:
    if "source_models" not in history.cache:
        history.cache["source_models"] = SourceModels(history.space, list(_source_tasks(history)))
    models: SourceModels = history.cache["source_models"]
    return models


def _source_tasks(history: History) -> Iterator[SourceTask]:
    for points, losses in history.setup.related:
        seen = Observations.given(points, losses)
        if not seen.is_flat:
            yield SourceTask(*seen.thinned_results(_MAX_POINTS), points[seen.best(_N_BEST)])
