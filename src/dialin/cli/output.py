"""What commands print: tables, spaces and JSON."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from dialin.analysis.text import shown
from dialin.core.goals import shown_limits
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.space.records import Record

NEVER_BEST = "so guiding the search but never named best"

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_CHOICES_SHOWN = 20


def one_line(text: str) -> str:
    return visible(" ".join(text.splitlines()))


def visible(text: str) -> str:
    """Control characters spelt out, so that stored text cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def print_lines(text: str) -> None:
    print("\n".join(map(visible, text.split("\n"))))


def print_json(value: Any) -> None:
    """Strict JSON: NaN and the infinities become null."""
    print(msgspec.json.format(msgspec.json.encode(value), indent=0).decode(), flush=True)


def as_text(label: Any) -> str:
    """A value in full, as a program's argument or a spreadsheet's cell."""
    if isinstance(label, bool | list | dict):
        return msgspec.json.encode(label).decode()
    return str(label)


def brief(label: Any) -> str:
    return shown(label) if isinstance(label, float) else as_text(label)


def pairs(named: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={brief(value)}" for name, value in named.items())


def needed_metrics(history: History) -> list[str]:
    """The metrics that every result must have: the goals, then those with a limit."""
    return list(dict.fromkeys([*history.goals, *history.limits]))


def results_of(history: History, trial: Trial) -> dict[str, float]:
    """The goals first, then any other metrics."""
    return dict(zip(history.goals, trial.values, strict=False)) | trial.metrics


def outcome_of(history: History, trial: Trial) -> str:
    if trial.state is State.COMPLETE:
        return pairs(results_of(history, trial))
    return f"failed ({trial.cause})" if trial.state is State.FAILED else state_of(history, trial)


def state_of(history: History, trial: Trial) -> str:
    if trial.number in history.released:
        return "interrupted"
    return "open" if trial.state is State.RUNNING and trial.number in history.asked else trial.state


def trial_json(history: History, trial: Trial) -> dict[str, Any]:
    return {
        "number": trial.number,
        "state": trial.state,
        "value": trial.value,
        "params": history.labels[trial.number],
        "metrics": results_of(history, trial),
        "error": trial.cause,
        "duration": trial.duration,
        "notes": trial.notes,
    }


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(map(str.ljust, row, widths)).rstrip())


def print_trials(history: History, trials: Sequence[Trial], with_results: bool = True) -> None:
    names = history.space.names
    metrics = needed_metrics(history)
    rows = [["trial", "state", *metrics, *names] if with_results else ["trial", *names]]
    for trial in trials:
        row, labels = [str(trial.number)], history.labels[trial.number]
        if with_results:
            results = results_of(history, trial)
            row += [state_of(history, trial), *(brief(results.get(m, "-")) for m in metrics)]
        rows.append(row + [brief(labels.get(name, "-")) for name in names])
    print_table(rows)


def print_space(history: History) -> None:
    """The goals and the space, as they were understood."""
    assert history.scope is not None
    goals = " and ".join(f"{way} {metric}" for metric, way in history.goals.items())
    limits = f", keeping {shown_limits(history.limits)}" if history.limits else ""
    print_lines(f"Searching to {goals}{limits}, over:")
    for index, group in enumerate(history.scope.space):
        if index:
            print("or over:")
        print_table([[name, _described(record)] for name, record in group.items()], indent="  ")


def _described(record: Record) -> str:
    conditions = [f"{each['parent']} is {_values(each)}" for each in record.get("when", [])]
    remarks = f", only when {' and '.join(conditions)}" if conditions else ""
    if "default" in record:
        remarks = f", default {as_text(record['default']) or repr('')}{remarks}"
    if "drawn" in record:
        return f"{record['text']}{remarks}"
    if "choices" in record:
        return f"{'one of' if len(record['choices']) > 1 else 'always'} {_values(record)}{remarks}"
    is_whole, step = type(record["low"]) is int, record.get("step")
    text = f"{'whole' if is_whole else 'real'} numbers {_values(record)}"
    if step is not None and not (is_whole and step == 1):
        text += f" in steps of {step}"
    if "log" in record:
        text += ", log scale"
    return text + remarks


def _values(record: Record) -> str:
    if "choices" not in record:
        return f"from {record['low']} to {record['high']}"
    choices = record["choices"]
    text = " | ".join(as_text(choice) or "''" for choice in choices[:_CHOICES_SHOWN])
    if len(choices) > _CHOICES_SHOWN:
        text += f" | ... ({len(choices):,} in all)"
    return text
