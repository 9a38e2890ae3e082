"""What a study keeps of its command, and the best command that is made from it."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from dialin.cli.output import outcome_of, print_lines
from dialin.cli.programs.logs import logs_beside
from dialin.cli.programs.template import Template
from dialin.core.history import History
from dialin.engine.dispatch import trial_seed

Notes = Mapping[str, Any]


def stored_template(notes: Notes) -> Template:
    """Masked, even if the file is not."""
    template = Template.from_outline(notes["command"]).masked()
    template.switches = notes.get("switches")
    return template


def command_in(notes: Notes) -> list[str]:
    """All that decides what a trial's result is: the command, and how it is read."""
    return [*notes.get("reading", []), "--", *stored_template(notes).outline]


def shown_command(notes: Notes) -> str:
    return shlex.join(command_in(notes)).removeprefix("-- ")


def unused_folder_name(file: str, study_name: str | None) -> str:
    """A new study gets a new folder, so that it never meets a deleted study's checkpoints."""
    stem = re.sub(r"[^\w-]", "_", study_name or "default")[:100]
    return next(name for name in _numbered(stem) if not (logs_beside(file) / name).exists())


def print_best_commands(history: History, file: str) -> None:
    if "logs" not in history.notes or not (front := history.front):
        return
    template, is_one = stored_template(history.notes), len(history.goals) == 1
    folder = logs_beside(file) / history.notes["logs"]
    print()
    if "dir" in template.names:
        own = folder / (str(front[0].number) if is_one else "TRIAL")
        print_lines(f"The trial's files are in {own}. A new run gets a folder of its own.")
    print("Best command:" if is_one else "Best commands, none of which beats another:")
    for trial in front:
        if not is_one:
            print_lines(f"# trial {trial.number}: {outcome_of(history, trial)}")
        print(shlex.join(_words_to_rerun(template, history, trial.number, folder)))


def _words_to_rerun(template: Template, history: History, number: int, folder: Path) -> list[str]:
    """The trial's command, but with other paths, so that it cannot overwrite the trial's files."""
    again = f"{number}-again"
    values = {"trial": number, "seed": trial_seed(history.seed, number)} | history.labels[number]
    if "dir" in template.names and "dir" not in values:
        values["dir"] = _empty_folder(folder.absolute(), again)
    if "trial" not in history.space.names:
        template = template.with_text_in_paths("trial", again)
    return template.fill(values)


def _empty_folder(parent: Path, stem: str) -> Path:
    paths = (parent / name for name in _numbered(stem))
    path = next(path for path in paths if not (path.is_file() or any(path.glob("*"))))
    with suppress(OSError):  # the study may be read where its logs are not
        path.mkdir()
    return path


def _numbered(stem: str) -> Iterator[str]:
    return (stem if n == 1 else f"{stem}-{n}" for n in count(1))
