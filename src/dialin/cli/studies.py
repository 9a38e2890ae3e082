"""The study that a command names."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialin.cli.arguments import UsageError
from dialin.core.history import History, Setup
from dialin.core.trial import Trial
from dialin.storage.journal import Journal
from dialin.storage.sqlite import SqliteStorage

if TYPE_CHECKING:
    from dialin.study import Study


def open_journal(options: Namespace) -> Journal:
    """Enough for most commands, and it loads no sampler or executor."""
    journal = Journal(SqliteStorage(options.file, options.name, create=False), Setup(None))
    journal.read()
    return journal


def open_study(options: Namespace, **settings: Any) -> "Study":
    from dialin.study import load

    return load(options.file, options.name, **settings)


def journal_of(study: "Study") -> Journal:
    return study._journal


def trial_of(history: History, number: int) -> Trial:
    if number >= len(history.trials):
        last = f"the last is {len(history.trials) - 1}" if history.trials else "ask for one first"
        raise ValueError(f"There is no trial {number}: {last}.")
    return history.trials[number]


def command_line(command: str, options: Namespace, rest: str = "") -> str:
    """Another command on the same study, ready to paste."""
    name = [] if options.name is None else ["--name", options.name]
    return f"dialin {command} {shlex.join([options.file, *name])} {rest}".rstrip()


def check_not_the_study(output: Path, options: Namespace) -> None:
    if output.exists() and output.samefile(Path(options.file).expanduser()):
        raise UsageError(f"{output} is the study itself. Write to another file.")
