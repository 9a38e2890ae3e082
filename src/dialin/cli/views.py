"""The commands that only read: `show`, `best`, `report` and `dashboard`."""

import sys
from argparse import Namespace
from datetime import datetime
from pathlib import Path
from typing import Any

from dialin.analysis.text import edit_notice
from dialin.cli.output import (
    as_text,
    outcome_of,
    pairs,
    print_json,
    print_lines,
    print_space,
    print_table,
    print_trials,
    results_of,
    trial_json,
)
from dialin.cli.studies import check_not_the_study, command_line, open_study
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.engine.audit_trail import LogEntry
from dialin.engine.telling import find_trial
from dialin.study import Study

_LATEST = 20  # how many trials `show` lists, besides the open ones


def show(options: Namespace) -> None:
    study = open_study(options)
    history = study.history
    if options.number is not None:
        return _show_trial(study, find_trial(history, options.number), options)
    if options.json:
        if notice := edit_notice(history, history.front):
            print(notice, file=sys.stderr)
        return print_json(_study_json(history))
    print_space(history)
    trials = history.trials
    if not options.all:
        trials = [t for t in trials[:-_LATEST] if t.state is State.RUNNING] + trials[-_LATEST:]
    if trials:
        print()
        print_trials(history, trials)
    if n_hidden := len(history.trials) - len(trials):
        print(f"and {n_hidden:,} earlier, which --all lists")
    print_lines(f"\n{study}")
    return _print_commands(history, options)


def _study_json(history: History) -> dict[str, Any]:
    assert history.scope is not None
    return {
        "goals": history.goals,
        "limits": history.limits,
        "seed": history.seed,
        "space": [
            {
                name: {k: v for k, v in record.items() if k != "text"}
                for name, record in group.items()
            }
            for group in history.scope.space
        ],
        "best": [trial.number for trial in history.front],
        "trials": [trial_json(history, trial) for trial in history.trials],
    }


def _show_trial(study: Study, trial: Trial, options: Namespace) -> None:
    history, log = study.history, list(map(_entry_json, study.log(trial)))
    if options.json:
        return print_json(trial_json(history, trial) | {"reports": trial.reports, "log": log})
    print_lines(f"Trial {trial.number}: {outcome_of(history, trial)}")
    _print_params(history, trial)
    if trial.notes:
        print_lines(f"Notes: {pairs(trial.notes)}")
    if trial.error and (rest := trial.error.partition("\n")[2]):
        print_lines(rest)
    print("Log:")
    rows = [[each.get("time", ""), each["event"], pairs(each["said"])] for each in log]
    return print_table(rows, indent="  ")


def _entry_json(entry: LogEntry) -> dict[str, Any]:
    said = (entry.params or {}) | (entry.metrics or {})
    if entry.cause:
        said["error"] = entry.cause
    if entry.time is None:
        return {"event": entry.event, "said": said}
    time = datetime.fromtimestamp(entry.time).isoformat(" ", "seconds")
    return {"event": entry.event, "time": time, "said": said}


def best(options: Namespace) -> None:
    study = open_study(options)
    history = study.history
    if notice := edit_notice(history, history.front):
        print(notice, file=sys.stderr if options.json else sys.stdout)
    if len(history.goals) > 1:
        return _best_of_several(history, options)
    trial = study.best_trial
    if options.json:
        return print_json({"number": trial.number, "value": trial.value, "params": trial.params})
    print_lines(f"Trial {trial.number}: {outcome_of(history, trial)}")
    _print_params(history, trial)
    if any(history.loss(history.trials[n]) < history.loss(trial) for n in history.outside):
        print_lines(f"A trial outside the space did better: {command_line('show', options)}")
    return _print_commands(history, options)


def _best_of_several(history: History, options: Namespace) -> None:
    if not (front := history.front):
        raise ValueError(f"There is no best trial: none of the {len(history.trials)} qualifies.")
    if options.json:
        return print_json(
            [
                {"number": t.number, "values": results_of(history, t), "params": t.params}
                for t in front
            ]
        )
    print("No trial beats these on every goal:")
    print_trials(history, front)
    return _print_commands(history, options)


def _print_params(history: History, trial: Trial) -> None:
    labels = history.labels[trial.number]
    print_table([[name, f"= {as_text(label)}"] for name, label in labels.items()], indent="  ")


def _print_commands(history: History, options: Namespace) -> None:
    if "logs" in history.notes:
        from dialin.cli.programs.stored import print_best_commands

        print_best_commands(history, options.file)


def report(options: Namespace) -> None:
    study, file = open_study(options), Path(options.file)
    stem = "-".join([file.stem, *filter(None, [Path(options.name or "").name])])
    path = Path(options.output or file.with_name(f"{stem}.html")).expanduser()
    check_not_the_study(path, options)
    study.write_report(path)
    print_lines(f"Wrote {path}")


def dashboard(options: Namespace) -> None:
    from dialin.dashboard import serve

    port = {} if options.port is None else {"port": options.port}
    serve(options.file, options.name, **port)
