import sys
from pathlib import Path

import pytest

import dialin
from dialin.cli.programs.template import Template

SPACE = """\
heat = { low = 12.0, high = 30.0, default = 18 }
batch = { choices = [16, 32, 64], default = 64 }
yeast = { choices = ["wild", "cultured"], default = "cultured" }
days = { low = 5, high = 21, default = 7, when = { yeast = "cultured" } }
"""


def test_a_space_file_gives_defaults_which_every_command_keeps(cli):
    assert "from 5 to 21, default 7, only when yeast is cultured" in cli.new(SPACE)
    cli("new wine.db --update --allow-repeats")
    cli("ask wine.db -n 2")
    first = dialin.load("wine.db").trials[0]
    assert first.params == {"heat": 18.0, "batch": 64, "yeast": "cultured", "days": 7}
    cli("tell wine.db 0 80")
    cli("tell wine.db 1 88")
    cli("report wine.db -o wine.html")
    said = "The defaults, in trial 0, gave 80.0. The best is 8 higher (10.0%)."
    assert said in cli("show wine.db").out
    assert said in Path("wine.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("placeholder", "value"),
    [
        ("{x:1e-5..1:log:default=3e-4}", 3e-4),
        ("{x:32..512:default=64:step=32}", 64),
        ("{x:-1.0..1.0 : default = -0.5}", -0.5),
        ("{x:adam|sgd:default=sgd}", "sgd"),
        ("{x:cuda:0|cuda:1:default=cuda:1}", "cuda:1"),
        ("{x:a:default|b:default:default=b:default}", "b:default"),
        ("{x:16|32|64:default=16}", 16),
        ("{x:--amp|:default=}", ""),
    ],
)
def test_a_placeholder_gives_a_default(placeholder, value):
    study = dialin.Study(Template([placeholder, placeholder]).inline)
    assert repr(study.ask().params["x"]) == repr(value)


@pytest.mark.parametrize(
    ("placeholder", "message"),
    [
        ("{x:1..9:default=12}", "default 12 lies outside 1..9"),
        ("{x:1..9:default=low}", "one number as its default"),
        ("{x:1..9:default=2:default=3}", "one number as its default"),
        ("{x:16|32:default=20}", "default 20 is not one of its choices"),
        ("{x:a:default=a|b}", "after the last choice"),
    ],
)
def test_a_bad_default_is_refused_by_name(cli, placeholder, message):
    error = cli.error("run job.db --minimize loss --trials 1 --", sys.executable, placeholder)
    assert "Parameter 'x'" in error
    assert message in error


def test_a_run_starts_from_its_defaults(cli):
    command = sys.executable, "-S", "-c", "print('loss:', {x:1..9:default=8})"
    out = cli("run job.db --minimize loss --trials 2 --sampler random --", *command).out
    assert "The defaults, in trial 0, gave 8.0." in out
