"""A program as an objective, and the executor that runs it."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from dialin.cli.output import in_command_words, visible
from dialin.cli.programs.child import Child
from dialin.cli.programs.metrics import Scanner, names_in, without_escapes
from dialin.cli.programs.template import Template
from dialin.context import current_trial, report
from dialin.dispatch import trial_seed
from dialin.errors import did_you_mean
from dialin.executors.job import Outcome
from dialin.executors.processes import Processes
from dialin.executors.resources import Device
from dialin.history import History
from dialin.trial import Params

_TAIL_BYTES, _TAIL_LINES, _TAIL_WIDTH = 1 << 16, 15, 300
# A value is a progress report if another follows, or if the program goes on for this long.
_LAST_WORD_SECONDS = 0.25


class ProgramError(Exception):
    pass


@dataclass(frozen=True)
class Program:
    """`needed` are the metrics that a trial must print, and `optional` those kept if it does."""

    template: Template
    folder: Path
    needed: Sequence[str] = ()
    optional: Sequence[str] = ()
    reports: bool = False

    def words(self, params: Params, number: int, seed: int) -> list[str]:
        own = {"trial": number, "seed": seed, "dir": self.folder.absolute() / str(number)}
        return self.template.fill(own | params)

    def words_of(self, history: History, number: int) -> list[str]:
        return self.words(history.labels[number], number, trial_seed(history.seed, number))

    def log(self, number: int, attempt: int) -> Path:
        return self.folder / f"{number}{f'-attempt-{attempt + 1}' * bool(attempt)}.log"

    def __call__(self, params: Params) -> dict[str, float]:
        trial = current_trial()
        assert trial is not None
        scanner, log = (
            Scanner([*self.needed, *self.optional]),
            self.log(trial.number, trial.attempt),
        )
        words = self.words(params, trial.number, trial.seed)
        if "dir" in self.template.names:
            (self.folder / str(trial.number)).mkdir(exist_ok=True)
        with closing(Child(words, log)) as child:
            self._follow(child, scanner)
        if code := child.process.returncode:
            last = tail(log).rpartition("\n")[2]
            raise ProgramError(_about_exit(code) + (f": {last}" if last else ""))
        for name in self.needed:
            if name not in scanner.latest:
                others = [other for other in names_in(tail(log)) if other not in scanner.latest]
                hint = did_you_mean(name, others) if others else f"Print it as {name}=NUMBER."
                raise ProgramError(f"The program printed no value for {name!r}. {hint}")
            if isinstance(text := scanner.latest[name], str):
                raise ProgramError(f"The program printed {name}={text}, which is no plain number.")
        return {name: value for name, value in scanner.latest.items() if isinstance(value, float)}

    def _follow(self, child: Child, scanner: Scanner) -> None:
        held: list[float] = []
        held_at = 0.0
        for chunk in child.output():
            values = scanner.feed(chunk)
            if not self.reports:
                continue
            if values:
                earlier, held, held_at = held + values[:-1], values[-1:], time.monotonic()
            elif time.monotonic() - held_at > _LAST_WORD_SECONDS and child.process.poll() is None:
                earlier, held = held, []
            else:
                continue
            for value in earlier:
                report({self.needed[0]: value})
        scanner.feed(b"\n")


class Programs(Processes):
    """Worker processes whose failures end in the program's output, not in Dialin's traceback."""

    def __init__(
        self, program: Program, n_jobs: int | None, devices: Sequence[Device] | None
    ) -> None:
        super().__init__(n_jobs if devices or n_jobs is not None else 1, devices)
        self._program = program

    def poll(self, timeout: float) -> list[Outcome]:
        return [self._explained(each) if each.error else each for each in super().poll(timeout)]

    def _explained(self, outcome: Outcome) -> Outcome:
        cause = str(outcome.error).partition("\n")[0]
        kind, _, message = cause.partition(": ")
        cause = message if kind == ProgramError.__name__ else in_command_words(cause)
        log = self._program.log(outcome.number, outcome.attempt)
        ending = [f"  | {line}" for line in tail(log).splitlines()]
        # Progress shows the lines after the first, so the cause is there too.
        return replace(outcome, error="\n".join([cause, *ending, f"  {cause}", f"  Log: {log}"]))


def tail(log: Path) -> str:
    """The last lines of a log, as a terminal would have left them."""
    data = b""
    with suppress(OSError), log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        data = file.read(_TAIL_BYTES)
    lines = without_escapes(data.decode(errors="replace")).split("\n")
    left = [line.rstrip().rpartition("\r")[2].expandtabs() for line in lines if line.strip()]
    cut = (line if len(line) <= _TAIL_WIDTH else f"{line[:200]}...{line[-97:]}" for line in left)
    return "\n".join(map(visible, list(cut)[-_TAIL_LINES:]))


def _about_exit(code: int) -> str:
    if code > 0:
        return f"The program exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    return f"The program was killed by {name}" + " (out of memory?)" * (name == "SIGKILL")
