"""The `new`, `ask` and `tell` commands."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from dialin.cli.arguments import UsageError
from dialin.cli.output import (
    NEVER_BEST,
    brief,
    needed_metrics,
    outcome_of,
    pairs,
    print_json,
    print_lines,
    print_space,
    print_trials,
    trial_json,
)
from dialin.cli.sheets.cells import Spellings, read_number
from dialin.cli.sheets.entries import Entry, record, what_is_new
from dialin.cli.studies import command_line, open_study
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.engine.declaration import searchable_space
from dialin.engine.telling import NO_CAUSE, find_trial
from dialin.errors import did_you_mean
from dialin.study import resumable

_OPEN_TRIALS_SHOWN = 20


def new(options: Namespace) -> None:
    from dialin.cli.settings import goals_for, set_up, stored_spec
    from dialin.cli.space_file import read_space

    earlier = resumable(options.file, options.name)
    if earlier and not options.update:
        raise ValueError(
            f"There is already {earlier.location}. Add --update to change its space and keep its"
            " trials, or start a new study with another --name or file."
        )
    if not (options.space or earlier):
        raise UsageError("Give the parameters with --space FILE. See `dialin new --help`.")
    spec = read_space(options.space) if options.space else stored_spec(options)
    print_space(set_up(options, spec, goals_for(options, earlier), earlier).history)
    print_lines(f"Next: {command_line('ask', options)}")


def ask(options: Namespace) -> None:
    study = open_study(options)
    if (sampler := study.notes.get("sampler", "auto")) != "auto":
        study = open_study(options, sampler=sampler)
    trials, history = study.ask_batch(options.n), study.history
    if options.json:
        return print_json([{"number": trial.number, "params": trial.params} for trial in trials])
    print_trials(history, trials, with_results=False)
    print()
    if len(trials) < options.n:
        print(f"The space had only {len(trials):,} untried left.")
    if others := [n for n in history.pending if n not in {trial.number for trial in trials}]:
        more = ", ..." if len(others) > _OPEN_TRIALS_SHOWN else ""
        print(f"Also open: {', '.join(map(str, others[:_OPEN_TRIALS_SHOWN]))}{more}")
    names = needed_metrics(history)
    results = " ".join(f"{name}=..." for name in names) if names[1:] else names[0].upper()
    return print_lines(f"Then: {command_line('tell', options, f'{trials[0].number} {results}')}")


def tell(options: Namespace) -> None:
    study, number = open_study(options), options.number
    history = study.history
    if options.set:
        searchable_space(history)
    before = find_trial(history, number)
    entry, was = _entry(options, history), _state(history, before)
    if before.state is not State.RUNNING and not options.amend:
        raise ValueError(
            f"Trial {number} has ended already: {outcome_of(history, before)}. Add --amend to"
            " correct it."
        )
    if change := what_is_new(history, before, entry):
        record(study, before, change)
    history = study.history
    trial = history.trials[number]
    if options.json:
        return print_json(trial_json(history, trial))
    print_lines(f"Trial {number}: {_state(history, trial)}")
    if before.state is not State.RUNNING or entry.params:
        print_lines(f"Before:  {was}")
    if number in history.outside:
        print(f"It lies outside the space, {NEVER_BEST}.")
    if best := history.best:
        print(f"Best so far: {brief(best.value)}, in trial {best.number}")
    return None


def _state(history: History, trial: Trial) -> str:
    return f"{outcome_of(history, trial)}, with {pairs(history.labels[trial.number])}"


def _entry(options: Namespace, history: History) -> Entry:
    if options.failed is not None and options.results:
        raise UsageError("Give a result or --failed, not both.")
    if options.failed is None and not (options.results or options.set):
        raise UsageError("Give the result, or --failed, or --set NAME=VALUE.")
    error = None if options.failed is None else options.failed.strip() or NO_CAUSE
    metrics = list(_metrics(options.results, history))
    if len(dict(metrics)) < len(metrics):
        raise UsageError("A result is given twice. Write others as METRIC=NUMBER.")
    return Entry(dict(_param(text, history) for text in options.set), dict(metrics), error)


def _metrics(words: list[str], history: History) -> Iterator[tuple[str, float]]:
    needed = needed_metrics(history)
    for word in words:
        name, is_named, text = (part.strip() for part in word.rpartition("="))
        if not is_named and len(history.goals) > 1:
            raise UsageError(f"Name each result, as in {' '.join(f'{n}=...' for n in needed)}")
        if name in history.space.names and name not in needed:
            raise UsageError(f"{name!r} is a parameter. To change it, write --set {word}")
        try:
            yield name or needed[0], float(read_number(text, _mark(text)))
        except ValueError as error:
            hint = "Write it like 87.5, or add --failed if the trial gave no result"
            raise UsageError(f"The result {error}. {hint}.") from None


def _param(setting: str, history: History) -> tuple[str, Any]:
    name, is_named, text = setting.partition("=")
    if not is_named:
        raise UsageError(f"--set takes NAME=VALUE, not {setting!r}.")
    if name not in history.space.names:
        raise ValueError(
            f"There is no parameter {name!r}. {did_you_mean(name, history.space.names)}"
        )
    try:
        return name, Spellings(history.space, name).read(text, _mark(text))
    except ValueError as error:
        raise ValueError(f"--set {name}: {error}") from None


def _mark(text: str) -> str | None:
    """On a command line 1.234 is no thousand, but 1,234 may be."""
    return None if "," in text else "."
