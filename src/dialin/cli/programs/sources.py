"""Which files hold the code that a command runs, as against its data and its outputs."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_SHELL_SUFFIXES = (".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1")
_SUFFIXES = (*_SHELL_SUFFIXES, ".py", ".r", ".jl", ".js", ".mjs", ".ts", ".rb", ".pl", ".lua")
_MAX_SHELL_BYTES = 1 << 20


def sources(words: Sequence[str]) -> list[Path]:
    """The script or program of a command, and those that a shell script runs in turn."""
    found: dict[Path, None] = {}
    waiting = [list(words)]
    while waiting:
        command = waiting.pop()
        for index, word in enumerate(command[1:]):
            if re.fullmatch(r"-[a-z]*c", command[index]) and command[index - 1].endswith("sh"):
                waiting += _commands(word)
        for path in _code_of(command):
            if path not in found and path.suffix in _SHELL_SUFFIXES:
                with suppress(OSError), path.open(errors="replace") as file:
                    waiting += _commands(file.read(_MAX_SHELL_BYTES))
            found[path] = None
    return [path for path in found if os.access(path, os.R_OK)]


def _code_of(words: Sequence[str]) -> list[Path]:
    """The first word that is code. Those after it are its arguments."""
    for before, word in zip(["", *words], words, strict=False):
        if before == "-m" and (files := list(_module_files(word))):
            return files
        if _is_file(word) and (word.lower().endswith(_SUFFIXES) or _is_own_program(word)):
            return [Path(word)]
    return []


def _is_own_program(word: str) -> bool:
    """`./solver` is, but not an interpreter, nor a file that a mount shows as executable."""
    path = Path(word)
    if path.name == word or not os.access(path, os.X_OK) or _is_installed(path):
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe"))
    return False


def _is_installed(path: Path) -> bool:
    in_environment = (path.parent.parent / "pyvenv.cfg").exists()
    on_path = path.is_absolute() and shutil.which(path.name) == str(path)
    return in_environment or on_path or path.name.startswith("python")


def _module_files(name: str) -> Iterator[Path]:
    if all(part.isidentifier() for part in name.split(".")):
        for folder in [".", "src", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]:
            place = Path(folder, *name.split("."))
            files = place.with_suffix(".py"), place / "__main__.py", place / "__init__.py"
            yield from filter(_is_file, files)


def _commands(script: str) -> Iterator[list[str]]:
    for line in re.split(r"[\n;&|]+", script.replace("\\\n", " ")):
        with suppress(ValueError):  # a quote that goes on
            yield shlex.split(line.partition(">")[0], comments=True)


def _is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (pathlib raises for a word too long to be a name)
