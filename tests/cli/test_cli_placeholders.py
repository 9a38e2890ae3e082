import argparse

import pytest

from dialin import SpaceError
from dialin.cli.programs.template import Template


@pytest.mark.parametrize(
    ("word", "spec"),
    [
        ("{x:1e-5..1:log}", "Float(1e-05, 1, log=True)"),
        ("--x={x:1..9}", "Int(1, 9)"),
        ("{x:-3..-1}", "Int(-3, -1)"),
        ("{x:0.0..1}", "Float(0.0, 1)"),
        ("{x:0..1:step=0.1}", "Float(0, 1, step=0.1)"),
        ("{x:32..96:32}", "Int(32, 96, step=32)"),
        ("{x:16|0.5|1e-3|0.00001|sqrt}", "[16, 0.5, 0.001, 1e-05, 'sqrt']"),
        ("{x:3.10|007|../a|a:b|}", "['3.10', '007', '../a', 'a:b', '']"),
    ],
)
def test_placeholders(word, spec):
    assert repr(Template([word]).inline["x"]) == spec


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("{x:0..1}", "ambiguous"),
        ("{x:0...5}", "neither"),
        ("{x:1-9}", "neither"),
        ("{x:1..9:lgo}", "neither"),
        ("{x:adam,sgd}", "neither"),
        ("{x:1..9", "broken"),
        ("{x=1..9}", "broken"),
        ("{x:1..9}{x:1..8}", "two ranges"),
    ],
)
def test_bad_placeholders(word, cause):
    with pytest.raises(SpaceError, match=cause):
        Template([word])


@pytest.mark.parametrize(
    ("words", "filled"),
    [
        (["{{x}}", "{{{x}}}", "a{x}b{x}"], ["{x}", "{3}", "a3b3"]),
        (
            ['{"a": {"b": {x}}}', "{print $1}", "{}", ""],
            ['{"a": {"b": 3}}', "{print $1}", "{}", ""],
        ),
        (["--gone", "{gone}", "-v", "--gone={gone}", "-q", "gone={gone}"], ["-v", "-q"]),
        (["--norm", "{empty}", "--name={empty}", "{text}"], ["--name=", "{x}; echo hi"]),
        (
            ["runs/${x}", "${now:%H%M}", "${oc.env:A,${b}}", "${A:-{x}}", "${{x}}", "${1}"],
            ["runs/${x}", "${now:%H%M}", "${oc.env:A,${b}}", "${A:-3}", "${x}", "${1}"],
        ),
        (["${x:1..9}", "${ x}"], ["$3", "$3"]),
    ],
)
def test_filling(words, filled):
    values = {"x": 3, "empty": "", "text": "{x}; echo hi"}
    assert Template(words).fill(values) == filled
    assert Template(Template(words).outline).fill(values) == filled
    assert Template.from_outline(Template(words).outline).fill(values) == filled


@pytest.mark.parametrize("value", [-5.02e-05, -1e-300, -1.5e22, -0.25, 5.02e-05])
def test_argparse_takes_every_number_exactly(value):
    parser = argparse.ArgumentParser()
    parser.add_argument("--bias", type=float)
    assert parser.parse_args(Template(["--bias", "{b}"]).fill({"b": value})).bias == value


@pytest.mark.parametrize(
    ("words", "masked"),
    [
        (["--token", "{t}", "--api-key={k}", "--max-tokens", "512"], None),
        (["--api-key=abc123{trial}"], ["--api-key=<api-key>{trial}"]),
        (["db://me:hunter2@host/{x}"], ["db://me:<password>@host/{x}"]),
        (['{"password": "a{{b", "x": {x}}'], ['{{"password": "<password>", "x": {x}}}']),
    ],
)
def test_masking_keeps_every_placeholder(words, masked):
    assert Template(words).masked().outline == (masked or words)
