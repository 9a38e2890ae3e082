"""The look that all figures share, and the one way in for users' text."""

import html
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from dialin.analysis.axes import Axis, Scale, as_text
from dialin.analysis.text import shown
from dialin.arrays import Floats, Ints
from dialin.visualization.plot_data import PlotData, Status

Spec = dict[str, Any]  # a figure, a trace or an axis

MAX_MARKERS = 2_000  # more would make a page slow
_JITTER = 0.36  # of the gap between two choices
_GOLDEN_RATIO = 0.618034  # its multiples spread evenly, and alike each time
INK, GREY, RULE, BLUE, ORANGE = "#1f2937", "#6b7280", "#e8eaee", "#2f6fbd", "#e07b00"
BAND = "rgba(47,111,189,0.16)"
BEST_TO_WORST = ["#12356b", "#2f6fbd", "#6fa3dc", "#b1cdeb", "#e3edf8"]
MARKERS: dict[Status, Spec] = {  # later ones are drawn on top
    Status.COMPLETE: {"color": BLUE, "symbol": "circle"},
    Status.OUTSIDE: {"color": GREY, "symbol": "square-open"},
    Status.OVER_LIMIT: {"color": "#8b5cb8", "symbol": "circle-open"},
    Status.PRUNED: {"color": "#8d95a1", "symbol": "line-ns-open", "opacity": 1},
    Status.FAILED: {"color": "#cc3340", "symbol": "x-thin-open", "opacity": 1},
    Status.RUNNING: {"color": "#1f9d74", "symbol": "circle-open"},
    Status.INTERRUPTED: {"color": "#b59a3a", "symbol": "circle-open"},
    Status.FRONT: {"color": ORANGE, "symbol": "diamond", "size": 9, "opacity": 1},
    Status.BEST: {"color": ORANGE, "symbol": "star", "size": 14, "opacity": 1},
}


def literal(text: str, width: int = 200) -> str:
    """Plotly reads tags, entities, `%{templates}` and `$formulas$` in any text that it is given."""
    text = text if len(text) <= width else text[: width - 1] + "…"
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def listed(numbers: Floats) -> list[float | None]:
    """JSON has no NaN, and Plotly leaves a gap for `None`."""
    return [float(f"{n:.12g}") if math.isfinite(n) else None for n in numbers.tolist()]


