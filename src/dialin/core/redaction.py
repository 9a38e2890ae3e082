"""Masking secrets in what a study stores, since its file, report and exports get mailed.

A secret is known by its name, its place in a URL, a vendor's prefix, or because the environment or
the command line holds it under such a name. It becomes a marker such as `<HF_TOKEN>`.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

_PASSWORDS = ("password", "passwd", "passphrase")
_KEYS = ("apikey", "accesskey", "secretkey", "privatekey", "authkey", "accountkey", "licensekey")
# A "token" after one of the first is a login's, and after one of the second a language model's.
_LOGINS = {"", "access", "api", "auth", "bearer", "gh", "github", "hf", "hub", "refresh", "session"}
_TEXTS = {"bos", "cls", "eos", "mask", "max", "next", "pad", "per", "sep", "unexpected", "unk"}
_LIKELY = {"token", "secret", "pass", "credential", "credentials"}
_PERHAPS = {"key", "keys", "auth", "pat", "sig", "signature"}
# A name that ends in one of these says something about a secret, and is none.
_ABOUT = {"dir", "env", "file", "id", "length", "name", "path", "type", "url"}


class _Secrecy(IntEnum):
    """What a name says of its value. The less it says, the more the value must look the part."""

    NONE = 0
    PERHAPS = 1  # `--key`: only if the value looks random
    LIKELY = 2  # `--class-token`: unless the value is short or a word
    KEY = 3  # `HF_TOKEN`: unless the value is a small number, or in prose a word
    PASSWORD = 4  # always


_NOT_SECRET = re.compile(r"|true|false|none|null|yes|no|on|off|<[^>]*>|\*+|\$?\{.*\}", re.I)
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z\d]{12})[\w+=%-][\w+=%/-]+")
_LONGEST = 4096  # characters of a secret, which bounds the time of each match
_LONGEST_WORD = 11
_SHORTEST_LIKELY = 7
_SHORTEST_KNOWN = 6  # a shorter secret would be found in innocent words, so only its name tells

_NAMED = re.compile(
    r"""(?<![\w.-])(?P<query>(?<=[?&]))?(?P<dashes>--?)?(?P<name>[A-Za-z][\w.-]{0,80})
    (?(dashes)(?:=|[ ]+|['"],[ ]['"])|\\?['"]?[ \t]{0,40}[=:][ \t]{0,40})
    (?=(?P<quote>b?\\?['"])?
       (?P<value>(?(quote)[^'"\\\n]|(?(query)[^\s'"&,;)]|[^\s'",;)])){1,4096}))""",
    re.VERBOSE,
)
_PLACED = {
    "password": re.compile(r"://[^\s/:@]{0,200}:(?!\d+/)(?P<value>[^\s/]{1,500}|[^\s@]{1,500})@"),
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
        # As in {"api_key": {"value": ...}}, the outer name may be the telling one.
        inherited = name if _secrecy(name) >= _Secrecy.KEY else ""
        return {key: redact_notes(value, inherited or str(key)) for key, value in notes.items()}
    if isinstance(notes, list):
        return [redact_notes(item, name) for item in notes]
    if not isinstance(notes, str):
        return notes
    if _secrecy(name) > _Secrecy.PERHAPS and _is_secret(name, notes, in_prose=True):
        return f"<{name}>"
    return redact(notes)


def redact_command(words: Sequence[str]) -> list[str]:
    """A command's words, with a marker wherever a secret has to be filled in."""
    masked = list(words)
    for index, name, value in _secret_words(words):
        masked[index] = f"{words[index].removesuffix(value)}<{name}>"
    # What the environment holds may be a plain word, and there it would alter the command.
    known = _known_secrets(secrets_in_command(words))
    known = {value: name for value, name in known.items() if not _is_word(value)}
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
            is_flag = re.match(r"--(no|use|ask)[-_]", option) and not _looks_random(word)
            if _is_secret(option, word) and not is_flag:
                found.append((index, option.lstrip("-"), word))
                continue
            is_login = option in ("-u", "--user") and "curl" in words[:index]
            if is_login and (login := re.fullmatch(r"\S*?:(.+)", word)):
                found.append((index, "password", login[1]))
                continue
        if has_value and re.fullmatch(r"[-+]*[\w.-]+", name) and _is_secret(name, value):
            found.append((index, name.lstrip("-+"), value))
    return found


@lru_cache(maxsize=4096)
def _secrecy(name: str) -> _Secrecy:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if not words or words[-1] in _ABOUT:
        return _Secrecy.NONE
    *earlier, last = map(_secrecy_of_word, ["", *words], words)
    # A variable's name is surer than an option's, as in HF_TOKEN_READ against --token-pooling.
    if name.isupper():
        if last is _Secrecy.LIKELY:
            return _Secrecy.KEY
        return max([last, *(min(each, _Secrecy.LIKELY) for each in earlier)])
    return max([last, *(min(each, _Secrecy.PERHAPS) for each in earlier)])


def _secrecy_of_word(before: str, word: str) -> _Secrecy:
    if word.endswith(_PASSWORDS) or word == "pwd" or (word == "secret" and before):
        return _Secrecy.PASSWORD
    if word == "token" and before in _TEXTS:
        return _Secrecy.NONE
    is_login_token = word.endswith("token") and (word.removesuffix("token") or before) in _LOGINS
    if is_login_token or word == "secret" or (before + word).removesuffix("s").endswith(_KEYS):
        return _Secrecy.KEY
    if word in _LIKELY:
        return _Secrecy.LIKELY
    return _Secrecy.PERHAPS if word in _PERHAPS else _Secrecy.NONE


def _is_secret(name: str, value: str, in_prose: bool = False) -> bool:
    secrecy = _secrecy(name)
    if secrecy is _Secrecy.NONE or _NOT_SECRET.fullmatch(value):
        return False
    if secrecy is _Secrecy.PERHAPS:
        return _looks_random(value)
    if secrecy is _Secrecy.PASSWORD:
        return not (name.upper() == "PWD" and re.match(r"[/~]|\w:\\", value))  # the shell's folder
    if re.fullmatch(r"[-+]?(\d{1,7}|\d*\.\d+)(e[-+]?\d+)?", value):  # a count or a metric
        return False
    if secrecy is _Secrecy.KEY and not in_prose:
        return True
    return len(value) >= _SHORTEST_LIKELY and not all(map(_is_word, value.split()))


def _is_word(value: str) -> bool:
    return value.isalpha() and len(value) <= _LONGEST_WORD


def _looks_random(value: str) -> bool:
    return len(value) <= _LONGEST and bool(_RANDOM_LOOKING.fullmatch(value))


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
        name, value = match["name"], match["value"]
        is_in_query = match["query"] is not None and _secrecy(name) > _Secrecy.NONE
        is_code = not match["quote"] and re.match(r"[A-Za-z_][\w.]*[(\[]$|--|<", value)
        in_prose = not match[0].endswith("=") or value == name
        is_flag = match["dashes"] and re.match(r"(no|use|ask)[-_]", name) and match[0][-1] == " "
        if is_code or is_flag or _NOT_SECRET.fullmatch(value):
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
