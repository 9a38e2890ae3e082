"""Creating a study in a log, or checking that it is the one already there."""

import secrets

from msgspec.structs import replace

from dialin.core.events import Created, Event, Noted, Reseeded, Scoped
from dialin.core.goals import Goals, Limits, direction_of
from dialin.core.history import History
from dialin.space.records import record_space
from dialin.space.space import Space
from dialin.storage.journal import Journal
from dialin.storage.owners import is_alive

_FRESH = "or start a new study with another name= or file"


def declare(
    journal: Journal,
    goals: Goals,
    seed: int | None,
    limits: Limits | None,
    allow_repeats: bool | None,
) -> None:
    """Record today's space and settings. A setting of `None` stays as the log has it."""

    def decide(history: History) -> list[Event]:
        space = history.setup.space
        assert space is not None
        events: list[Event] = []
        if not history.n_events:
            events.append(Created(goals, secrets.randbits(32) if seed is None else seed))
        else:
            if _can_rename(history, goals):
                events.append(Created(goals, history.seed))
            else:
                _check_direction(journal, history, goals)
            _check_space(journal, history, space)
            if seed is not None and seed != history.seed:
                events.append(Reseeded(seed))
        scope = _scope(
            history,
            space,
            history.limits if limits is None else limits,
            history.allow_repeats if allow_repeats is None else allow_repeats,
        )
        earlier = history.scope and replace(history.scope, outside=tuple(sorted(history.outside)))
        return events if _same(scope, earlier) else [*events, scope]

    journal.write(decide)


def note_objective(journal: Journal, digest: str | None) -> None:
    """Record which version of the objective runs the trials from here on."""
    if digest is not None:
        journal.write(lambda history: [] if history.digest == digest else [Noted({}, digest)])


def _check_direction(journal: Journal, history: History, goals: Goals) -> None:
    if list(goals.items()) != list(history.goals.items()):
        raise ValueError(
            f"Cannot resume {journal.storage} with direction={direction_of(goals)!r}."
            f" Go on with direction={direction_of(history.goals)!r}, as it began, {_FRESH}."
        )


def _check_space(journal: Journal, history: History, space: Space) -> None:
    if history.labels and history.scope:
        names = dict.fromkeys(name for group in history.scope.space for name in group)
        if names.keys().isdisjoint(space.names):
            raise ValueError(
                f"Cannot resume {journal.storage}: it searches other parameters altogether"
                f" ({', '.join(names)}). Give it that space, {_FRESH}."
            )


def _can_rename(history: History, goals: Goals) -> bool:
    """A misspelt metric fails every trial, and must not poison the file."""
    is_renamed = bool(history.trials) and list(goals) != list(history.goals)
    is_searched = any(owner and is_alive(owner) for owner in history.owners.values())
    return is_renamed and not (history.has_results or is_searched)


def _scope(history: History, space: Space, limits: Limits, allow_repeats: bool) -> Scoped:
    earlier = history.scope
    records, is_constrained = record_space(space), space.constraint is not None
    # A constraint is code, so it may have changed without a trace.
    if earlier and _same(earlier.space, records) and not (earlier.constrained or is_constrained):
        outside = sorted(history.outside)
    else:
        _, fits = space.encode(history.labels)
        outside = [
            number
            for number, labels in enumerate(history.labels)
            if not (fits[number] and space.is_feasible(labels))
        ]
    return Scoped(records, is_constrained, tuple(outside), limits or None, allow_repeats)


def _same(first: object, second: object) -> bool:
    """Unlike `==`, this tells `True` from 1, and takes NaN for itself."""
    return repr(first) == repr(second)
