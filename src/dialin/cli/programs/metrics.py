"""Which of a metric's mentions in a program's output is its result.

The last one is. If that is not certainly this metric, or not certainly one number, there is no
result: an earlier value never stands in for it.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from dialin.cli.programs.lines import Lines
from dialin.cli.programs.mentions import Mention, NameFinder, PatternFinder
from dialin.cli.programs.values import Quantity

_REDRAW = re.compile(r"[\r\b]+")
_MAX_KINDS = 64  # of qualifiers that are remembered for one metric


class Ambiguity(NamedTuple):
    """`rivals` are the lines that could each be meant, or the one that cannot be read."""

    rivals: Sequence[Mention]


class Scanner:
    def __init__(
        self, names: Sequence[str], patterns: Mapping[str, re.Pattern[str]] | None = None
    ) -> None:
        patterns = patterns or {}
        self._metrics = {
            name: _Metric(PatternFinder(patterns[name]) if name in patterns else NameFinder(name))
            for name in names
        }
        self._first = self._metrics[names[0]]
        self._lines = Lines()

    def feed(self, chunk: bytes) -> list[Quantity]:
        """The first metric's value in each line that this chunk completes."""
        return self._read(self._lines.feed(chunk))

    def finish(self) -> dict[str, Quantity | Ambiguity]:
        """Each metric that was mentioned."""
        self._read(self._lines.finish())
        results = {name: metric.result() for name, metric in self._metrics.items()}
        return {name: result for name, result in results.items() if result}

    def _read(self, lines: Iterable[str]) -> list[Quantity]:
        values = []
        for line in lines:
            before = self._first.n_updates
            for drawn in _REDRAW.split(line) if "\r" in line or "\b" in line else (line,):
                for metric in self._metrics.values():
                    metric.read(drawn)
            # A progress bar redraws its line many times, and still counts as one report.
            if self._first.n_updates > before and isinstance(now := self._first.result(), Quantity):
                values.append(now)
        return values


class _Metric:
    """The latest mention of each kind: "loss", "val loss" and "best loss" are three kinds."""

    def __init__(self, finder: NameFinder | PatternFinder) -> None:
        self._finder = finder
        self._latest: dict[frozenset[str], Mention] = {}
        self._alternates = False  # between "loss" and "test loss", so neither sums up the other
        self.n_updates = 0

    def read(self, line: str) -> None:
        mentions = self._finder.mentions(line)
        if not mentions:
            return
        # The name alone goes last, since on one line it wins over the name with a qualifier.
        for mention in sorted(mentions, key=lambda each: not each.qualifiers):
            if mention.is_loose:
                if self._is_repeated_by(mention):
                    continue
                mention = replace(mention, value=None)
            if self._is_aside(mention):
                continue
            if not mention.qualifiers:
                if any("test" in kind for kind in self._latest):
                    self._alternates = True
                self._latest.clear()
            self._latest.pop(mention.qualifiers, None)
            self._latest[mention.qualifiers] = mention
            if len(self._latest) > _MAX_KINDS:
                del self._latest[next(iter(self._latest))]
            self.n_updates += 1

    def result(self) -> Quantity | Ambiguity | None:
        rivals = [each for each in self._latest.values() if not self._is_aside(each)]
        if not rivals:
            return None
        if not self._alternates:
            rivals = [each for each in rivals if not rivals[-1].sums_up(each)]
        value = rivals[-1].value
        if value and all(rival.value == value for rival in rivals[:-1]):
            return value
        return Ambiguity(rivals)

    def _is_aside(self, mention: Mention) -> bool:
        return mention.remarks_on in self._latest

    def _is_repeated_by(self, mention: Mention) -> bool:
        """As by "saved with loss 0.25", after "loss: 0.2512" or "loss: 25.12%"."""
        known, said = self.result(), mention.value
        if not (isinstance(known, Quantity) and said):
            return False
        if known == said:
            return True
        if known.unit == "%" and not said.unit and said.number <= 1:
            known = Quantity(known.number / 100)
        n_decimals = min(_decimals(known.number), _decimals(said.number))
        half_a_digit = 0.501 * 10.0**-n_decimals  # a little over, as a half may round either way
        return abs(known.number - said.number) <= half_a_digit < abs(said.number)


def _decimals(number: float) -> int:
    """At least two, since 0.3 may have been printed as 0.30."""
    return max(2, len(f"{number:.12f}".rstrip("0").partition(".")[2]))
