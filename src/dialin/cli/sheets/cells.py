"""Values as people type them and spreadsheets save them."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from dialin.cli.output import as_text
from dialin.errors import did_you_mean, is_number
from dialin.space.dimensions import Categorical
from dialin.space.labels import Label
from dialin.space.space import Space

BLANKS = ("-", "na", "n/a", "#n/a")

_DIGITS_SHOWN = 6  # by `dialin ask`
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_PLAIN_SIGNS = str.maketrans("\u2212\uff0d\uff0e\uff0c", "--.,")  # the minus sign; full-width forms
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:[{0} '’]\d{{3}})+)"  # noqa: RUF001
_NUMBERS = {
    mark: re.compile(rf"[-+]?(?=\{mark}?\d){_GROUPED.format(other)}(?:\{mark}\d*)?(?:e[-+]?\d+)?")
    for mark, other in (".,", ",.")
}


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. `unguarded` undoes it."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def readings(text: str) -> dict[str, float]:
    """What a number is under each decimal mark that fits it."""
    text = " ".join(text.lower().lstrip("'").translate(_PLAIN_SIGNS).split())
    if re.fullmatch(r"[-+]?(inf(inity)?|nan)", text):
        return dict.fromkeys(_NUMBERS, float(text))
    found: dict[str, float] = {}
    for mark, pattern in _NUMBERS.items():
        if pattern.fullmatch(text):
            plain = re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", ".")
            found[mark] = int(plain) if re.fullmatch(r"[-+]?\d{1,300}", plain) else float(plain)
    return found


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some of these numbers leave no doubt about."""
    return {next(iter(found)) for found in map(readings, set(texts)) if len(found) == 1}


def read_number(text: str, mark: str | None) -> float:
    """`mark` settles numbers such as 1,234. Without one, they are refused."""
    found = readings(text)
    if not found:
        raise ValueError(f"{text!r} is not a plain number")
    if len(set(map(repr, found.values()))) == 1:
        return next(iter(found.values()))
    if mark is None:
        either = " or ".join(map(str, sorted(found.values())))
        raise ValueError(f"{text!r} could be {either}")
    return found[mark]


def same_number(text: str, typed: float, known: float) -> bool:
    """Whether a cell is a known number, as rounded by a spreadsheet or by `dialin ask`."""
    roundings = (float(f"{known:.{digits}g}") for digits in (_digits_kept(text), _DIGITS_SHOWN))
    return typed == known or typed in roundings or math.isclose(typed, known, rel_tol=1e-8)


def rounding_of(text: str) -> float:
    """A bound on the relative difference that `same_number` allows."""
    return 10.0 ** (1 - min(_digits_kept(text), _DIGITS_SHOWN))


def _digits_kept(text: str) -> int:
    """The digits that a cell was rounded to. A short number, such as 19, is taken as exact."""
    mantissa, has_exponent, _ = text.lower().partition("e")
    digits = len(re.sub(r"\D", "", mantissa).lstrip("0"))
    return digits if digits >= (3 if has_exponent else 5) else _DIGITS_SHOWN


class Spellings:
    """How one parameter's values are written in cells. `has_numbers`: any number may be one."""

    def __init__(self, space: Space, name: str) -> None:
        dimensions = [p.dimension for p in space.parameters if p.name == name]
        self.has_numbers = any(dimension.is_ordered for dimension in dimensions)
        listed = {repr(v): v for d in dimensions if isinstance(d, Categorical) for v in d.labels}
        self._counts = Counter(as_text(label) for label in listed.values())
        self._exact = {self.text(label): label for label in listed.values()}
        folds = Counter(map(_folded, self._exact))
        self._loose = {_folded(t): v for t, v in self._exact.items() if folds[_folded(t)] == 1}

    def text(self, label: Label) -> str:
        """Text is quoted if it is empty or padded, or spelt as another choice: "1" and 1."""
        text = as_text(label)
        is_unclear = isinstance(label, str) and (
            not text or text != text.strip() or self._counts[text] > 1
        )
        return json.dumps(label) if is_unclear else text

    def has(self, text: str) -> bool:
        return _folded(unguarded(text)) in self._loose or unguarded(text) in self._exact

    def read(self, text: str, mark: str | None) -> Any:
        for spelling in (unguarded(text), text):
            if spelling in self._exact and not is_number(self._exact[spelling]):
                return self._exact[spelling]
        if (key := _folded(unguarded(text))) in self._loose and not is_number(self._loose[key]):
            return self._loose[key]
        if self.has_numbers or (readings(text) and any(map(is_number, self._exact.values()))):
            return read_number(text, mark)
        raise ValueError(f"{text!r} is not one of its choices. {did_you_mean(text, self._exact)}")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
