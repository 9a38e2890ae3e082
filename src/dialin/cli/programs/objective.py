"""A program as an objective, and the executor that runs it."""

import re
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from dialin.cli.programs.child import CHUNK_BYTES, ChildProcess
from dialin.cli.programs.logs import shortened, tail, writing
from dialin.cli.programs.mentions import names_in
from dialin.cli.programs.metrics import Ambiguity, Scanner
from dialin.cli.programs.result_file import ResultFile
from dialin.cli.programs.template import Template
from dialin.cli.programs.units import UNITS, Units
from dialin.cli.programs.values import Quantity
from dialin.core.current_trial import current_trial, report
from dialin.core.history import History
from dialin.core.redaction import redact, secrets_in_command
from dialin.errors import did_you_mean
from dialin.executors.job import Outcome
from dialin.executors.process.executor import Processes
from dialin.executors.resources import Device
from dialin.space.params import Params

# A value is a progress report if another follows, or if the program goes on for this long.
_REPORT_DELAY_SECONDS = 0.25


class ProgramError(Exception):
    """The program failed, or gave no result that is beyond doubt."""


@dataclass(frozen=True)
class Program:
    """`needed` are the metrics that a trial must give, and `optional` those kept if it does.

    Those with no pattern come from the `result` file, if there is one.
    """

    template: Template
    folder: Path
    needed: Sequence[str]
    optional: Sequence[str] = ()
    patterns: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    result: Template | None = None
    reports: bool = False
    source_digest: str | None = None

    def log(self, number: int, attempt: int) -> Path:
        return self.folder / (f"{number}-attempt-{attempt + 1}.log" if attempt else f"{number}.log")

    def mask(self, text: str) -> str:
        """A program may echo a secret of its command with no name beside it."""
        return redact(text, self._secrets)

    @cached_property
    def _secrets(self) -> dict[str, str]:
        return secrets_in_command(self.template.outline)

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys([*self.needed, *self.optional]))

    def __call__(self, params: Params) -> dict[str, float]:
        trial = current_trial()
        assert trial is not None
        log, own = self.log(trial.number, trial.attempt), self.folder.absolute() / str(trial.number)
        values = {"trial": trial.number, "seed": trial.seed, "dir": own} | params
        if any(each and "dir" in each.names for each in (self.template, self.result)):
            with writing(own):
                own.mkdir(exist_ok=True)
        file = self.result and ResultFile(Path("".join(self.result.fill(values))).expanduser())
        scanner = Scanner(self._names, self.patterns)
        with closing(ChildProcess(self.template.fill(values), log)) as child:
            self._follow(child, scanner)
        if code := child.process.returncode:
            last = tail(log, self.mask).rpartition("\n")[2]
            raise ProgramError(_about_exit(code) + (f": {last}" if last else ""))
        found = self._with_file(scanner.finish(), file) if file else scanner.finish()
        for name in self.needed:
            if name not in found:
                raise ProgramError(self._about_missing(name, found, log))
            if isinstance(ambiguity := found[name], Ambiguity):
                raise ProgramError(self._about_ambiguity(name, ambiguity))
        read = {name: value for name, value in found.items() if isinstance(value, Quantity)}
        trial.notes[UNITS] = [(name, value.unit) for name, value in read.items()]
        return {name: value.number for name, value in read.items()}

    def _follow(self, child: ChildProcess, scanner: Scanner) -> None:
        held: list[Quantity] = []
        held_at = 0.0
        for chunk in child.output():
            values = scanner.feed(chunk)
            if not self.reports:
                continue
            if values:
                earlier, held, held_at = held + values[:-1], values[-1:], time.monotonic()
            elif (
                time.monotonic() - held_at > _REPORT_DELAY_SECONDS and child.process.poll() is None
            ):
                earlier, held = held, []
            else:
                continue
            for value in earlier:
                report({self.needed[0]: value.in_base_unit})

    def _with_file(
        self, printed: dict[str, Quantity | Ambiguity], file: ResultFile
    ) -> dict[str, Quantity | Ambiguity]:
        in_file = [name for name in self._names if name not in self.patterns]
        try:
            written = file.read(in_file, self.needed)
        except ValueError as error:
            raise ProgramError(self.mask(str(error))) from None
        return {name: value for name, value in printed.items() if name not in in_file} | written

    def _about_missing(self, name: str, found: Mapping[str, object], log: Path) -> str:
        if name in self.patterns:
            return f"No line of the program's output matches the --pattern for {name!r}."
        others = [other for other in names_in(tail(log, self.mask)) if other not in found]
        hint = did_you_mean(name, others) if others else f"Print it as {name}=NUMBER."
        return f"The program printed no value for {name!r}. {hint} Or use --pattern or --result."

    def _about_ambiguity(self, name: str, ambiguity: Ambiguity) -> str:
        lines = dict.fromkeys(
            " ".join(self.mask(each.text).split()) for each in ambiguity.rivals[-2:]
        )
        quoted = " and ".join(f"`{shortened(line)}`" for line in lines)
        if name in self.patterns:
            return f"The --pattern for {name!r} does not capture one whole number in {quoted}."
        if self.result:
            return f"The program's --result has {quoted}, which is not one number."
        way_on = f"pick the value with --pattern '{name}=REGEX', or have it in a --result FILE."
        if len(ambiguity.rivals) > 1:
            return f"{name!r} is ambiguous in {quoted}. Give the metric's name in full, {way_on}"
        return f"The last {name!r} is not clearly one number, in {quoted}. Mend that, {way_on}"

    def units_so_far(self, history: History) -> dict[str, str]:
        """For a study that does not keep its units, those in the log of its best trial."""
        scanner = Scanner(self._names, self.patterns)
        for trial in history.front[:1]:
            with suppress(OSError), self.log(trial.number, trial.attempt).open("rb") as file:
                for chunk in iter(partial(file.read, CHUNK_BYTES), b""):
                    scanner.feed(chunk)
        found = {} if self.result else scanner.finish()
        return {name: v.unit for name, v in found.items() if isinstance(v, Quantity) and v.number}


class ProgramExecutor(Processes):
    """Worker processes whose failures end in the program's output, not in Dialin's traceback."""

    def __init__(
        self, program: Program, units: Units, n_jobs: int | None, devices: Sequence[Device] | None
    ) -> None:
        super().__init__(n_jobs if devices or n_jobs is not None else 1, devices)
        self._program, self._units = program, units

    def poll(self, timeout: float) -> list[Outcome]:
        return [self._explained(self._units.converted(each)) for each in super().poll(timeout)]

    def _explained(self, outcome: Outcome) -> Outcome:
        if not outcome.error or outcome.is_fatal:
            return outcome
        cause = outcome.error.partition("\n")[0]
        kind, _, message = cause.partition(": ")
        if kind == ProgramError.__name__:
            cause = message
        log = self._program.log(outcome.number, outcome.attempt)
        ending = [f"  | {line}" for line in tail(log, self._program.mask).splitlines()]
        # Progress shows the lines after the first, so the cause is there too.
        return replace(outcome, error="\n".join([cause, *ending, f"  {cause}", f"  Log: {log}"]))


def _about_exit(code: int) -> str:
    if code > 0:
        return f"The program exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hint = " (out of memory?)" if name == "SIGKILL" else ""
    return f"The program was killed by {name}{hint}"
