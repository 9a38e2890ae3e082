"""Creating a study from a command's options, or resuming one with them."""

import re
import shlex
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from dialin.cli.arguments import UsageError
from dialin.core.goals import Goals, Limits, read_goals
from dialin.core.history import History, Setup
from dialin.engine.declaration import searchable_space
from dialin.space.records import rebuild_specs, record_space
from dialin.space.space import Space
from dialin.study import Study, load

_LIMIT = re.compile(r"(.+?)\s*(<=|>=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)", re.IGNORECASE)
_ARITHMETIC = re.compile(r"[\w)] *(?:[+^]|\*+) *[-\w(.]|[\w)] +[-/] +[\w(.]")
_OPERAND = re.compile(r"(?<![^\W\d])(?!e-?\d)[^\W\d][\w.]*+(?!\()")  # a name, but no function's


def goals_for(options: Namespace, earlier: Study | None) -> Goals:
    """The goals given, or else the study's own. They are settled by its first result."""
    if not options.goals:
        if earlier is None:
            raise UsageError("Name the result with --minimize METRIC or --maximize METRIC.")
        return earlier.history.goals
    goals = read_goals(dict(options.goals))
    if len(goals) < len(options.goals):
        raise UsageError("--minimize and --maximize name the same metric twice.")
    if earlier is None:
        return goals
    began = earlier.history.goals
    if goals != began and earlier.history.has_results:
        flags = shlex.join(word for metric, way in began.items() for word in (f"--{way}", metric))
        raise ValueError(
            f"Cannot resume {earlier.location} with another direction or metric. Go on with"
            f" {flags}, as it began, or start a new study with another --name or file."
        )
    return began if goals == began else goals  # in their stored order


def limits_for(options: Namespace, earlier: Study | None, parameters: Sequence[str]) -> Limits:
    """The limits given, or else the study's own."""
    if not options.limit:
        return earlier.history.limits if earlier else {}
    limits, goals = _read_limits(options.limit), goals_for(options, earlier)
    for name in limits:
        if name not in goals:
            _check_is_metric(name, parameters, list(goals))
    return limits


def _check_is_metric(name: str, parameters: Sequence[str], goals: Sequence[str]) -> None:
    """`val/loss` and `top-1` are names, but `a/b` is none if `a` and `b` are known."""
    operands = {name} if name in parameters else set(_OPERAND.findall(name))
    is_all_known = bool(operands) and operands <= {*parameters, *goals}
    is_arithmetic = bool(_ARITHMETIC.search(name))
    if (is_all_known or is_arithmetic) and not operands.isdisjoint(parameters):
        raise UsageError(
            f"--limit bounds a result, so it cannot keep the parameters in {name!r} in bounds."
            " Narrow their ranges, or give that quantity as a result under a name of its own, and"
            " limit that. In Python, constraint= rules points out before they run."
        )
    if is_arithmetic or (is_all_known and len(operands) > 1):
        raise UsageError(
            f"--limit bounds one result, and does not compute {name!r}. Give that quantity as a"
            " result under a name of its own, and limit that."
        )


def set_up(options: Namespace, spec: Any, goals: Goals, earlier: Study | None) -> Study:
    """Create or resume a study. What the options leave out stays as it was."""
    known = earlier.history if earlier else History(Setup(None))
    limits = limits_for(options, earlier, Space(spec).names)
    sampler = options.sampler or known.notes.get("sampler", "auto")
    if sampler.lower() == "gradient":
        raise UsageError("The gradient sampler needs slopes, which only Python objectives give.")
    if shared := [name for name in Space(spec).names if name in goals or name in limits]:
        raise ValueError(f"{shared[0]!r} is both a parameter and a result. Rename one of them.")
    if earlier and goals != known.goals:
        earlier.set_direction(goals)
    study = Study(
        spec,
        goals,
        sampler=sampler,
        seed=options.seed,
        storage=options.file,
        name=options.name,
        limits=limits,
        allow_repeats=options.allow_repeats or known.allow_repeats,
    )
    study.annotate(sampler=sampler)
    return study


def stored_spec(options: Namespace) -> list[dict[str, Any]]:
    """The study's own space, as `Study` takes one."""
    return rebuild_specs(record_space(searchable_space(load(options.file, options.name).history)))


def _read_limits(rules: list[str]) -> Limits:
    limits: Limits = {}
    for rule in rules:
        if not (match := _LIMIT.fullmatch(rule.strip())) or re.search("[<>]", match[1]):
            raise UsageError(
                f"--limit {rule!r} should be like 'memory<=500' or 'recall>=0.9', in quotes."
            )
        metric, bound = match[1], float(match[3])
        low, high = limits.get(metric, (None, None))
        limits[metric] = (low, bound) if match[2] == "<=" else (bound, high)
    return limits
