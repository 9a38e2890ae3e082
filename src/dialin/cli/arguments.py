"""Which commands there are, and reading a command line into one of them."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from dialin import __version__
from dialin.cli import options
from dialin.errors import did_you_mean

_NEGATIVE = re.compile(r"-(\.?\d|inf(inity)?$)", re.IGNORECASE)


class UsageError(ValueError):
    """The command line itself is wrong."""


class Command(NamedTuple):
    handler: str
    summary: str
    add_options: Callable[[argparse.ArgumentParser], None]


COMMANDS = {
    "run": Command("programs.run:run", "tune a program, or resume tuning it", options.run),
    "new": Command("by_hand:new", "start a study whose trials you run by hand", options.new),
    "ask": Command("by_hand:ask", "get settings to try", options.ask),
    "tell": Command("by_hand:tell", "record or correct what a trial gave", options.tell),
    "import": Command("transfer:import_", "bring in results from a CSV file", options.import_),
    "export": Command("transfer:export", "print every trial as CSV", options.export),
    "show": Command("views:show", "summarise a study, or one trial", options.show),
    "best": Command("views:best", "print the best trial", options.best),
    "report": Command("views:report", "write one HTML page that works offline", options.report),
    "dashboard": Command("views:dashboard", "serve that page live", options.dashboard),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, usage: str | None = None) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, usage, description, formatter_class=layout, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        ending = "" if message.endswith((".", "?")) else "."
        raise UsageError(f"{message[0].upper()}{message[1:]}{ending} See `{self.prog} --help`.")


def parse(argv: Sequence[str]) -> tuple[str, argparse.Namespace]:
    name, *words = argv or ["--help"]
    if name not in COMMANDS:
        _answer_without_command(name)
    parser = _Parser(f"dialin {name}", f"{COMMANDS[name].summary.capitalize()}.")
    parser.add_argument("file", metavar="FILE", help="the study's file, such as job.db")
    COMMANDS[name].add_options(parser)
    parser.add_argument("--name", help="which study, if the file holds several")
    program: list[str] = []
    if "--" in words:
        split = words.index("--")
        words, program = words[:split], words[split + 1 :]
    # argparse takes -1e-05 for an option, but not once it has a space in it.
    words = [f" {word}" if _NEGATIVE.match(word) else word for word in words]
    if name != "run":
        words, program = words + [f" {w}" if _NEGATIVE.match(w) else w for w in program], []
    namespace, unknown = parser.parse_known_intermixed_args(words)
    if unknown:
        parser.error(_about_unknown(unknown[0].strip(), name, parser.format_help()))
    for key, value in vars(namespace).items():
        if isinstance(value, str) and value[:1] == " " and _NEGATIVE.match(value[1:]):
            setattr(namespace, key, value[1:])
    namespace.program = program
    return name, namespace


def _about_unknown(word: str, command: str, help_text: str) -> str:
    if word.startswith("-"):
        known = re.findall(r"^  (?:-\w[^,\n]*, )?(--[\w-]+)", help_text, re.MULTILINE)
        return f"there is no option {word}. {did_you_mean(word.partition('=')[0], known)}"
    hint = ". Put -- before the program" if command == "run" else ""
    return f"{word!r} was not expected{hint}"


def _answer_without_command(word: str) -> NoReturn:
    listing = "\n".join(f"  {name:<11}{command.summary}" for name, command in COMMANDS.items())
    about = "Find good settings for a program or an experiment, in the fewest trials."
    parser = _Parser("dialin", f"{about}\n\ncommands:\n{listing}", "dialin COMMAND FILE [options]")
    parser.epilog = "`dialin COMMAND --help` has each command's options and examples."
    parser.add_argument("--version", action="version", version=f"dialin {__version__}")
    parser.parse_known_args(["--help" if word == "help" else word])
    if word.startswith("-"):
        parser.error(f"the command comes first, as in `dialin show FILE {word} ...`")
    parser.error(f"there is no command {word!r}. {did_you_mean(word, COMMANDS)}")
