"""Figures of a comparison. A method has the same colour in all of them."""

from itertools import cycle

import numpy as np
import pandas as pd

from dialin.arrays import Floats
from dialin.sklearn.comparison.tables import Tables
from dialin.visualization.charts import style
from dialin.visualization.charts.style import Spec, figure, line, listed, literal, titled

_COLOURS = (style.BLUE, style.ORANGE, "#1f9d74", "#8b5cb8", "#cc3340", "#56b4e9", "#8c6d31", "#555")
_DASHES = ("solid", "dash", "dot")
_MEDIAN_GAPS_SHOWN = 8  # below the top of a convergence plot, in gaps from the top to the median


def scores(tables: Tables) -> Spec:
    table, title = tables.table, titled(f"outer {tables.metric}")
    return _rows(tables, tables.scores, table.score, table.high - table.score, title)


def differences(tables: Tables) -> Spec:
    table, leader = tables.table, tables.table.index[0]
    gaps = tables.scores.sub(tables.scores[leader], axis="index")
    axis = titled(f"difference from {leader}") | {"zeroline": True, "zerolinecolor": style.GREY}
    return _rows(tables, gaps, -table.behind, table.behind_high - table.behind, axis)


def times(tables: Tables, cpu: bool) -> Spec:
    column = "cpu_seconds" if cpu else "seconds"
    seconds = tables.searches.pivot(index="fold", columns="method", values=column)
    unit = "CPU seconds" if cpu else "seconds"
    title = titled(f"{unit} for one search", is_log=True)
    return _rows(tables, seconds, tables.table[column], None, title)


def convergence(tables: Tables, by: str) -> Spec:
    searches = tables.searches.assign(records=tables.records)
    traces, looks = [], _looks(tables)
    for name in tables.table.score.dropna().index:
        rows = searches[searches.method == name]
        curves = [np.array(records)[:, [int(by == "seconds"), 2]] for records in rows.records]
        x, y = _mean_curve(curves, end=rows[by].max())
        trace = line(x, y, literal(name, 40), **looks[name], shape="hv")
        ends = {"color": looks[name]["color"], "size": [0] * (len(x) - 1) + [7], "opacity": 1}
        traces.append(trace | {"mode": "lines+markers", "marker": ends, "hoverinfo": "name+x+y"})
    up = titled(f"best inner {tables.metric}")
    if traces:
        up |= _close_up(traces)
    return figure(traces, titled(by, is_log=by == "seconds"), up, 380, showlegend=True)


def _mean_curve(curves: list[Floats], end: float) -> tuple[Floats, Floats]:
    """Each curve is the `(x, score)` of its records. The mean begins once all of them have."""
    x = np.unique(np.concatenate([*(curve[:, 0] for curve in curves), [end]]))
    x = x[x >= max(curve[0, 0] for curve in curves)]
    heights = [curve[np.searchsorted(curve[:, 0], x, "right") - 1, 1] for curve in curves]
    return x, np.mean(heights, axis=0)


def _close_up(traces: list[Spec]) -> Spec:
    """One terrible first candidate would flatten the part of the curves that matters."""
    heights = [y for trace in traces for y in trace["y"] if y is not None]
    ends = [trace["y"][-1] for trace in traces if trace["y"][-1] is not None]
    if not ends:
        return {}
    top, middle = max(heights), float(np.median(heights))
    bottom = min(top - _MEDIAN_GAPS_SHOWN * (top - middle), *ends)
    margin = 0.05 * (top - bottom)
    return {"range": [bottom - margin, top + margin]} if min(heights) < bottom < top else {}


def _rows(
    tables: Tables,
    by_fold: pd.DataFrame,
    means: "pd.Series[float]",
    margins: "pd.Series[float] | None",
    axis: Spec,
) -> Spec:
    """A row for each method: a dot for each fold, and the mean with its interval."""
    traces, names, looks = [], list(tables.table.index), _looks(tables)
    offsets = np.linspace(0.14, 0.3, len(by_fold))
    for row, name in enumerate(names):
        colour = looks[name]["color"]
        trace = {"type": "scatter", "mode": "markers", "name": literal(name, 40)}
        dots = {"x": listed(by_fold[name].to_numpy()), "y": listed(row + offsets)}
        dots |= {"text": [f"fold {fold}" for fold in by_fold.index]}  # type: ignore[misc]
        look = {"color": colour, "size": 6, "opacity": 0.5}
        traces.append(trace | dots | {"marker": look, "hoverinfo": "name+x+text"})
        mean: Spec = {"x": listed(np.array([means[name]])), "y": [row], "hoverinfo": "name+x"}
        if margins is not None:
            mean["error_x"] = {"array": listed(np.array([margins[name]])), "color": colour}
        traces.append(trace | mean | {"marker": {"color": colour, "size": 11, "symbol": "diamond"}})
    ticks = {"tickvals": list(range(len(names))), "ticktext": [literal(n, 30) for n in names]}
    rows = ticks | {"range": [len(names) - 0.4, -0.5], "showgrid": False}
    return figure(traces, axis, rows, 110 + 52 * len(names), showlegend=False)


def _looks(tables: Tables) -> dict[str, Spec]:
    looks = cycle({"color": colour, "dash": dash} for dash in _DASHES for colour in _COLOURS)
    return dict(zip(tables.scores.columns, looks, strict=False))
