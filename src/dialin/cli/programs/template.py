"""A command line with placeholders: the parameters it declares, and its words for one trial."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dialin.cli.output import as_text
from dialin.cli.space_file import bounded
from dialin.errors import SpaceError, did_you_mean
from dialin.space.parameters import naming

BUILT_IN = ("trial", "seed", "dir")

_NAME = r"[^\W\d][\w.-]*"
_TOKENS = re.compile(
    rf"(?P<doubled>\{{\{{)"
    rf"|\{{\s*(?P<name>{_NAME})\s*(?::(?P<spec>[^{{}}]*))?\}}"
    rf"|(?P<broken>\{{\s*{_NAME}\s*(?:[:=]|$))"
    r"|[^{}]+|.",
    re.DOTALL,
)
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.(?!\.)\s*({_NUMBER})")
_STEP = re.compile(rf"(?:step\s*=\s*)?({_NUMBER})")
_FORMS = "Write a range like {lr:1e-5..1:log} or {depth:1..9}, or choices like {opt:adam|sgd}"


@dataclass(frozen=True)
class Slot:
    name: str


class Template:
    """`inline` has the parameters whose values the placeholders give."""

    def __init__(self, words: Sequence[str]) -> None:
        self.inline: dict[str, Any] = {}
        self.words = [list(self._parts(word)) for word in words]

    def _parts(self, word: str) -> Iterator[str | Slot]:
        position = depth = 0  # of braces that are plain text, as in JSON
        while token := _TOKENS.match(word, position):
            position = token.end()
            if token["broken"]:
                raise SpaceError(f"{word!r} has a broken placeholder. {_FORMS}. {{{{ is a brace.")
            if name := token["name"]:
                if token["spec"] is not None:
                    self._declare(name, token["spec"])
                yield Slot(name)
                continue
            if token[0] == "}" and not depth:
                position += word.startswith("}", position)
            depth = max(0, depth + (token[0] == "{") - (token[0] == "}"))
            yield "{" if token["doubled"] else token[0]

    def _declare(self, name: str, text: str) -> None:
        with naming(name):
            spec = [_choice(item) for item in text.split("|")] if "|" in text else _range(text)
            if repr(self.inline.setdefault(name, spec)) != repr(spec):
                raise SpaceError(f"it is given two ranges. Write just {{{name}}} the second time")

    @property
    def names(self) -> list[str]:
        slots = (part for word in self.words for part in word if isinstance(part, Slot))
        return list(dict.fromkeys(slot.name for slot in slots))

    def bind(self, parameters: Sequence[str]) -> None:
        """Check that each placeholder has values, and pass on the parameters that have none."""
        used = self.names
        for name in used:
            if name not in parameters and name not in BUILT_IN:
                raise SpaceError(
                    f"{{{name}}} has no values. {did_you_mean(name, [*parameters, *BUILT_IN])}"
                    f" Or give it a range, as in {{{name}:1..9}}, or write {{{{{name}}}}} for text."
                )
        if not parameters:
            raise SpaceError(f"The command has nothing to tune. {_FORMS}, in quotes.")
        self.words += [[f"--{name}=", Slot(name)] for name in parameters if name not in used]

    @property
    def outline(self) -> list[str]:
        """The words without their ranges, which may change when a study is resumed."""
        return [
            "".join(
                f"{{{part.name}}}"
                if isinstance(part, Slot)
                else re.sub("[{}]", r"\g<0>\g<0>", part)
                for part in word
            )
            for word in self.words
        ]

    def fill(self, values: Mapping[str, Any]) -> list[str]:
        """A word that has an inactive parameter is left out, and so is its option."""
        filled: list[str] = []
        follows_option = False
        for word in self.words:
            slots = [part.name for part in word if isinstance(part, Slot)]
            text = "".join(
                as_text(values.get(p.name, "")) if isinstance(p, Slot) else p for p in word
            )
            if any(name not in values for name in slots):
                if follows_option and not text.startswith("-") and "=" not in text:
                    filled.pop()
            elif text or not slots:  # an empty choice switches a flag off
                filled.append(text)
            follows_option = not slots and bool(re.fullmatch(r"--?\w[\w.-]*", text))
        return filled


def _range(text: str) -> Any:
    bounds, *extras = (part.strip() for part in text.split(":"))
    steps = [match[1] for extra in extras if (match := _STEP.fullmatch(extra))]
    match = _RANGE.fullmatch(bounds)
    if not match or len(steps) > 1 or len(extras) > len(steps) + ("log" in extras):
        raise SpaceError(f"{text!r} is neither a range nor choices. {_FORMS}. {{{{ is a brace")
    step = _number(steps[0]) if steps else None
    return bounded(_number(match[1]), _number(match[2]), "log" in extras, step)


def _number(text: str) -> float:
    with suppress(ValueError):
        return int(text)
    return float(text)


def _choice(text: str) -> Any:
    """A number, unless the program would then get other digits, as with 007 or version 3.10."""
    text = text.strip()
    if re.fullmatch(_NUMBER, text) and (str(_number(text)) == text or "e-" in text.lower()):
        return _number(text)
    return float(text) if re.fullmatch(r"-?0\.0000\d*[1-9]", text) else text
