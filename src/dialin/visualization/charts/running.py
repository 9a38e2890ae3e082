"""Figures of how the trials ran."""

import heapq

import numpy as np

from dialin.analysis.axes import Scale
from dialin.arrays import Floats, Ints
from dialin.visualization.charts import style
from dialin.visualization.charts.style import Spec, figure, line, titled
from dialin.visualization.plot_data import PlotData, Status

MAX_CURVES, _MAX_STEPS = 200, 100
_CLOCK_SLACK = 0.002  # start times are rounded to milliseconds
_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def learning_curves(data: PlotData) -> Spec:
    trials = data.history.trials
    numbers = np.flatnonzero([trial.n_reports for trial in trials])
    if len(numbers) > MAX_CURVES:
        tops = np.intersect1d(numbers, data.ranked(0)[:5])
        running = np.intersect1d(numbers, data.having(Status.RUNNING))[-MAX_CURVES // 2 :]
        others = np.random.default_rng(0).permutation(numbers)[: MAX_CURVES - 5 - len(running)]
        numbers = np.unique(np.concatenate([tops, running, others]))
    curves = {n: _thinned(np.array(trials[n].reports, dtype=float)) for n in numbers.tolist()}
    # What is reported may be a loss although the goal is a score, so either end may be far off.
    reported = np.concatenate([[], *(curve[:, 1] for curve in curves.values())])
    scale = Scale.of(np.clip(reported, Scale.of(reported, -1).low, None), 1)
    traces = []
    for status, marker in style.MARKERS.items():
        members = np.intersect1d(numbers, data.having(status))
        if len(members):
            parts = [np.vstack([curves[number], [np.nan, np.nan]]) for number in members]
            x, y = np.vstack(parts).T
            width = 3 if status is Status.BEST else 1.2
            trace = line(x, scale.clip(y), str(status), color=marker["color"], width=width)
            lengths = [len(part) for part in parts]
            sizes = np.zeros(len(x), dtype=int)
            sizes[np.cumsum(lengths) - 2] = 5  # a dot where each curve ends
            trace |= {"mode": "lines+markers", "opacity": 1 if status is Status.BEST else 0.6}
            trace["marker"] = {"size": sizes.tolist(), "line": {"width": 0}, "opacity": 1}
            trace["customdata"] = np.repeat(members, lengths).tolist()
            trace["hovertemplate"] = "Trial %{customdata}, step %{x}: %{y}"
            del trace["hoverinfo"]
            traces.append(trace)
    return figure(traces, titled("step"), titled("reported value", scale.is_log), 380)


def _thinned(reports: Floats) -> Floats:
    rows = np.linspace(0, len(reports) - 1, min(len(reports), _MAX_STEPS))
    return reports.take(rows.round().astype(int), axis=0)


def spans(data: PlotData) -> tuple[Ints, Floats, Floats]:
    """The trials that ran here, with their starts and ends in seconds from the first start.

    One that is still running reaches to the last moment that the log knows of.
    """
    trials = [t for t in data.history.trials if t.started is not None and not t.added]
    numbers = np.array([trial.number for trial in trials], dtype=int)
    starts = np.array([trial.started for trial in trials], dtype=float)
    starts -= starts.min(initial=np.inf)
    ends = starts + [trial.duration or 0 for trial in trials]
    ends[np.isin(numbers, data.having(Status.RUNNING))] = ends.max(initial=0)
    return numbers, starts, ends


def timeline(data: PlotData) -> Spec:
    numbers, starts, ends = spans(data)
    lanes = assign_lanes(starts, ends)
    unit = next(
        (unit for unit, size in _UNITS.items() if ends.max(initial=0) > 3 * size), "seconds"
    )
    is_drawn, traces = numbers >= numbers[-style.MAX_MARKERS :].min(initial=len(data.values)), []
    for status, marker in style.MARKERS.items():
        rows = is_drawn & np.isin(numbers, data.having(status))
        if rows.any():
            bars: Spec = {"type": "bar", "orientation": "h", "name": str(status), "width": 0.7}
            bars["base"] = style.listed(starts[rows] / _UNITS[unit])
            bars["x"] = style.listed((ends - starts)[rows] / _UNITS[unit])
            bars["y"], bars["hoverinfo"] = lanes[rows].tolist(), "text"
            bars["hovertext"] = style.tooltips(data, numbers[rows], [])
            # White edges part wide bars, but would wipe out thin ones.
            is_wide = (ends - starts)[rows].mean() > np.ptp(starts[is_drawn]) / 200
            edge = {"color": "white" if is_wide else marker["color"], "width": 0.8}
            traces.append(bars | {"marker": {"color": marker["color"], "line": edge}})
    n_lanes = int(lanes.max(initial=1))
    y = titled("worker") | {"range": [n_lanes + 0.5, 0.5], "showgrid": False}
    y |= {"tick0": 1, "dtick": n_lanes // 16 + 1}
    height = min(120 + 28 * n_lanes, 560)
    return figure(traces, titled(f"{unit} since the start"), y, height, barmode="overlay")


def assign_lanes(starts: Floats, ends: Floats) -> Ints:
    """From 1. The log names no workers, so each trial takes the lane that has been free longest."""
    lanes = np.zeros(len(starts), dtype=int)
    busy: list[tuple[float, int]] = []
    for row in np.argsort(starts, kind="stable"):
        is_free = busy and busy[0][0] <= starts[row] + _CLOCK_SLACK
        lanes[row] = heapq.heappop(busy)[1] if is_free else len(busy) + 1
        heapq.heappush(busy, (ends[row], lanes[row]))
    return lanes
