"""Masking secrets in what a study stores, since its file, report and exports get mailed.

A secret is known by its name, its place in a URL, a vendor's prefix, or because the environment or
the command line holds it under such a name. It becomes a marker such as `<HF_TOKEN>`.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, unquote

_PASSWORDS = ("password", "passwd", "passphrase", "secret")
_KEYS = ("apikey", "accesskey", "secretkey", "privatekey", "authkey", "accountkey", "licensekey")
_PERHAPS = {"key", "auth", "pass", "pwd", "pat", "sig", "signature", "credential", "credentials"}
# A "token" after one of these is a language model's, not a login's.
_TEXT_TOKENS = {
    *("bos", "eos", "pad", "unk", "sep", "cls", "mask", "special", "start", "end", "stop"),
    *("first", "last", "next", "per", "max", "min", "num", "n", "placeholder", "unexpected"),
}
_NOT_SECRET = re.compile(r"|true|false|none|null|yes|no|on|off|<[^>]*>|\*+|\$?\{.*\}", re.I)
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z\d]{12})[\w+=%-][\w+=%/-]+")
_LONGEST = 4096  # characters of a secret, which bounds the time of each match
_SHORTEST_KNOWN = 6  # a shorter secret would be found in innocent words, so only its name tells

_NAMED = re.compile(
    r"""(?<![\w.-])(?P<dashes>--?)?(?P<name>[A-Za-z][\w.-]{0,80})
    (?(dashes)(?:=|[ ]+|['"],[ ]['"])|\\?['"]?[ ]{0,3}[=:][ ]{0,3})
    (?=(?P<quote>\\?['"])?(?P<value>(?(quote)[^'"\\\n]|[^\s'"&,;)]){1,4096}))""",
    re.VERBOSE,
)
_PLACED = {
    "password": re.compile(r"://[^\s/:@]{0,200}:(?P<value>[^\s/]{1,500})@"),
    "token": re.compile(
        r"""(?: ://(?=[\w-]{20,200}[:@][\w@-]*[@.])(?=[^\s/]{0,300}@)
            | \b[Bb]earer[ ]+(?=[\w.~+/-]{0,200}\d|[\w.~+/-]{16})
            | (?i:authorization)\\?['"]?[:=][ ]*\\?['"]?(?:[Bb]earer|[Bb]asic|[Tt]oken)[ ]+
        )(?P<value>[\w.~+/=-]{6,})""",
        re.VERBOSE,
    ),
    "secret": re.compile(
        r"""(?<![\w-])(?P<value>
            hf_[A-Za-z0-9]{30,} | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,}
            | glpat-[\w-]{20,} | sk-(?=[\w-]{0,200}\d)[\w-]{20,} | xox[abprs]-[\w-]{20,}
            | A[KS]IA[A-Z0-9]{16}\b | AIza[\w-]{35} | eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}
            | -----BEGIN[ A-Z]{0,20}PRIVATE[ ]KEY-----[^-]*(?:-----END[ A-Z]{0,40}-----)?
        )""",
        re.VERBOSE,
    ),
}


def redact(text: str, known: Mapping[str, str] | None = None) -> str:
    """Free text with its secrets masked. `known` gives the names of further secret values."""
    return _without_named(_without_placed(_without_known(text, _known_secrets(known))))


def redact_error(text: str) -> str:
    """Like `redact`, and the home folder, which names the user, becomes `~`."""
    home = os.path.expanduser("~")  # noqa: PTH111 (pathlib raises where a user has no home)
    if len(Path(home).parts) > 1:
        text = re.sub(rf"(?<![\w.~-]){re.escape(home)}(?![\w.-])", "~", text)
    return redact(text)


def redact_notes(notes: Any, name: str = "") -> Any:
    """JSON values with their secrets masked. Paths stay whole, since programs read them back."""
    if isinstance(notes, dict):
        return {key: redact_notes(value, str(key)) for key, value in notes.items()}
    if isinstance(notes, list):
        return [redact_notes(item, name) for item in notes]
    if not isinstance(notes, str):
        return notes
    if _secrecy(name) != "perhaps" and _is_secret(name, notes, in_prose=True):
        return f"<{name}>"
    return redact(notes)


def redact_command(words: Sequence[str]) -> list[str]:
    """A command's words, with a marker wherever a secret has to be filled in."""
    masked = list(words)
    for index, name, value in _secret_words(words):
        masked[index] = f"{words[index].removesuffix(value)}<{name}>"
    known = _known_secrets(secrets_in_command(words))
    return [_without_known(_without_named(_without_placed(word)), known) for word in masked]


