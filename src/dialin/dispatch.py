"""Which trials start next: interrupted ones, then retries, then the queue, then the sampler's."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from dialin.events import Started
from dialin.history import History
from dialin.journal import now
from dialin.samplers.base import Sampler


def next_starts(
    history: History,
    sampler: Sampler,
    n: int,
    owner: str | None,
    budget: int | None = None,
    retries: Sequence[int] = (),
) -> list[Started]:
    """Up to `n` starts, of which the new trials keep the study within `budget`.

    A call returns known points or the sampler's, never both, so that the sampler sees the others
    as pending. It returns none when nothing is left to start.
    """
    again = [*sorted(history.released), *islice(retries, n)][:n]
    starts = [
        Started(number, history.labels[number], now(), history.trials[number].attempt + 1, owner)
        for number in again
    ]
    room = n - len(starts) if budget is None else min(n - len(starts), budget - history.n_counted)
    if room <= 0:
        return starts
    first = len(history.trials)
    for number, position in enumerate(islice(runnable_queue(history), room), first):
        entry = history.queue[position]
        starts.append(Started(number, entry.params, now(), 0, owner, position, None, entry.outside))
    if starts:
        return starts
    assert history.space is not None
    proposals = sampler.propose(history.space, history, room, random_stream(history.seed, first))
    return [
        Started(number, proposal.labels, now(), owner=owner, hints=proposal.hints or None)
        for number, proposal in enumerate(proposals, first)
    ]


def runnable_queue(history: History) -> Iterator[int]:
    """Entries from before a change of space wait until they fit again."""
    assert history.space is not None
    for position, entry in history.queue.items():
        if entry.outside or history.space.contains(entry.params):
            yield position


def random_stream(seed: int, *keys: int) -> np.random.Generator:
    """Independent of everything but its arguments, so a resumed run draws as an unbroken one."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=keys))


def trial_seed(seed: int, number: int) -> int:
    """31 bits, which every library accepts."""
    return int(np.random.SeedSequence(seed, spawn_key=(number, 0)).generate_state(1)[0]) >> 1
