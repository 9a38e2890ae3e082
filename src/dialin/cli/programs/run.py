"""The `run` command."""

import re
import shlex
import shutil
import sys
from argparse import Namespace
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from dialin.cli.arguments import UsageError
from dialin.cli.output import outcome_of, pairs, print_lines, print_space, visible
from dialin.cli.programs.objective import Program, Programs
from dialin.cli.programs.template import Slot, Template
from dialin.cli.settings import existing, goals_for, set_up, stored_spec
from dialin.cli.space_file import read_space
from dialin.cli.studies import journal_of
from dialin.events import Noted
from dialin.history import History
from dialin.journal import Journal
from dialin.space.space import Space
from dialin.study import Study
from dialin.trial import State, Trial


def run(options: Namespace) -> None:
    earlier = existing(options)
    _check_options(options, earlier)
    template, goals = Template(options.program), goals_for(options, earlier)
    spec = _spec(options, template, earlier)
    template.bind(Space(spec).names if spec else [])
    _check_program(template)
    if earlier and not options.new_command:
        _check_same_command(earlier, template)
    study = set_up(options, spec, goals, earlier)
    journal = journal_of(study)
    journal.write(lambda history: _notes(history, options, template))
    history = journal.history
    needed = list(dict.fromkeys([*history.goals, *history.limits]))
    program = stored_program(history, options.file)
    program = replace(program, needed=needed, optional=options.record, reports=options.prune)
    program.folder.mkdir(parents=True, exist_ok=True)
    print_space(history)
    print_lines(f"Running: {shlex.join(template.outline)}\nLogs: {program.folder}")
    try:
        _search(study, program, options)
        print_lines(f"\n{study}")
    finally:
        print_best_commands(journal.history, options.file)


def _search(study: Study, program: Program, options: Namespace) -> None:
    study.optimize(
        program,
        options.trials,
        more_trials=options.more_trials,
        timeout=options.timeout,
        target=options.target,
        patience=options.patience,
        callbacks=[_Commentary()],
        retry_failed=True if options.retry_failed else False if options.new_points else None,
        executor=Programs(program, options.jobs, options.devices),
        trial_timeout=options.trial_timeout,
        pruner="auto" if options.prune else None,
        progress=sys.stderr.isatty(),
    )


class _Commentary:
    """A line for each trial, and the end of the output of each that fails."""

    _has_failure = False

    def __call__(self, study: Study, trial: Trial) -> None:
        history = journal_of(study).history
        point = pairs(history.labels[trial.number])
        if trial.state is not State.FAILED:
            mark = "  (best so far)" * (history.best == trial)
            text = visible(f"{outcome_of(history, trial)}, with {point}{mark}")
            print(f"dialin: trial {trial.number}: {text}", file=sys.stderr)
        elif self._has_failure:  # the search itself shows the first
            cause, _, ending = str(trial.error).partition("\n")
            text = f"failed, with {visible(point)}\n{ending or cause}"
            print(f"dialin: trial {trial.number} {text}", file=sys.stderr)
        self._has_failure |= trial.state is State.FAILED


def stored_program(history: History, file: str) -> Program:
    return Program(Template(history.notes["command"]), _logs(file) / history.notes["logs"])


def print_best_commands(history: History, file: str) -> None:
    if "logs" in history.notes and (front := history.front):
        program, is_one = stored_program(history, file), len(history.goals) == 1
        print("\nBest command:" if is_one else "\nBest commands, none of which beats another:")
        for trial in front:
            if not is_one:
                print_lines(f"# trial {trial.number}: {outcome_of(history, trial)}")
            print(shlex.join(program.words_of(history, trial.number)))


def _check_options(options: Namespace, earlier: Journal | None) -> None:
    if not options.program:
        ran = earlier and earlier.history.notes.get("command")
        hint = f"It last ran: {shlex.join(ran)}" if ran else "See `dialin run --help`."
        raise UsageError(f"Give the program to run, after --. {hint}")
    if options.trials is not None and options.more_trials is not None:
        raise UsageError("Give --trials (the study's total) or --more-trials, not both.")
    if options.jobs == 0:
        raise UsageError("--jobs 0 would run nothing. Give 1 or more, or -1 for one per core.")


def _spec(options: Namespace, template: Template, earlier: Journal | None) -> Any:
    from_file = read_space(options.space) if options.space else {}
    if twice := [name for name in template.inline if name in from_file]:
        raise ValueError(
            f"{twice[0]!r} has values in both {options.space} and the command. Write just"
            f" {{{twice[0]}}} in the command."
        )
    spec = from_file | template.inline
    return spec if spec or earlier is None else stored_spec(options)


def _check_program(template: Template) -> None:
    name = template.outline[0]
    is_tuned = any(isinstance(part, Slot) for part in template.words[0])
    if shutil.which(name) or (is_tuned and not re.search(r"[=\s]", name)):
        return
    hint = "Check its name and the PATH."
    if Path(name).is_file():
        hint = "Put its interpreter in front, or make it executable and give its path."
    elif re.search(r"[=\s]", name):
        hint = "No shell runs it: give each word apart, and set variables with `env NAME=VALUE`."
    raise ValueError(f"Cannot run {name!r}. {hint}")


def _check_same_command(earlier: Journal, template: Template) -> None:
    ran = earlier.history.notes.get("command")
    if ran and ran != template.outline and earlier.history.has_results:
        raise ValueError(
            f"Cannot resume {earlier.storage} with another command: it ran `{shlex.join(ran)}`."
            " Go on with that, start a new study with another --name or file, or add --new-command"
            " if the results still compare."
        )


def _logs(file: str) -> Path:
    return Path(f"{file}.logs").expanduser()


def _notes(history: History, options: Namespace, template: Template) -> list[Noted]:
    """A new study gets a new folder, so that it never meets a deleted study's checkpoints."""
    stem = re.sub(r"[^\w-]", "_", options.name or "default")[:100]
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    unused = (name for name in names if not (_logs(options.file) / name).exists())
    notes = {"command": template.outline, "logs": history.notes.get("logs") or next(unused)}
    return [Noted(notes)] if history.notes | notes != history.notes else []