def secrets_in_command(words: Sequence[str]) -> dict[str, str]:
    """The name of each secret value in a command, to mask it wherever the program echoes it."""
    found = {value: name for _, name, value in _secret_words(words)}
    for word in words:
        found |= _passwords_in_urls(word)
    return found


def _secret_words(words: Sequence[str]) -> list[tuple[int, str, str]]:
    """The position, name and value of each `NAME=VALUE` or `--name VALUE` that is secret."""
    found = []
    for index, word in enumerate(words):
        name, has_value, value = word.partition("=")
        option = words[index - 1] if index else ""
        if re.fullmatch(r"--?[\w.-]+", option) and not word.startswith("-"):
            if _is_secret(option, word):
                found.append((index, option.lstrip("-"), word))
                continue
            if option in ("-u", "--user") and (login := re.fullmatch(r"[^\s:\d]\S*?:(.+)", word)):
                found.append((index, "password", login[1]))
                continue
        if has_value and re.fullmatch(r"[-+]*[\w.-]+", name) and _is_secret(name, value):
            found.append((index, name.lstrip("-+"), value))
    return found


@lru_cache(maxsize=4096)
def _secrecy(name: str) -> Literal["password", "token", "perhaps"] | None:
    """What a name says of its value. It is the last word that counts: `token_file` is a path."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if not words or words[0] in ("no", "use", "ask"):  # flags, which take no value
        return None
    before, last = ["", *words][-2:]
    if last.endswith(_PASSWORDS) or (last in ("pass", "pwd") and before and name.isupper()):
        return "password"
    if (before + last).endswith(_KEYS) or (last.endswith("token") and before not in _TEXT_TOKENS):
        return "token"
    return "perhaps" if last in _PERHAPS else None


def _is_secret(name: str, value: str, in_prose: bool = False) -> bool:
    secrecy = _secrecy(name)
    if secrecy is None or _NOT_SECRET.fullmatch(value):
        return False
    if secrecy == "perhaps":
        return len(value) <= _LONGEST and bool(_RANDOM_LOOKING.fullmatch(value))
    if secrecy == "password":
        return True
    if re.fullmatch(r"[-+]?(\d{1,7}|\d*\.\d+)(e[-+]?\d+)?", value):  # a count or a metric
        return False
    is_word = value.isalpha() and len(value) < 12  # as in "invalid token: expired"
    return not (in_prose and is_word)


def _known_secrets(more: Mapping[str, str] | None) -> dict[str, str]:
    known = secrets_in_command(sys.argv)
    for name, value in os.environ.items():
        if _is_secret(name, value):
            known[value] = name
        elif "://" in value:
            known |= _passwords_in_urls(value)
    return known | dict(more or {})


def _passwords_in_urls(text: str) -> dict[str, str]:
    found = [match["value"] for match in _PLACED["password"].finditer(text)]
    return {unquote(value): "password" for value in found if not _NOT_SECRET.fullmatch(value)}


def _without_known(text: str, known: Mapping[str, str]) -> str:
    for value in sorted(known, key=len, reverse=True):
        if len(value) < _SHORTEST_KNOWN:
            continue
        for spelling in dict.fromkeys([value, quote(value, safe="")]):
            if spelling in text:
                # A password such as "postgres" is also a part of innocent words and names.
                edge = r"[\w<>./-]" if value.isalpha() and len(value) < 16 else "[<>]"
                pattern = f"(?<!{edge}){re.escape(spelling)}(?!{edge})"
                text = re.sub(pattern, f"<{known[value]}>".replace("\\", ""), text)
    return text


def _without_placed(text: str) -> str:
    for name, pattern in _PLACED.items():
        matches = (m for m in pattern.finditer(text) if not _NOT_SECRET.fullmatch(m["value"]))
        text = _masked(text, [(*match.span("value"), name) for match in matches])
    return text


def _without_named(text: str) -> str:
    spans = []
    for match in _NAMED.finditer(text):
        name, value, start = match["name"], match["value"], match.start()
        is_in_query = text[start - 1 : start] in ("?", "&") and _secrecy(name) is not None
        is_code = not match["quote"] and re.match(r"[A-Za-z_][\w.]*[(\[]$|--|<", value)
        in_prose = not match[0].endswith("=") or value == name
        if is_code or _NOT_SECRET.fullmatch(value):
            continue
        if is_in_query or _is_secret(name, value, in_prose):
            spans.append((*match.span("value"), name))
    return _masked(text, spans)


def _masked(text: str, spans: Sequence[tuple[int, int, str]]) -> str:
    pieces, position = [], 0
    for start, end, name in spans:
        if start >= position:
            pieces += [text[position:start], f"<{name}>"]
            position = end
    return "".join(pieces) + text[position:]