def figure(traces: list[Spec], x: Spec, y: Spec, height: int = 340, **layout: Any) -> Spec:
    frame = {"gridcolor": RULE, "zeroline": False, "automargin": True}
    frame |= {"exponentformat": "e", "minexponent": 5}
    common = {
        "height": height,
        "margin": {"l": 10, "r": 14, "t": 30, "b": 10},
        "font": {"family": "system-ui, 'Liberation Sans', sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "bgcolor": "white", "font": {"color": INK}},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    for letter, axis in (("x", x), ("y", y)):
        common[f"{letter}axis"] = frame | axis | _log_ticks(axis, traces, letter)
    return {"data": traces, "layout": common | layout}


def titled(text: str, is_log: bool = False) -> Spec:
    title = {"text": literal(text, 40), "standoff": 8, "font": {"size": 13}}
    return {"title": title, "type": "log" if is_log else "linear"}


def _log_ticks(axis: Spec, traces: list[Spec], letter: str) -> Spec:
    """Left to itself, Plotly crowds a log axis with lone digits."""
    if axis.get("type") != "log":
        return {}
    logs = [math.log10(v) for trace in traces for v in trace[letter] if v and v > 0] or [0]
    decades = max(logs) - min(logs)
    step = {"dtick": math.ceil(decades / 6) if decades > 1.8 else "D2"} if decades > 0.7 else {}
    return {"tickformat": "~g" if min(logs) > -5 else "~e", **step}


def parameter_axis(axis: Axis) -> Spec:
    if axis.choices is None:
        return titled(axis.name, axis.is_log)
    n, step = len(axis.choices), len(axis.choices) // 25 + 1
    texts = [literal(as_text(label), 18) for label in axis.choices.values()]
    ticks = {"tickvals": list(range(0, n, step)), "ticktext": texts[::step]}
    return titled(axis.name) | ticks | {"range": [-0.5, n - 0.5], "showgrid": False}


def scattered(data: PlotData, axis: Axis, numbers: Ints) -> Floats:
    """Trials' places on an axis. Those with the same choice are jittered."""
    places = axis.place([data.history.labels[number] for number in numbers])
    if axis.choices is None:
        return places
    return places + (numbers * _GOLDEN_RATIO % 1 - 0.5) * _JITTER


def sample(data: PlotData, goal: int, most: int) -> Ints:
    """Trial numbers to draw: all, or else the best, the front and a random sample."""
    n = len(data.history.trials)
    if n <= most:
        return np.arange(n)
    rng = np.random.default_rng(0)
    front = rng.permutation(data.having(Status.FRONT))[: most // 2]
    order = np.concatenate([data.ranked(goal)[: most // 40 + 1], front, rng.permutation(n)])
    return np.array(sorted(list(dict.fromkeys(order.tolist()))[:most]))


def tooltips(data: PlotData, numbers: Ints, names: Iterable[str]) -> list[str]:
    names, texts = list(names), []
    for number in numbers.tolist():
        trial, labels = data.history.trials[number], data.history.labels[number]
        results = zip(data.goals, data.values[number].tolist(), strict=True)
        lines = [f"{goal}: {shown(value)}" for goal, value in results if not math.isnan(value)]
        lines += [f"{name} = {as_text(labels[name])}" for name in names if name in labels]
        lines += [trial.cause] if trial.cause else []
        heading = f"<b>Trial {number}, {data.statuses[number]}</b>"
        texts.append("<br>".join([heading, *(literal(line, 80) for line in lines)]))
    return texts


def markers(
    data: PlotData,
    numbers: Ints,
    x: Floats,
    y: Floats,
    names: Iterable[str],
    scales: tuple[Scale | None, Scale | None] = (None, None),
) -> list[Spec]:
    """A trace for each status. Trials beyond a scale are triangles at its edge."""
    names, traces = list(names), []
    xs, ys = (v if s is None else s.clip(v) for v, s in zip((x, y), scales, strict=True))
    has_place, is_off = ~np.isnan(xs + ys), (xs != x) | (ys != y)
    look = {"size": 7, "opacity": 0.7} if len(numbers) < 400 else {"size": 4, "opacity": 0.5}
    pointer = f"triangle-{'down' if (y < ys).any() else 'up'}-open"
    for status, marker in MARKERS.items():
        has_status = has_place & np.isin(numbers, data.having(status))
        for rows, name, symbol in [
            (has_status & ~is_off, str(status), {}),
            (has_status & is_off, f"{status}, off the scale", {"symbol": pointer}),
        ]:
            if rows.any():
                trace = {"type": "scatter", "mode": "markers", "name": name, "hoverinfo": "text"}
                trace |= {"uid": name.replace(" ", "").replace(",", "")}
                texts = tooltips(data, numbers[rows], names)
                places = {"x": listed(xs[rows]), "y": listed(ys[rows]), "text": texts}
                traces.append(trace | places | {"marker": look | marker | symbol})
    return traces


def line(x: Floats, y: Floats, name: str, **look: Any) -> Spec:
    trace = {"type": "scatter", "mode": "lines", "name": name, "hoverinfo": "skip"}
    return trace | {"x": listed(x), "y": listed(y), "line": look}


def with_strip(chart: Spec, data: PlotData, numbers: Ints, x: Floats, names: Iterable[str]) -> Spec:
    """Add a strip below the plot for failed and pruned trials, which have no result to draw."""
    rows = np.full(len(numbers), np.nan)
    for row, status in enumerate((Status.FAILED, Status.PRUNED)):
        rows[np.isin(numbers, data.having(status))] = row
    if traces := markers(data, numbers, x, rows, names):
        layout = chart["layout"]
        chart["data"] += [trace | {"yaxis": "y2"} for trace in traces]
        span = [np.nanmin(rows) - 0.6, np.nanmax(rows) + 0.6]
        layout["yaxis2"] = {
            "domain": [0, 0.08],
            "range": span,
            "visible": False,
            "fixedrange": True,
        }
        layout["yaxis"]["domain"], layout["xaxis"]["anchor"] = [0.1, 1], "y2"
    return chart
