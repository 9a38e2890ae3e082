"""Every trial, as columns that the page sorts, filters and shows a screenful at a time."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

from dialin.analysis.axes import as_text
from dialin.core.redaction import redact_error
from dialin.visualization.plot_data import PlotData

_ABSENT = object()
_EXACT = 2**53  # JavaScript rounds larger whole numbers


def table(data: PlotData) -> list[dict[str, Any]]:
    """A column's `sign` says which way is better, so that its first sort puts the best on top."""
    history = data.history
    trials, metrics = history.trials, [trial.metrics for trial in history.trials]
    columns = [
        _column("trial", "number", (trial.number for trial in trials)),
        _column("status", "status", map(str, data.statuses)),
    ]
    for name, values, sign in zip(data.goals, data.values.T.tolist(), history.signs, strict=True):
        results = (_ABSENT if math.isnan(value) else value for value in values)
        columns.append(_column(name, "goal", results) | {"sign": sign})
    for kind, declared, rows in [
        ("metric", [], metrics),
        ("param", history.space.names, history.labels),
    ]:
        names = dict.fromkeys(declared) | dict.fromkeys(name for row in rows for name in row)
        columns += [
            _column(name, kind, (row.get(name, _ABSENT) for row in rows))
            for name in names
            if kind == "param" or name not in data.goals
        ]
    seconds = (_ABSENT if t.duration is None else float(f"{t.duration:.3g}") for t in trials)
    columns.append(_column("seconds", "duration", seconds))
    if history.n_failed:
        redact = cache(redact_error)  # an older file holds its errors unmasked
        causes = [trial.cause and redact(trial.cause)[:500] for trial in trials]
        columns.append({"name": "error", "kind": "error", "cells": causes})
    return columns


def _column(name: str, kind: str, values: Iterable[Any]) -> dict[str, Any]:
    return {"name": name, "kind": kind, "cells": list(map(_cell, values))}


def _cell(value: Any) -> float | str | None:
    if type(value) is float and math.isfinite(value):
        return float(f"{value:.7g}")
    if type(value) is int and abs(value) < _EXACT:
        return value
    return None if value is _ABSENT else as_text(value, 200)
