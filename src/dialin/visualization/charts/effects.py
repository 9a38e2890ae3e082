"""Figures of what the model has learnt."""

import contextlib
from collections.abc import Iterator

import numpy as np

from dialin.analysis.effects_model import NoModelError
from dialin.arrays import Floats
from dialin.space.dimensions import Discrete
from dialin.visualization.charts import style
from dialin.visualization.charts.style import Spec, figure, line, listed, literal, markers, titled
from dialin.visualization.plot_data import PlotData, Status

MAX_BARS, _MAX_MARKERS, _N_POSITIONS = 20, 500, 41


def importance(data: PlotData, goal: int) -> Spec:
    found = data.importance(goal)
    names = [name for name in found if name in data.columns][:MAX_BARS]
    shares = np.array([found[name] for name in names])
    lows, highs = np.array([found.intervals[name] for name in names]).T
    rows = list(range(len(names)))
    bars: Spec = {"type": "bar", "orientation": "h", "x": listed(shares), "y": rows, "width": 0.62}
    bars["marker"] = {"color": style.BEST_TO_WORST[2]}
    bars["error_x"] = {"array": listed(highs - shares), "arrayminus": listed(shares - lows)}
    bars["error_x"] |= {"color": style.INK, "thickness": 1.2, "width": 4}
    bars["hoverinfo"] = "text"
    bars["hovertext"] = [
        f"{literal(name)}: {share:.0%} ({low:.0%} to {high:.0%})"
        for name, share, low, high in zip(names, shares, lows, highs, strict=True)
    ]
    x = titled(f"share of the effect on {data.goals[goal]}") | {"tickformat": ".0%"}
    texts = [f"{literal(name, 30)}  <b>{found[name]:.0%}</b> " for name in names]
    y = {"tickvals": rows, "ticktext": texts, "range": [len(rows) - 0.5, -0.5], "showgrid": False}
    return figure([bars], x | {"rangemode": "tozero"}, y, 90 + 28 * len(names))


def effect(data: PlotData, goal: int, name: str) -> Spec:
    """The results along one parameter, and the model's curve if there is a model."""
    axis, scale = data.axis(name), data.scale(goal)
    numbers = style.sample(data, goal, _MAX_MARKERS)
    x = style.scattered(data, axis, numbers)
    traces = markers(data, numbers, x, data.values[numbers, goal], [name], (None, scale))
    y = titled(data.goals[goal], scale.is_log)
    with contextlib.suppress(NoModelError):
        traces = _curve(data, goal, name) + traces
    chart = figure(traces, style.parameter_axis(axis), y, 270, showlegend=False)
    return style.with_strip(chart, data, numbers, x, [name])


def _curve(data: PlotData, goal: int, name: str) -> list[Spec]:
    model, axis, scale = data.model(goal), data.axis(name), data.scale(goal)
    points, (x,) = _slice(data, goal, [name])
    has_place = ~np.isnan(x)
    x, predicted = x[has_place], model.predict(points)[:, has_place]
    mean, low, high = predicted[0], *np.sort(predicted[1:], axis=0)
    # The band may reach well past the results, but must not squeeze them flat.
    bottom, top = mean.min(initial=scale.low), mean.max(initial=scale.high)
    reach = (top - bottom) / 2
    limits = (scale.low / 3, top * 3) if scale.is_log else (bottom - reach, top + reach)
    mean, low, high = np.clip([mean, low, high], *limits)
    curve = line(x, mean, "model", color=style.INK, width=1.8)
    if axis.choices is not None:
        bars = {"array": listed(high - mean), "arrayminus": listed(mean - low), "color": style.INK}
        marker = {"symbol": "line-ew-open", "size": 26, "color": style.INK, "line": {"width": 2}}
        return [curve | {"mode": "markers", "marker": marker, "error_y": bars | {"thickness": 1}}]
    band = line(np.append(x, x[::-1]), np.append(low, high[::-1]), "90% band", width=0)
    return [band | {"fill": "toself", "fillcolor": style.BAND}, curve]


