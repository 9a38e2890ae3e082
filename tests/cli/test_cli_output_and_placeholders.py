import math
import random
import tracemalloc

import pytest

from dialin import SpaceError
from dialin.cli.programs import metrics
from dialin.cli.programs.metrics import Scanner
from dialin.cli.programs.template import Template


def last(output, name="loss"):
    scanner = Scanner([name])
    scanner.feed(output + b"\n")
    return scanner.latest.get(name)


@pytest.mark.parametrize(
    ("output", "value"),
    [
        (b"val_loss=3\nloss: -1e-05", -1e-05),
        (b"loss: -1e-05\nval_loss=3 val/loss=3 val-loss=3 val.loss=3 loss2=3 --loss=3", -1e-05),
        (b"loss=1 loss=2\nloss: mse\nloss: information", 2),
        (b"epoch 3/9 - loss: .25 - acc: 0.9", 0.25),
        (b"[00:01, loss=9]\r[00:02, loss=8]\r", 8),
        (b"\x1b[1mloss\x1b[0m = \x1b[32m4\x1b[0m\r", 4),
        (b"\xff\xfe loss=+5.\x00", 5),
        (b"The final loss: 0.5.", 0.5),
        (b"loss=1,acc=2", 1),
        (b"loss: 85%", 85),
        (b"loss: 45/50", 0.9),
        (b"loss=1.5D-03", 0.0015),
        ("loss=\u22122".encode(), -2),
        (b"loss: tensor(0.25, grad_fn=<Mean>)", 0.25),
        (b"{'loss': np.float64(0.5), 'eval_loss': 7}", 0.5),
        (b'{"loss": 3, "note": "loss=9", "best": {"loss": 1}}', 3),
        (b'INFO {"loss": "3e2"}', 300),
        (b'{"loss": true}', None),
        (b"loss=1\nloss=-Infinity", -math.inf),
        (b"loss=1\nloss=nan", math.nan),
        (b'loss=1\n{"loss": null}', math.nan),
        (b"loss=0,5", "0,5"),
        (b"loss=1.234,5", "1.234,5"),
        (b"loss=1:30", "1:30"),
    ],
)
def test_the_last_value_printed(output, value):
    assert repr(last(output)) == repr(float(value) if isinstance(value, int) else value)


def test_names_with_punctuation():
    assert last(b'{"val": {"loss": 2}}', "val.loss") == 2
    assert last(b"mAP@[.5:.95]: 0.4 mAP@5=1", "mAP@[.5:.95]") == 0.4


def test_where_the_output_is_cut_makes_no_difference(monkeypatch):
    monkeypatch.setattr(metrics, "MAX_LINE", 60)
    monkeypatch.setattr(metrics, "_OVERLAP", 30)
    rng = random.Random(0)
    for _ in range(300):
        values = [rng.random() for _ in range(4)]
        gaps = (rng.choice(" \r\n") + "é" * rng.randrange(50) + " " for _ in values)
        data = "".join(f"loss={v} val_loss=7{next(gaps)}" for v in values).encode()
        scanner, size = Scanner(["loss"]), rng.randrange(1, 40)
        for start in range(0, len(data), size):
            scanner.feed(data[start : start + size])
        scanner.feed(b"\n")
        assert scanner.latest == {"loss": values[-1]}


def test_a_redrawn_progress_bar_is_one_report():
    assert Scanner(["loss"]).feed(b"loss=9\rloss=8\r\nloss=7\rloss=6\nloss=5") == [8, 6]


def test_an_endless_line_does_not_fill_memory():
    scanner = Scanner(["loss"])
    tracemalloc.start()
    for chunk in [b"loss=3 ", *[b"x" * 65536] * 500, b"\n"]:
        scanner.feed(chunk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scanner.latest == {"loss": 3}
    assert peak < 8e6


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
        (["--on", "{empty}", "{text}"], ["--on", "{x}; echo hi"]),
    ],
)
def test_filling(words, filled):
    values = {"x": 3, "empty": "", "text": "{x}; echo hi"}
    assert Template(words).fill(values) == filled
    assert Template(Template(words).outline).fill(values) == filled
