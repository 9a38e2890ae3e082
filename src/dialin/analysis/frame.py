"""A study's trials as a pandas DataFrame."""

from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from dialin.core.history import History
from dialin.space.params import detached

if TYPE_CHECKING:
    import pandas as pd

_ABSENT = object()


def to_frame(history: History) -> "pd.DataFrame":
    """Choices appear as their labels. A name that is taken gets `param_` or `metric_` in front."""
    import pandas as pd

    trials = history.trials
    first: dict[str, Any] = {
        "number": [trial.number for trial in trials],
        "state": [trial.state.value for trial in trials],
        "value": pd.Series([trial.value for trial in trials], dtype=float),
    }
    last: dict[str, Any] = {
        "duration": pd.Series([trial.duration for trial in trials], dtype=float),
        "error": [trial.cause for trial in trials],
    }
    declared = dict.fromkeys(history.space.names)
    for prefix, names, rows in [
        ("param_", declared, history.labels),
        ("metric_", {}, [trial.metrics for trial in trials]),
    ]:
        for name in names | dict.fromkeys(chain.from_iterable(rows)):
            title = name
            while title in first or title in last:
                title = prefix + title
            first[title] = _column([row.get(name, _ABSENT) for row in rows])
    return pd.DataFrame(first | last)


def _column(cells: list[Any]) -> Any:
    """Left to itself, pandas turns `None` into NaN, and `True` or 1 beside a float into 1.0."""
    import pandas as pd

    if set(map(type, cells)) == {float}:
        return np.array(cells)
    kinds = {type(cell) for cell in cells if cell is not _ABSENT}
    values = [float("nan") if cell is _ABSENT else detached(cell) for cell in cells]
    if kinds == {int} and any(cell is _ABSENT for cell in cells):
        return pd.Series([None if cell is _ABSENT else cell for cell in cells], dtype="Int64")
    return pd.Series(values, dtype=object if len(kinds) > 1 else None)