def contour(data: PlotData, goal: int, across: str, up: str) -> Spec:
    if across == up:
        raise ValueError(f"A contour needs two different parameters, not {across!r} twice.")
    axes, scale = (data.axis(across), data.axis(up)), data.scale(goal)
    model, (points, (x, y)) = data.model(goal), _slice(data, goal, [across, up])
    has_place = ~np.isnan(x + y)
    (xs, columns), (ys, rows) = (np.unique(v[has_place], return_inverse=True) for v in (x, y))
    z = np.full((len(ys), len(xs)), np.nan)
    z[rows, columns] = model.predict(points[has_place])[0]
    title = f"log10 {data.goals[goal]}" if scale.is_log else data.goals[goal]
    surface: Spec = {"type": "heatmap", "x": listed(xs), "y": listed(ys), "hoverinfo": "z"}
    surface["z"] = [
        listed(row) for row in (np.log10(np.maximum(z, scale.low)) if scale.is_log else z)
    ]
    surface["colorscale"] = [[i / 4, colour] for i, colour in enumerate(style.BEST_TO_WORST)]
    surface["reversescale"] = data.history.signs[goal] < 0
    surface["colorbar"] = {"title": {"text": literal(title, 30), "side": "right"}}
    surface["colorbar"] |= {"thickness": 10, "outlinewidth": 0, "exponentformat": "e"}
    if min(z.shape) > 1 and all(axis.choices is None for axis in axes):
        surface |= {"type": "contour", "ncontours": 14, "line": {"width": 0}}
    numbers = style.sample(data, goal, _MAX_MARKERS // 4)  # more would hide the surface
    first, second = (style.scattered(data, axis, numbers) for axis in axes)
    dots = markers(data, numbers, first, second, [across, up])
    for trace in dots:
        if trace["name"] == Status.COMPLETE:
            trace["marker"] |= {"color": "white", "line": {"color": style.INK, "width": 0.7}}
    x_axis, y_axis = (style.parameter_axis(axis) | {"showgrid": False} for axis in axes)
    return figure([surface, *dots], x_axis, y_axis, 320, showlegend=False)


def pairs(data: PlotData, goal: int) -> Iterator[tuple[str, str]]:
    """Parameters that some trial has had together, those that matter most first."""
    names = data.leading(goal, len(data.drawable))
    for position, second in enumerate(names):
        for first in names[:position]:
            if any(first in labels and second in labels for labels in data.history.labels):
                yield first, second


def _slice(data: PlotData, goal: int, names: list[str]) -> tuple[Floats, list[Floats]]:
    """Points on a grid over `names`, and their places on each axis (NaN where inactive).

    The other parameters stay as in the best trial that varies all of `names`. One that the grid
    switches on takes its value from the best trial that has it.
    """
    history, space = data.history, data.history.space
    by_loss = np.argsort(history.losses[:, goal], kind="stable")
    order = np.concatenate([data.ranked(goal), by_loss[history.inside[by_loss]]])
    is_active = ~np.isnan(history.points[order])
    varies = np.all([is_active[:, data.columns[name]].any(axis=1) for name in names], axis=0)
    anchor = next(iter(order[varies]), None)
    if anchor is None:
        raise NoModelError(f"No trial has had {' together with '.join(map(repr, names))}.")
    held = history.points[anchor].copy()
    columns = [min(data.columns[name], key=lambda c: bool(np.isnan(held[c]))) for name in names]
    for column in np.flatnonzero(np.isnan(held)):
        positions = history.points[order, column]
        held[column] = next(iter(positions[~np.isnan(positions)]), 0.5)
    grids = np.meshgrid(*(_positions(data, column) for column in columns))
    points = np.tile(held, (grids[0].size, 1))
    points[:, columns] = np.column_stack([grid.ravel() for grid in grids])
    points = space.snap(np.clip(points, 0, 1))
    labels = space.decode(points)
    return points, [data.axis(name).place(labels) for name in names]


def _positions(data: PlotData, column: int) -> Floats:
    space = data.history.space
    dimension = next(p.dimension for p in space.layout if p.columns.start == column)
    if isinstance(dimension, Discrete) and dimension.levels <= _N_POSITIONS:
        return space.level_positions(column, 0, _N_POSITIONS)
    if not dimension.is_ordered:
        tried = data.history.points[:, column]
        return np.unique(tried[~np.isnan(tried)])[:_N_POSITIONS]
    return np.linspace(0, 1, _N_POSITIONS)
