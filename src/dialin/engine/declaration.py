"""What a log says of the whole study: declaring it, checking it on resuming, and changing it."""

import secrets
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from dialin.core.events import Created, Event, Noted, Reseeded, Scoped
from dialin.core.goals import Goals, Limits, direction_of
from dialin.core.history import History
from dialin.core.json_values import as_json
from dialin.core.redaction import redact_notes
from dialin.errors import worded
from dialin.space.records import is_exact, record_space
from dialin.space.space import Space
from dialin.storage.journal import Journal
from dialin.storage.owners import is_alive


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


def set_goals(journal: Journal, goals: Goals) -> None:
    """Replace the goals, unless results have settled them."""

    def decide(history: History) -> list[Created]:
        if list(goals.items()) == list(history.goals.items()):
            return []
        if history.has_results:
            raise ValueError(
                "The direction cannot change once a trial has a result. Go on with"
                f" {direction_of(history.goals)!r}, {_start_afresh()}."
            )
        if _is_searched(history):
            raise ValueError("The direction cannot change during a search. Stop it first.")
        return [Created(goals, history.seed)]

    journal.write(decide)


def annotate(journal: Journal, unmasked: Mapping[str, Any], notes: Mapping[str, Any]) -> None:
    if not isinstance(unmasked, Mapping):
        raise TypeError(f"Notes need names, as in annotate(data={unmasked!r}).")
    new = as_json(unmasked) | redact_notes(as_json(notes))
    journal.write(lambda history: [] if history.notes | new == history.notes else [Noted(new)])


def note_objective(journal: Journal, digest: str) -> None:
    """Record which version of the objective runs the trials from here on."""
    if not isinstance(digest, str):
        raise TypeError(f'digest must be text, such as "data:2", not {digest!r}.')
    journal.write(lambda history: [] if history.digest == digest else [Noted({}, digest)])


def searchable_space(history: History) -> Space:
    """Today's space. Raises unless this program knows enough of it to place a point in it."""
    own, scope = history.setup.space, history.scope
    if history.space is own:
        return history.space
    is_stored_whole = scope is not None and not scope.constrained and is_exact(scope.space)
    if own and (own.constraint or history.setup.related or not is_stored_whole):
        raise ValueError(
            "Another program has changed this study's space. To search on, open the study"
            " again with the space that you want."
        )
    if not is_stored_whole:
        way_on = worded("To search on, use", "It can only be changed from Python, with")
        raise ValueError(
            "This study's space has a constraint, objects or distributions, which a file cannot"
            f" hold. {way_on} dialin.load(path, space=...)."
        )
    return history.space


def _start_afresh() -> str:
    return f"or start a new study with another {worded('name=', '--name')} or file"


def _check_direction(journal: Journal, history: History, goals: Goals) -> None:
    if list(goals.items()) != list(history.goals.items()):
        raise ValueError(
            f"Cannot resume {journal.storage} with direction={direction_of(goals)!r}."
            f" Go on with direction={direction_of(history.goals)!r}, as it began,"
            f" {_start_afresh()}."
        )


def _check_space(journal: Journal, history: History, space: Space) -> None:
    if history.labels and history.scope:
        names = dict.fromkeys(name for group in history.scope.space for name in group)
        if names.keys().isdisjoint(space.names):
            raise ValueError(
                f"Cannot resume {journal.storage}: it searches other parameters altogether"
                f" ({', '.join(names)}). Give it that space, {_start_afresh()}."
            )


def _can_rename(history: History, goals: Goals) -> bool:
    """A misspelt metric fails every trial, and must not poison the file."""
    is_renamed = bool(history.trials) and list(goals) != list(history.goals)
    return is_renamed and not (history.has_results or _is_searched(history))


def _is_searched(history: History) -> bool:
    return any(owner and is_alive(owner) for owner in history.owners.values())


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
