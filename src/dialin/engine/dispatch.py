"""Which trials start next: interrupted ones, the queue, the defaults, retries, then the sampler's.

Whatever its source, a point starts only if it fits this process's space and constraint.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from dialin.core.events import Finished, Released, Started, ending, now
from dialin.core.history import History
from dialin.core.trial import Trial
from dialin.errors import SpaceError
from dialin.samplers.base import Sampler
from dialin.samplers.screening import UnusableSamplerError, screened_proposals
from dialin.space.defaults import defaults_hint, feasible_defaults
from dialin.space.labels import Labels, point_key
from dialin.space.space import Space
from dialin.space.validation import read_point
from dialin.storage.owners import is_alive

MAX_DRIVER_DEATHS = 5  # during one trial, before it counts as their cause and fails
_DEFAULTS_STREAM = 2  # keeps these random numbers apart from the samplers' and the queue's


def next_starts(
    history: History,
    sampler: Sampler,
    n: int,
    owner: str | None,
    budget: int | None = None,
    retries: Iterable[Trial] = (),
) -> list[Started]:
    """Up to `n` starts, of which the new trials keep the study within `budget`.

    A call returns starts of one kind only, so that the sampler sees the others as pending.
    It returns none when nothing is left to start.
    """
    first, n_new = len(history.trials), n if budget is None else min(n, budget - history.n_counted)
    # Defaults that cannot run are refused before anything else has started.
    defaults = _untried_defaults(history) if n_new > 0 else None
    interrupted = (number for number in sorted(history.released) if _may_rerun(history, number))
    if numbers := list(islice(interrupted, n)):
        return _again(history, numbers, owner)
    if queued := list(islice(runnable_queue(history), max(n_new, 0))):
        return [
            _from_queue(history, number, position, owner)
            for number, position in enumerate(queued, first)
        ]
    if defaults is not None:
        hints = {defaults_hint(history.space): first}
        return [Started(first, defaults, now(), owner=owner, hints=hints)]
    # A retry is due until someone, perhaps another process, has started a further attempt.
    due = (trial.number for trial in retries if history.trials[trial.number] == trial)
    if numbers := list(islice((number for number in due if _may_rerun(history, number)), n)):
        return _again(history, numbers, owner)
    if n_new <= 0:
        return []
    try:
        proposals = screened_proposals(sampler, history, n_new, random_stream(history.seed, first))
    except UnusableSamplerError:
        if owner and owner in history.owners.values():
            return []  # the running trials end first, and their results may change its mind
        raise
    return [
        Started(number, proposal.labels, now(), owner=owner, hints=proposal.hints or None)
        for number, proposal in enumerate(proposals, first)
    ]


def _untried_defaults(history: History) -> Labels | None:
    """The point of the defaults, unless a trial was started for them or has that point anyway."""
    space = history.space
    if not space.with_defaults or defaults_hint(space) in history.memory:
        return None
    name = f"defaults for seed {history.seed}"
    if name not in history.cache:
        rng = random_stream(history.seed, 0, _DEFAULTS_STREAM)
        history.cache[name] = feasible_defaults(space, rng)
    labels: Labels = history.cache[name]
    return None if history.visits[point_key(labels)] else labels


def _may_run(space: Space, labels: Labels, may_exceed_bounds: bool) -> bool:
    """A point that was enqueued beyond the bounds is excused those, and nothing else."""
    if not may_exceed_bounds:
        return space.contains(labels)
    try:
        read_point(space, labels)
    except SpaceError:
        return False
    return space.is_feasible(labels)


def _may_rerun(history: History, number: int) -> bool:
    # Not by `history.outside`: the process that last set that may have another constraint.
    return _may_run(history.space, history.labels[number], number in history.wanted_outside)


def _from_queue(history: History, number: int, position: int, owner: str | None) -> Started:
    entry = history.queue[position]
    is_outside = entry.outside and not history.space.contains(entry.params)
    return Started(number, entry.params, now(), owner=owner, queued=position, outside=is_outside)


def _again(history: History, numbers: list[int], owner: str | None) -> list[Started]:
    return [
        Started(number, history.labels[number], now(), history.trials[number].attempt + 1, owner)
        for number in numbers
    ]


def recoveries(history: History) -> list[Released | Finished]:
    """Events that free the trials of dead drivers, and fail those that cannot run again."""
    events: list[Released | Finished] = []
    orphans = [n for n, owner in history.owners.items() if owner and not is_alive(owner)]
    for number in [*orphans, *history.released]:
        if not _may_rerun(history, number):
            error = "It was interrupted, and the space or constraint has since ruled it out"
            events.append(ending(number, history.trials[number].attempt, None, error))
        elif number in orphans:
            cause = "The program died while this trial ran"
            events.append(after_loss(history, number, cause, MAX_DRIVER_DEATHS))
    return events


def after_loss(history: History, number: int, cause: str, limit: int) -> Released | Finished:
    """A lost trial runs again, but only so often: it may be what brings its machine down."""
    attempt = history.trials[number].attempt
    if history.times_lost[number] + 1 < limit:
        return Released(number, attempt, lost=True)
    first, _, rest = cause.partition("\n")
    return ending(number, attempt, None, f"{first} (lost {limit} times)\n{rest}".strip())


def runnable_queue(history: History) -> Iterator[int]:
    """Entries from before a change of space or constraint wait until they fit again."""
    for position, entry in history.queue.items():
        if _may_run(history.space, entry.params, entry.outside):
            yield position


def random_stream(seed: int, *keys: int) -> np.random.Generator:
    """Independent of everything but its arguments, so a resumed run draws as an unbroken one."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=keys))


def trial_seed(seed: int, number: int) -> int:
    """31 bits, which every library accepts."""
    return int(np.random.SeedSequence(seed, spawn_key=(number, 0)).generate_state(1)[0]) >> 1
