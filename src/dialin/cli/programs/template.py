"""A command line with placeholders: the parameters it declares, and its words for one trial."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from dialin.cli.output import as_text
from dialin.cli.space_file import bounded
from dialin.core.redaction import redact_command
from dialin.errors import SpaceError, did_you_mean
from dialin.space.parameters import naming
from dialin.space.specs import WithDefault

BUILT_IN = ("trial", "seed", "dir")

_NAME = r"[^\W\d][\w.-]*"
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_TOKENS = re.compile(
    rf"(?P<doubled>\{{\{{)"
    # ${...} is Hydra's or a shell's, unless it gives numbers to search, as in ${price:1..9}.
    rf"|(?<=\$)\{{(?!\s|{_NAME}:{_NUMBER}(?:\.\.|\|))"
    rf"|\{{\s*(?P<name>{_NAME})\s*(?::(?P<spec>[^{{}}]*))?\}}"
    rf"|(?P<broken>\{{\s*{_NAME}\s*(?:[:=]|$))"
    r"|[^{}]+|.",
    re.DOTALL,
)
_OPTION = re.compile(r"--?[^\W\d][\w.-]*")
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.(?!\.)\s*({_NUMBER})")
_STEP = re.compile(rf"(?:step\s*=\s*)?({_NUMBER})")
_DEFAULT = re.compile(r":\s*default\s*=")
_DEFAULT_NUMBER = re.compile(rf"default\s*=\s*({_NUMBER})")
_FORMS = "Write a range like {lr:1e-5..1:log} or {depth:1..9}, or choices like {opt:adam|sgd}"


@dataclass(frozen=True)
class Placeholder:
    """The part of a word that a parameter's value fills, such as {lr}."""

    name: str


class Template:
    """`inline` has the parameters whose values the placeholders give.

    `switches` are the parameters that stand alone, and are not the value of an option before them.
    With `None`, an empty value never takes an option with it.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.inline: dict[str, Any] = {}
        self.words = [list(self._parts(word)) for word in words]
        self.switches: Collection[str] | None = ()

    @classmethod
    def from_outline(cls, outline: Sequence[str]) -> "Template":
        """An outline doubles every brace that is text, so ${name} is a placeholder there."""
        return cls([re.sub(rf"\$\{{(?={_NAME}\}})", "${ ", word) for word in outline])

    def _parts(self, word: str) -> Iterator[str | Placeholder]:
        position = depth = 0  # of braces that are plain text, as in JSON
        while token := _TOKENS.match(word, position):
            position = token.end()
            if token["broken"]:
                raise SpaceError(f"{word!r} has a broken placeholder. {_FORMS}. {{{{ is a brace.")
            if name := token["name"]:
                if token["spec"] is not None:
                    self._declare(name, token["spec"])
                yield Placeholder(name)
                continue
            if token[0] == "}" and not depth:
                position += word.startswith("}", position)
            depth = max(0, depth + (token[0] == "{") - (token[0] == "}"))
            yield "{" if token["doubled"] else token[0]

    def _declare(self, name: str, text: str) -> None:
        with naming(name):
            spec = _choices(text) if "|" in text else _range(text)
            if repr(self.inline.setdefault(name, spec)) != repr(spec):
                raise SpaceError(f"it is given two ranges. Write just {{{name}}} the second time")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for word in self.words for name in _names_in(word)))

    def check_names(self, parameters: Sequence[str]) -> None:
        for name in self.names:
            if name not in parameters and name not in BUILT_IN:
                raise SpaceError(
                    f"{{{name}}} has no values. {did_you_mean(name, [*parameters, *BUILT_IN])}"
                    f" Or give it a range, as in {{{name}:1..9}}, or write {{{{{name}}}}} for text."
                )

    def bind(self, parameters: Sequence[str]) -> None:
        """Check that each placeholder has values, and pass on the parameters that have none."""
        self.check_names(parameters)
        used = self.names
        if not parameters:
            raise SpaceError(f"The command has nothing to tune. {_FORMS}, in quotes.")
        self.words += [[f"--{name}=", Placeholder(name)] for name in parameters if name not in used]

    @property
    def outline(self) -> list[str]:
        """The words without their ranges, which may change when a study is resumed."""
        return [_outline(word) for word in self.words]

    def masked(self) -> "Template":
        """With a marker for each secret, and every placeholder where it was."""
        masked = Template.from_outline(redact_command(self.outline))
        for index, word in enumerate(self.words):
            if _names_in(masked.words[index]) != _names_in(word):  # a secret ran into a placeholder
                pieces = re.split(rf"((?<!\{{)\{{ ?{_NAME}\}})", _outline(word))
                text = "".join(redact_command([piece])[0] for piece in pieces)
                masked.words[index] = Template.from_outline([text]).words[0]
        return masked

    def with_text_in_paths(self, name: str, text: str) -> "Template":
        """`text` for this placeholder in words such as runs/{trial}, but not in --id={trial}."""
        placeholder, path_character = re.escape(f"{{{name}}}"), r"(?:[^\W\d]|/)"
        in_path = (
            rf"({path_character}[-.]?){placeholder}"
            rf"|(?<!\{{){placeholder}(?=[-.]?{path_character})"
        )
        changed = Template([re.sub(in_path, rf"\g<1>{text}", word) for word in self.outline])
        changed.switches = self.switches
        return changed

    def fill(self, values: Mapping[str, Any]) -> list[str]:
        """A word that is empty or has an inactive parameter is left out, and so is its option."""
        filled: list[str] = []
        follows_option = False
        for word in self.words:
            names = _names_in(word)
            text = "".join(
                _spelt(values.get(p.name, "")) if isinstance(p, Placeholder) else p for p in word
            )
            is_inactive = any(name not in values for name in names)
            if not (is_inactive or (names and not text)):
                filled.append(text)
            elif follows_option and self._is_value(names, text, is_inactive):
                filled.pop()
            follows_option = not names and bool(re.fullmatch(r"--?\w[\w.-]*", text))
        return filled

    def _is_value(self, names: list[str], text: str, is_inactive: bool) -> bool:
        if text.startswith("-") or "=" in text:
            return False
        return is_inactive if self.switches is None else set(names).isdisjoint(self.switches)


def is_switch(choices: Sequence[Any]) -> bool:
    """Whether a parameter's choices are arguments of their own, such as --amp or +model=big."""
    return any(isinstance(each, str) and (_OPTION.match(each) or "=" in each) for each in choices)


