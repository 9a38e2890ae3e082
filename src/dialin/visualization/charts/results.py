"""Figures of the results themselves."""

import numpy as np

from dialin.analysis.axes import Axis, as_text
from dialin.arrays import Floats, Ints
from dialin.visualization.charts import style
from dialin.visualization.charts.style import Spec, figure, line, literal, markers, titled
from dialin.visualization.plot_data import PlotData, Status

MAX_LINES = 300
_INACTIVE = -0.12  # where a line passes an axis that its trial has no value on


def history(data: PlotData, goal: int) -> Spec:
    numbers, scale = style.sample(data, goal, style.MAX_MARKERS), data.scale(goal)
    x, names = numbers.astype(float), data.history.space.names[:8]
    traces = markers(data, numbers, x, data.values[numbers, goal], names, (None, scale))
    if len(eligible := np.sort(data.ranked(goal))):
        least = np.minimum.accumulate(data.history.losses[eligible, goal])
        records = eligible[np.concatenate([[True], least[1:] < least[:-1]])]
        steps = np.append(records, len(data.values) - 1).astype(float)
        heights = scale.clip(data.values[np.append(records, records[-1]), goal])
        traces.append(line(steps, heights, "best so far", color=style.ORANGE, shape="hv"))
    ticks = {"dtick": 1} if len(numbers) < 10 else {}
    chart = figure(traces, titled("trial") | ticks, titled(data.goals[goal], scale.is_log), 380)
    return style.with_strip(chart, data, numbers, x, names)


def pareto_front(data: PlotData, across: int, up: int) -> Spec:
    numbers = style.sample(data, across, style.MAX_MARKERS)
    scales, names = (data.scale(across), data.scale(up)), data.history.space.names[:8]
    x, y = data.values[:, across], data.values[:, up]
    traces = markers(data, numbers, x[numbers], y[numbers], names, scales)
    if len(data.goals) == 2:  # with more, the front is a surface
        front = data.having(Status.FRONT)
        front = front[np.argsort(data.history.losses[front, across])]
        stairs = line(scales[0].clip(x[front]), scales[1].clip(y[front]), "front", shape="hv")
        stairs["line"] |= {"color": style.ORANGE, "width": 1}
        traces.insert(0, stairs | {"showlegend": False})
    axes = [
        titled(f"{data.goals[goal]} ({data.history.goals[data.goals[goal]]})", scale.is_log)
        for goal, scale in zip((across, up), scales, strict=True)
    ]
    return figure(traces, axes[0], axes[1], 420)


def parallel_coordinates(data: PlotData, goal: int, names: list[str]) -> Spec:
    """Drawn with lines: Plotly's own kind needs WebGL, and has no log axes or missing values."""
    ranked = data.ranked(goal)
    ranked = ranked[np.isin(ranked, style.sample(data, goal, MAX_LINES))]
    labels = [data.history.labels[number] for number in ranked]
    axes = [(data.axis(name), data.axis(name).place(labels)) for name in names]
    for index, name in enumerate(data.goals):
        scale = data.scale(index)
        axes.append((Axis(name, scale.is_log), scale.clip(data.values[ranked, index])))
    heights, marks = np.full((len(ranked), len(axes) + 1), np.nan), []
    for column, (axis, places) in enumerate(axes):
        heights[:, column], ticks = _normalised(axis, places)
        look = {"x": column, "showarrow": False, "xanchor": "left", "font": {"size": 11}}
        look |= {"bgcolor": "rgba(255,255,255,0.8)", "xshift": 2}
        marks += [look | {"y": y, "text": literal(text, 14)} for y, text in ticks.items()]
    titles = [literal(axis.name, 18) for axis, _ in axes]
    x = {"tickvals": list(range(len(axes))), "ticktext": titles, "gridcolor": style.GREY}
    x |= {"range": [-0.2, len(axes) - 0.5]}
    traces = _bundles(data, ranked, heights, names)
    return figure(traces, x, {"visible": False}, 400, annotations=marks)


def _normalised(axis: Axis, places: Floats) -> tuple[Floats, dict[float, str]]:
    """Heights from 0 to 1, and what to write at which height."""
    is_active = ~np.isnan(places)
    ticks = {} if is_active.all() else {_INACTIVE: "inactive"}
    if not is_active.any():
        return np.full(len(places), _INACTIVE), ticks
    spots = np.log(places) if axis.is_log else places / 2  # halves cannot overflow in a difference
    low, span = np.nanmin(spots), np.ptp(spots[is_active])
    heights = (spots - low) / span if span else spots * 0 + 0.5
    choices = list((axis.choices or {}).values())
    few = len(np.unique(places[is_active])) <= 10
    for target in np.unique(heights[is_active]) if few else np.linspace(0, 1, 8 if choices else 3):
        row = np.nanargmin(np.abs(heights - target))
        text = as_text(choices[int(places[row])]) if choices else f"{places[row]:.4g}"
        if all(abs(heights[row] - height) > 0.05 for height in ticks):
            ticks[float(heights[row])] = text
    return np.where(is_active, heights, _INACTIVE), ticks


def _bundles(data: PlotData, ranked: Ints, heights: Floats, names: list[str]) -> list[Spec]:
    """One trace for each band of the ranking, the best on top."""
    rows = np.arange(len(ranked))
    is_top = np.isin(ranked, data.having(Status.BEST, Status.FRONT))
    quarters = ["best quarter", "second", "third", "worst quarter"]
    bands = zip(np.array_split(rows[~is_top], 4), quarters, style.BEST_TO_WORST, strict=False)
    top = str(Status.BEST if len(data.goals) == 1 else Status.FRONT)
    traces: list[Spec] = []
    for band, name, colour in reversed([(rows[is_top], top, style.ORANGE), *bands]):
        if len(band):
            x = np.tile(np.arange(float(heights.shape[1])), len(band))
            width = 3 if name == Status.BEST else 1
            trace = line(x, heights[band].ravel().round(4), name, color=colour, width=width)
            texts = np.repeat(style.tooltips(data, ranked[band], names), heights.shape[1])
            look = {"opacity": 1 if name == top else 0.65, "legendrank": 9 - len(traces)}
            traces.append(trace | look | {"text": texts.tolist(), "hoverinfo": "text"})
    return traces
