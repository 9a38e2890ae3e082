import json
from pathlib import Path
from typing import NamedTuple

import pytest

from dialin.cli import main

SPACE = """\
temperature = { low = 12.0, high = 30.0 }
days = { low = 5, high = 21 }
yeast = ["wild", "cultured"]
"""


class Said(NamedTuple):
    out: str
    err: str


class Terminal:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line, *words, code=0):
        """`line` is split at spaces; `words` are passed as they are."""
        returned = main([*line.split(), *map(str, words)])
        said = Said(*self._capsys.readouterr())
        assert returned == code, said.err
        return said

    def json(self, line, *words):
        return json.loads(self(line, *words, "--json").out, parse_constant=pytest.fail)

    def error(self, line, *words):
        assert main([*line.split(), *map(str, words)]) in (1, 2)
        (message,) = self._capsys.readouterr().err.splitlines()
        assert "Unexpected" not in message
        return message

    def new(self, space=SPACE, options="--maximize score", file="wine.db"):
        Path("space.toml").write_text(space, encoding="utf-8")
        return self(f"new {file} --space space.toml --sampler random --seed 0 {options}").out


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Terminal(capsys)