def _names_in(word: Sequence[str | Placeholder]) -> list[str]:
    return [part.name for part in word if isinstance(part, Placeholder)]


def _outline(word: Sequence[str | Placeholder]) -> str:
    text = ""
    for part in word:
        if isinstance(part, Placeholder):
            text += f"{{ {part.name}}}" if text.endswith("$") else f"{{{part.name}}}"
        else:
            text += re.sub("[{}]", r"\g<0>\g<0>", part)
    return text


def _spelt(value: Any) -> str:
    """argparse takes -5e-05 for an option, but -0.00005 for a number."""
    if isinstance(value, float) and value < 0 and "e" in str(value):
        digits = f"{Decimal(str(value)):f}"
        return digits if "." in digits else f"{digits}.0"
    return as_text(value)


def _range(text: str) -> Any:
    bounds, *extras = (part.strip() for part in text.split(":"))
    steps = [match[1] for extra in extras if (match := _STEP.fullmatch(extra))]
    defaults = [match[1] for extra in extras if (match := _DEFAULT_NUMBER.fullmatch(extra))]
    match, is_log = _RANGE.fullmatch(bounds), "log" in extras
    if match and _DEFAULT.search(text) and len(defaults) != 1:
        raise SpaceError(f"{text!r} needs one number as its default, as in 1..9:default=3")
    if not match or len(steps) > 1 or len(extras) > len(steps) + len(defaults) + is_log:
        raise SpaceError(f"{text!r} is neither a range nor choices. {_FORMS}. {{{{ is a brace")
    step = _number(steps[0]) if steps else None
    spec = bounded(_number(match[1]), _number(match[2]), is_log, step)
    return WithDefault(spec, _number(defaults[0])) if defaults else spec


def _choices(text: str) -> Any:
    listed, *defaults = _DEFAULT.split(text)
    if len(defaults) > 1 or any("|" in default for default in defaults):
        raise SpaceError(
            f"{text!r} needs its default once, after the last choice, as in adam|sgd:default=adam."
            " List choices that hold ':default=' in a space file"
        )
    choices = [_choice(item) for item in listed.split("|")]
    return WithDefault(choices, _choice(defaults[0])) if defaults else choices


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
