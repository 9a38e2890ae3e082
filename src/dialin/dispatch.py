"""Which trials start next: interrupted ones, then the queue, then retries, then the sampler's."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from dialin.events import Finished, Released, Started, ending, now
from dialin.history import History
from dialin.owners import is_alive
from dialin.samplers.base import Sampler
from dialin.trial import Trial

MAX_DRIVER_DEATHS = 5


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
    if history.released:
        return _again(history, sorted(history.released)[:n], owner)
    if queued := list(islice(runnable_queue(history), max(n_new, 0))):
        entries = [(position, history.queue[position]) for position in queued]
        return [
            Started(number, entry.params, now(), owner=owner, queued=place, outside=entry.outside)
            for number, (place, entry) in enumerate(entries, first)
        ]
    # A retry is due until someone, perhaps another process, has started a further attempt.
    due = (trial.number for trial in retries if history.trials[trial.number] == trial)
    if numbers := list(islice(due, n)):
        return _again(history, numbers, owner)
    if n_new <= 0:
        return []
    proposals = sampler.propose(history.space, history, n_new, random_stream(history.seed, first))
    return [
        Started(number, proposal.labels, now(), owner=owner, hints=proposal.hints or None)
        for number, proposal in enumerate(proposals, first)
    ]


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
        if number in history.outside and number not in history.wanted_outside:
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
    """Entries from before a change of space wait until they fit again."""
    for position, entry in history.queue.items():
        if entry.outside or history.space.contains(entry.params):
            yield position


def random_stream(seed: int, *keys: int) -> np.random.Generator:
    """Independent of everything but its arguments, so a resumed run draws as an unbroken one."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=keys))


def trial_seed(seed: int, number: int) -> int:
    """31 bits, which every library accepts."""
    return int(np.random.SeedSequence(seed, spawn_key=(number, 0)).generate_state(1)[0]) >> 1
