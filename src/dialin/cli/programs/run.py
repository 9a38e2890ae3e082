"""The `run` command."""

import hashlib
import re
import shlex
import shutil
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from dialin.cli.arguments import UsageError
from dialin.cli.output import needed_metrics, print_lines, print_space
from dialin.cli.programs.logs import logs_beside, writing
from dialin.cli.programs.objective import Program, ProgramExecutor
from dialin.cli.programs.result_file import alone_in
from dialin.cli.programs.sources import sources
from dialin.cli.programs.stored import (
    Notes,
    command_in,
    print_best_commands,
    shown_command,
    unused_folder_name,
)
from dialin.cli.programs.template import BUILT_IN, Placeholder, Template, is_switch
from dialin.cli.programs.trial_printer import TrialPrinter
from dialin.cli.programs.units import Units
from dialin.cli.settings import goals_for, limits_for, set_up, stored_spec
from dialin.cli.space_file import read_space
from dialin.cli.studies import atomically
from dialin.core.history import History
from dialin.core.redaction import redact_command
from dialin.core.source_digest import digest_of_files
from dialin.core.trial import State
from dialin.errors import did_you_mean
from dialin.space.space import Space
from dialin.study import Study, resumable


def run(options: Namespace) -> None:
    earlier = resumable(options.file, options.name)
    _check_options(options, earlier)
    template, goals = Template(options.program), goals_for(options, earlier)
    spec = _spec(options, template, earlier)
    parameters = Space(spec).names if spec else []
    template.bind(parameters)
    _check_program(template)
    _check_patterns(options, [*goals, *limits_for(options, earlier, parameters), *options.record])
    result = _result_path(options, parameters)
    command = {"command": template.masked().outline, "reading": _reading(options)}
    if earlier and not options.new_command:
        _check_same_command(earlier, command)
    study = set_up(options, spec, goals, earlier)
    atomically(study, lambda draft: _note_command(draft, options, command))
    history, logs = study.history, logs_beside(options.file)
    template.switches = history.notes["switches"]
    program = Program(
        template,
        logs / history.notes["logs"],
        needed=needed_metrics(history),
        optional=options.record,
        patterns=dict(options.pattern),
        result=result,
        reports=options.prune,
        source_digest=_digest(template, command),
    )
    with writing(program.folder):
        program.folder.mkdir(parents=True, exist_ok=True)
    with alone_in(logs) if result and _is_shared(result, parameters) else nullcontext():
        print_space(history)
        print_lines(f"Running: {shlex.join(command['command'])}\nLogs: {program.folder}")
        try:
            _search(study, program, options)
            print_lines(f"\n{study}")
        finally:
            print_best_commands(study.history, options.file)


def _search(study: Study, program: Program, options: Namespace) -> None:
    history = study.history
    bounded = set(history.limits)
    if options.target is not None:
        bounded.update(history.goals)
    units = Units(study, bounded, program.units_so_far)
    retry_failed = None
    if options.retry_failed or options.new_points:
        retry_failed = options.retry_failed
    study.optimize(
        program,
        options.trials,
        more_trials=options.more_trials,
        timeout=options.timeout,
        target=options.target,
        patience=options.patience,
        callbacks=[TrialPrinter(options.prune)],
        retry_failed=retry_failed,
        executor=ProgramExecutor(program, units, options.jobs, options.devices),
        trial_timeout=options.trial_timeout,
        pruner="auto" if options.prune else None,
        progress=sys.stderr.isatty(),
    )


def _check_options(options: Namespace, earlier: Study | None) -> None:
    if not options.program:
        notes = earlier.history.notes if earlier else {}
        hint = "See `dialin run --help`."
        if "logs" in notes:
            hint = f"It last ran: {shown_command(notes)}"
        raise UsageError(f"Give the program to run, after --. {hint}")
    if options.trials is not None and options.more_trials is not None:
        raise UsageError("Give --trials (the study's total) or --more-trials, not both.")
    if options.jobs == 0:
        raise UsageError("--jobs 0 would run nothing. Give 1 or more, or -1 for one per core.")


