"""Finding metrics in a program's output as it streams by."""

import codecs
import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

MAX_LINE = 1 << 20  # characters held at once; a longer line is read in overlapping pieces
_OVERLAP = 4096

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-B])")
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|(?:nan|inf(?:inity)?)\b)"
# Not the end of a longer name, such as val_loss or train/loss, nor an option that was echoed.
_BEFORE = r"(?<!\w)(?<![\w-][-/@])(?<![^\W\d]\.)"
# The number may be quoted or wrapped, as in tensor([0.3]). `more` is what makes it doubtful.
_AFTER = (
    r"""['"]?[ \t]{0,40}[=:][ \t]{0,40}(?:[A-Za-z][\w.]{0,40}\()?[\['"]{0,2}"""
    rf"(?P<number>(?i:{_NUMBER}))(?P<more>(?:[,./:_]\d+)*)"
)
_ANY_NAME = re.compile(rf"{_BEFORE}(?P<name>[^\W\d][\w./@-]{{0,60}}){_AFTER}")

Value = float | str  # text where what was printed could be more than one number


class Scanner:
    """`latest` has the last value of each metric."""

    def __init__(self, names: Sequence[str]) -> None:
        self.latest: dict[str, Value] = {}
        self._names = names
        self._pattern = re.compile(f"{_BEFORE}(?P<name>{'|'.join(map(re.escape, names))}){_AFTER}")
        ends = {name.rpartition(".")[2] for name in names}
        self._clues = ends | {json.dumps(end)[1:-1] for end in ends}
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._rest = ""

    def feed(self, chunk: bytes) -> list[float]:
        """The first metric's value in each line that this chunk completes."""
        lines, _, self._rest = (self._rest + self._decoder.decode(chunk)).rpartition("\n")
        found = [self._read(line) for line in self._worth_reading(lines)]
        if len(self._rest) > MAX_LINE:
            for line in self._worth_reading(self._rest):
                self._read(line)
            self._rest = f"_{self._rest[-_OVERLAP:]}"  # so that half a name is no name
        return [value for value in found if isinstance(value, float)]

    def _worth_reading(self, text: str) -> list[str]:
        text = without_escapes(text)
        lines = text.split("\n") if any(clue in text for clue in self._clues) else []
        return [line for line in lines if any(clue in line for clue in self._clues)]

    def _read(self, line: str) -> Value | None:
        """A progress bar redraws its line many times, and still counts as one report."""
        first = None
        for drawn in line.split("\r"):
            values = {n: v for n, v in _values(drawn, self._pattern) if n in self._names}
            self.latest.update(values)
            first = values.get(self._names[0], first)
        return first


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def names_in(text: str) -> list[str]:
    """Every metric that some output has, to suggest in place of one that it lacks."""
    return list({name: 0 for line in text.splitlines() for name, _ in _values(line, _ANY_NAME)})


def _values(line: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, Value]]:
    if line.lstrip().startswith("{"):
        try:
            record = json.loads(line, parse_int=float)
        except (ValueError, RecursionError):
            pass  # such as a Python dict, which reads as text
        else:
            yield from _fields(record, "")
            return
    for match in pattern.finditer(line.replace("\N{MINUS SIGN}", "-")):
        yield match["name"], _value(match["number"], match["more"])


def _fields(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Value]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif value is None:  # how strict JSON writes NaN
            yield prefix + key, math.nan
        elif isinstance(value, float | str) and re.fullmatch(_NUMBER, str(value), re.IGNORECASE):
            yield prefix + key, _value(str(value), "")


def _value(number: str, more: str) -> Value:
    is_whole = number.lstrip("+-").isdecimal()
    if is_whole and re.fullmatch(r"/0*[1-9]\d*", more):
        return float(number) / float(more[1:])
    if more and (is_whole or more[0] != ","):  # 0,5 or 1:30 or 1.234,5
        return number + more
    if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3},\d+", number + more):
        return number + more
    return float(number.lower().replace("d", "e"))
