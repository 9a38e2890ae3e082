"""The study that a command names."""

import shlex
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from dialin.cli.arguments import UsageError
from dialin.errors import ConflictError
from dialin.study import Study, load

T = TypeVar("T")


def open_study(options: Namespace, **settings: Any) -> Study:
    return load(options.file, options.name, **settings)


def atomically(study: Study, change: Callable[[Study], T]) -> T:
    """Make a change in one transaction, and make it afresh if another program wrote first."""
    while True:
        with suppress(ConflictError), study.transaction() as draft:
            return change(draft)


def command_line(command: str, options: Namespace, rest: str = "") -> str:
    """Another command on the same study, ready to paste."""
    name = [] if options.name is None else ["--name", options.name]
    return f"dialin {command} {shlex.join([options.file, *name])} {rest}".rstrip()


def check_not_the_study(output: Path, options: Namespace) -> None:
    if output.exists() and output.samefile(Path(options.file).expanduser()):
        raise UsageError(f"{output} is the study itself. Write to another file.")