def _spec(options: Namespace, template: Template, earlier: Study | None) -> Any:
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
    is_tuned = any(isinstance(part, Placeholder) for part in template.words[0])
    if shutil.which(name) or (is_tuned and not re.search(r"[=\s]", name)):
        return
    hint = "Check its name and the PATH."
    if Path(name).is_file():
        hint = "Put its interpreter in front, or make it executable and give its path."
    elif re.search(r"[=\s]", name):
        hint = "No shell runs it: give each word apart, and set variables with `env NAME=VALUE`."
    raise ValueError(f"Cannot run {redact_command([name])[0]!r}. {hint}")


def _check_patterns(options: Namespace, metrics: list[str]) -> None:
    names = [name for name, _ in options.pattern]
    for name in names:
        if name not in metrics:
            raise UsageError(
                f"--pattern is for {name!r}, which is no goal, --limit or --record."
                f" {did_you_mean(name, metrics)}"
            )
        if names.count(name) > 1:
            raise UsageError(f"{name!r} has more than one --pattern.")


def _result_path(options: Namespace, parameters: list[str]) -> Template | None:
    if options.result is None:
        return None
    result = Template([options.result])
    if result.inline or not options.result:
        raise UsageError("--result takes a path, such as '{dir}/result.json', with no ranges.")
    result.check_names(parameters)
    n_jobs = len(options.devices or [None]) if options.jobs is None else options.jobs
    if n_jobs != 1 and _is_shared(result, parameters):
        raise UsageError(
            f"Trials that run at once would all write {options.result}. Put {{dir}} or {{trial}} in"
            " the path, here and in the program's arguments, or use --jobs 1."
        )
    return result


def _is_shared(path: Template, parameters: list[str]) -> bool:
    return not any(name in BUILT_IN and name not in parameters for name in path.names)


def _reading(options: Namespace) -> list[str]:
    """The options that say how a result is read."""
    words = [f"--pattern={name}={regex.pattern}" for name, regex in sorted(options.pattern)]
    return words if options.result is None else [*words, f"--result={options.result}"]


def _check_same_command(earlier: Study, command: Notes) -> None:
    notes = earlier.history.notes
    if "logs" in notes and command_in(notes) != command_in(command) and earlier.history.has_results:
        raise ValueError(
            f"Cannot resume {earlier.location} with another command, --pattern or --result: it ran"
            f" `{shown_command(notes)}`. Go on with that, start a new study with another --name or"
            " file, or add --new-command if the results still compare."
        )


def _digest(template: Template, command: Notes) -> str:
    parts = [*command_in(command), digest_of_files(sources(template.outline))]
    return f"command:{hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]}"


def _note_command(study: Study, options: Namespace, command: Notes) -> None:
    history = study.history
    is_new = "logs" in history.notes and command_in(history.notes) != command_in(command)
    if is_new and not history.digest:  # trials with no digest would be taken for this command's
        study.note_objective("command:earlier")
    logs = history.notes.get("logs") or unused_folder_name(options.file, options.name)
    # The template has masked the command. Masking it again could swallow a placeholder.
    study.annotate({**command, "logs": logs, "switches": _switches(history, command)})


def _switches(history: History, command: Notes) -> list[str]:
    """By their choices. Where a command's empty value has given a result, it keeps its meaning."""
    assert history.scope is not None
    records = [pair for group in history.scope.space for pair in group.items()]
    names = {name for name, record in records if is_switch(record.get("choices", []))}
    if "logs" in history.notes and command_in(history.notes) == command_in(command):
        complete = (trial for trial in history.trials if trial.state is State.COMPLETE)
        empty = {name for t in complete for name, v in history.labels[t.number].items() if v == ""}
        names |= empty.intersection(history.notes.get("switches", empty))
    return sorted(names)
