"""The places where one line of output gives a value for a metric, or seems to."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Any

from dialin.cli.programs.records import field_value, fields, parse_record
from dialin.cli.programs.values import NUMBER, Quantity, leading_quantity, read_value

_REACH = 200  # characters on each side of a name that can bear on its value

# Not the end of a longer name, such as val_loss or train/loss, nor an option that was echoed.
_BEFORE = r"(?<!\w)(?<![\w-][-/@])(?<![^\W\d]\.)"
_SIGN = r"""['"]?[ \t]{0,40}[=:][ \t]{0,40}"""
_WITHOUT_SIGN = r"(?: is| was| of| ?-+>)?[ \t]{1,40}(?=[-+]?\d*\.\d|(?i:nan|inf)\b)"
_ANY_NAME = re.compile(rf"{_BEFORE}([^\W\d][\w./@-]{{0,60}}){_SIGN}(?:\w+\(|\W{{0,2}}){NUMBER}")
_MISSING = (
    r"(?i:(?:nan|inf|none)\w{0,2}|infinity|n/?a|null|nil|nothing|missing|un(?:defined|known|available)"
    r"|not?|true|false|invalid|err(?:or)?|oom|time(?:d.?)?out|(?:fail|diverg|crash|overflow|skip)\w*)\b"
)
# What follows the name when it names a setting, a file or a task, and no value was meant.
_NO_RESULT = re.compile(
    r"\d+%\|"  # a progress bar with the metric in its title
    rf"""|['"]?(?!{_MISSING})(?:"""
    r"(?:[~.]{0,2}|[^\W\d][\w.-]*+:?)[/\\]+[\w.]"  # a path
    r"|[\w.]*Loss\("  # PyTorch's loss functions
    r"|[^\W\d][\w.-]*+(?![(\[=:]|[a-z ]* [(\[]?[-+]?\.?\d))"  # a word that leads to no number
)

_WORDS = re.compile(r"(?<![\w=/.'-])(?:[^\W\d][\w'./@-]{0,40}(?<![./-]) +){1,6}$")
_SPLIT_LABEL = re.compile(r"\b(train|training|val|valid|validation|eval|test|best)\W{1,4}$", re.I)
# The words before a name qualify it, as in "val loss", back to one of these.
_NOT_QUALIFIERS = re.compile(
    r"info|debug|warn(?:ing)?|notice|with|and|got|has|results?|summary|done|ended|finished|completed?"
    r"|ms|s|secs?|seconds|steps?|epochs?|samples|[kmg]i?b|\w+/s(?:tep|ec)?"
)
_FILLERS = frozenset(("the", "a", "final", "last", "latest", "current", "new", "so", "far", "set"))
_SUMMARIES = frozenset(("mean", "average", "avg", "overall", "cv", "test"))
_ASIDES = frozenset(("best", "min", "max", "lowest", "highest", "previous", "prev", "initial"))
_NEW_BEST = re.compile(r"\bnew best\b", re.I)  # this is the latest value, not an aside
_LABEL = re.compile(r"(?<![\w.])[^\W\d][\w/]*+(?!\W{1,4}\d)")  # a word with no number of its own

_BARS = re.compile(r"[|│┃║]")
_GAPS = re.compile(r"\t\s*| \s+")


@dataclass(frozen=True)
class Mention:
    """`value` is `None` if it is not beyond doubt. `is_loose`: no sign ties it to the name."""

    value: Quantity | None
    text: str
    qualifiers: frozenset[str] = frozenset()
    is_loose: bool = False

    @property
    def remarks_on(self) -> frozenset[str] | None:
        """For "best val loss", the qualifiers of "val loss"."""
        return self.qualifiers - _ASIDES if self.qualifiers & _ASIDES else None

    def sums_up(self, earlier: "Mention") -> bool:
        """As a line with "mean loss" or "test loss" does, after lines with "loss"."""
        return (
            self.text != earlier.text
            and earlier.qualifiers < self.qualifiers
            and self.qualifiers - earlier.qualifiers <= _SUMMARIES
        )


class NameFinder:
    """Finds a metric by its name. It remembers the header of a table that has it as a column."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._clue = re.split(r"[^\w ]", name, flags=re.ASCII)[-1]  # JSON may escape the rest
        self._pattern = re.compile(
            rf"{_BEFORE}{re.escape(name)}(?:(?P<sign>{_SIGN})|{_WITHOUT_SIGN})"
        )
        self._header: list[str] = []
        self._epoch = 0.0  # in the table's last row
        self._is_interrupted = False  # the metric was printed outside the table since its header

    def mentions(self, line: str) -> list[Mention]:
        if self._header and (in_column := self._in_column(line)):
            return [in_column]
        if self._clue not in line:
            return []
        mentions = self._in_line(line)
        if any(not (each.qualifiers or each.is_loose) for each in mentions):
            self._is_interrupted = True
        return mentions

    def _in_line(self, line: str) -> list[Mention]:
        start, end = line.find("{"), line.rfind("}") + 1
        if 0 <= start < end and (record := parse_record(line[start:end])):
            is_json_line = line[start:end] == line.strip() and line.startswith('{"', start)
            in_record = self._in_record(record, line, with_nested=not is_json_line)
            return [*self._in_text(line[:start]), *in_record, *self._in_text(line[end:])]
        return self._in_table(line) or self._in_text(line)

    def _in_record(self, record: Any, line: str, with_nested: bool) -> Iterator[Mention]:
        for path, value in fields(record):
            if isinstance(value, str) and _NO_RESULT.match(value):
                continue
            if ".".join(path) == self._name:
                yield Mention(field_value(value), line)
            elif with_nested and path[-1] == self._name:
                yield Mention(field_value(value), line, frozenset(path[:-1]))
            elif with_nested and isinstance(value, str):
                yield from self._in_text(value)

    def _in_table(self, line: str) -> list[Mention]:
        cells = _cells(line)
        if len(cells) == 1 and cells[0].startswith(f"{self._name} "):
            value, rest = leading_quantity(cells[0].removeprefix(f"{self._name} "))
            return [Mention(value, line)] if value and not rest else []
        if len(cells) < 2 or self._name not in cells or any(c[0] in "=:" for c in cells):
            return []
        after = cells[cells.index(self._name) + 1 :]
        if len(cells) == 2 and after:
            return [Mention(read_value(after[0]), line)]
        if not any(leading_quantity(cell)[0] for cell in cells):
            self._header, self._epoch, self._is_interrupted = cells, 0.0, False
        value = leading_quantity(after[0])[0] if after else None
        return [Mention(value, line, is_loose=True)] if value else []

    def _in_column(self, line: str) -> Mention | None:
        """The last row is the result only if the rows are epochs."""
        cells, header = _cells(line), self._header
        if _counts_epochs(header):
            if len(cells) == len(header) and cells[0].isdecimal():
                return self._in_epoch(float(cells[0]), cells[header.index(self._name)], line)
        elif any(map(str.isalnum, line)):  # not the rule under the header
            self._header = []
            if len(cells) >= len(header):
                value = read_value(cells[header.index(self._name) - len(header)])
                return Mention(value, line, is_loose=True) if value else None
        return None

    def _in_epoch(self, epoch: float, cell: str, line: str) -> Mention | None:
        """Other output can come between rows, so a table ends only where its count does."""
        if _NO_RESULT.match(cell):
            return None
        if epoch < self._epoch:
            if self._is_interrupted:
                self._header = []
                return None
            self._epoch = math.inf  # this may be another table, and so may all that follows
            return Mention(None, line)
        self._epoch = epoch
        return Mention(read_value(cell), line, is_loose=self._is_interrupted)

    def _in_text(self, line: str) -> list[Mention]:
        found: list[tuple[re.Match[str], Mention]] = []
        for match in self._pattern.finditer(line):
            before = line[max(0, match.start() - _REACH) : match.start()]
            after = line[match.end() : match.end() + _REACH]
            if not _NO_RESULT.match(after):
                text = before + match[0] + after
                value = read_value(after, match["sign"] or "")
                found.append((match, Mention(value, text, _qualifiers(before), not match["sign"])))
        mentions = [mention for _, mention in found]
        for (first, one), (second, other) in pairwise(found):
            # As in "source: loss=1 | target: loss=2", unlike "step 1 loss=1 step 2 loss=2".
            if one.qualifiers == other.qualifiers and one.value != other.value:
                labels = _LABEL.findall(line[first.end() : second.start()].lower())
                if set(labels) - other.qualifiers - _FILLERS:
                    mentions.append(replace(other, value=None))
        return mentions


class PatternFinder:
    """Finds a metric by the user's `--pattern`."""

    _ODD_VALUE = re.compile(r"(?i)-?\b(?:nan|inf|none|null|n/a|[\d.]+e[-+]?\d+)\b|(?<!\w)-\d[\d.]*")
    _CUT_BEFORE = re.compile(r"(?:\d|(?<![^\W\d])\.|(?<![\w-])-|\de[-+]?)$")
    _CUT_AFTER = re.compile(r"[.,]?\d|[eE][-+]?\d")

    def __init__(self, pattern: re.Pattern[str]) -> None:
        self._pattern = pattern

    def mentions(self, line: str) -> list[Mention]:
        if matches := list(self._pattern.finditer(line)):
            return [Mention(self._value(matches[-1], line), line)]
        # A pattern such as loss=([\d.]+) would pass over loss=nan, and leave an earlier value.
        for plain in ("0", "0.0"):
            changed, n_changes = self._ODD_VALUE.subn(plain, line)
            if n_changes and self._pattern.search(changed):
                return [Mention(None, line)]
        return []

    def _value(self, match: re.Match[str], line: str) -> Quantity | None:
        text = (match[self._pattern.groups] or "").strip()
        if not text:
            return None
        start = line.index(text, match.start(self._pattern.groups))
        before, after = line[max(0, start - _REACH) : start], line[start + len(text) :]
        if self._CUT_BEFORE.search(before) or self._CUT_AFTER.match(after):
            return None
        with_unit = leading_quantity(text + after)[0]
        return with_unit if with_unit and with_unit.unit else read_value(text)


def names_in(text: str) -> list[str]:
    """Every metric that some output has, to suggest in place of one that it lacks."""
    names: list[str] = []
    for line in text.splitlines():
        if line.startswith("{") and (record := parse_record(line)):
            names += names_of(record)
        else:
            names += _ANY_NAME.findall(line)
    return list(dict.fromkeys(names))


def names_of(record: Any) -> list[str]:
    return [".".join(path) for path, value in fields(record) if field_value(value)]


def _qualifiers(before: str) -> frozenset[str]:
    before = _NEW_BEST.sub("", before.rstrip("'\""))
    match = _WORDS.search(before)
    if not match:
        label = _SPLIT_LABEL.search(before)  # as in "[val] loss" and "phase=val loss"
        return frozenset([label[1].lower()] if label else [])
    words = match[0].lower().split()
    if words[0] == "min" and before[: match.start()].rstrip()[-1:].isdigit():
        words[0] = "minutes"  # perhaps, so the mention cannot be set aside as a minimum
    kept = takewhile(lambda word: not _NOT_QUALIFIERS.fullmatch(word), reversed(words))
    return frozenset(kept) - _FILLERS


def _cells(line: str) -> list[str]:
    cells = (_BARS if _BARS.search(line) else _GAPS).split(line)
    return [cell.strip() for cell in cells if cell.strip()]


def _counts_epochs(header: list[str]) -> bool:
    return header[0].lower() in ("epoch", "step", "iter", "iteration")
