"""Each command's options and examples. They use argparse, which loads much faster than Typer."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from dialin.core.goals import UNNAMED

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def run(parser: ArgumentParser) -> None:
    parser.usage = "dialin run FILE --minimize METRIC [options] -- PROGRAM [ARGUMENT ...]"
    _study_options(parser)
    add = parser.add_argument
    add("--trials", type=_whole(0), metavar="N", help="the study's total (default: 100)")
    add("--more-trials", type=_whole(0), metavar="N", help="add this many to what is there")
    add("--timeout", type=_time, metavar="TIME", help="start no trial after this, as in 90 or 2h")
    add("--trial-timeout", type=_time, metavar="TIME", help="kill a trial that takes longer")
    add("--target", type=float, metavar="VALUE", help="stop at a result this good")
    add("--patience", type=_whole(1), metavar="N", help="stop after N trials with no new best")
    add("-j", "--jobs", type=int, metavar="N", help="trials at once; -1 for one per core")
    add("--devices", type=_devices, metavar="LIST", help="GPUs, as in 0,1; each trial sees one")
    add("--prune", action="store_true", help="stop trials whose earlier values look hopeless")
    add("--record", action="append", default=[], metavar="METRIC", help="keep this metric too")
    add(
        "--pattern",
        action="append",
        default=[],
        type=_pattern,
        metavar="NAME=REGEX",
        help=r"read a metric from the group in a line's match, as in 'time=took (\S+)'",
    )
    add("--result", metavar="FILE", help="read the metrics from JSON, as in '{dir}/result.json'")
    add("--retry-failed", action="store_true", help="run the failed trials again")
    add("--new-points", action="store_true", help="skip the retry when all have failed")
    add("--new-command", action="store_true", help="resume although the command has changed")
    parser.epilog = """\
The program prints its result as `loss=0.3`, `loss: 0.3` or a JSON line. The last one counts.
If that is in doubt, the trial fails: pick the value with --pattern, or use --result.

placeholders, which need quotes in a shell:
  {lr:1e-5..1:log}   real numbers, on a log scale    {opt:adam|sgd}   choices
  {depth:1..9}       whole numbers                   {depth}          a parameter of --space
  {drop:0..1:step=0.1}   steps                       {{               a brace
  {trial} {seed} {dir}   the trial's number, its seed, and a folder of its own

example:
  dialin run job.db --minimize val_loss --trials 40 --jobs 2 -- \\
      python train.py --lr '{lr:1e-5..1:log}' --depth '{depth:1..9}' --opt '{opt:adam|sgd}'"""


def new(parser: ArgumentParser) -> None:
    _study_options(parser)
    parser.add_argument("--update", action="store_true", help="change a study that exists")
    parser.epilog = """\
example:
  dialin new wine.db --space wine.toml --maximize score

wine.toml:
  temperature = { low = 12.0, high = 30.0, step = 0.5 }
  days = { low = 5, high = 21 }
  yeast = ["wild", "cultured"]
  dose = { low = 0.1, high = 10.0, log = true, when = { yeast = "cultured" } }"""


def _study_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for way, better in (("minimize", "lower"), ("maximize", "higher")):
        add(
            f"--{way}",
            dest="goals",
            action="append",
            type=_goal(way),
            metavar="METRIC",
            help=f"a result that is better when {better}; repeat for several",
        )
    add("--space", metavar="TOML", help="a file of parameters")
    add("--limit", action="append", metavar="RULE", help="bound a metric, as in 'memory<=500'")
    add(
        "--sampler", help="auto (default), gp, tpe, forest, gbrt, cmaes, nsga2, sobol, random, grid"
    )
    add("--seed", type=_whole(0), help="makes the search repeatable")
    add("--allow-repeats", action="store_true", help="let a point be tried more than once")


def ask(parser: ArgumentParser) -> None:
    parser.add_argument("-n", type=_whole(1, 10_000), default=1, help="how many (default: 1)")
    _json_option(parser)


def tell(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("number", type=_whole(0), metavar="TRIAL", help="the trial's number, from `dialin ask`")
    add("results", nargs="*", default=[], metavar="RESULT", help="a number, or METRIC=NUMBER")
    add("--failed", "--fail", nargs="?", const="", metavar="WHY", help="it gave no result")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="what was really used")
    add("--amend", action="store_true", help="correct a trial that has ended")
    _json_option(parser)
    parser.epilog = """\
examples:
  dialin tell wine.db 2 87.5
  dialin tell wine.db 2 score=87.5 cost=12
  dialin tell wine.db 2 87.5 --set temperature=19
  dialin tell wine.db 2 --failed "turned to vinegar"
  dialin tell wine.db 2 78.5 --amend"""


def import_(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sheet", metavar="CSV", help="a column for each parameter and result; - for standard input")
    add("--amend", action="store_true", help="let rows correct the trials they differ from")
    add("--ignore-numbers", action="store_true", help="the rows' numbers are not this study's")
    add("--decimal", choices=["point", "comma"], help="settles numbers such as 1,234")
    add("--encoding", default="utf-8", help="if not UTF-8, such as cp1252 or utf-16")
    _json_option(parser)


def export(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="CSV", help="write this file instead of printing")
    add("--force", action="store_true", help="replace that file if it exists")
    add("--decimal", choices=["point", "comma"], help="comma also puts ; between columns")
    _json_option(parser)


def show(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("number", nargs="?", type=_whole(0), metavar="TRIAL", help="one trial, with corrections")
    add("--all", action="store_true", help="list every trial, not just the latest and open ones")
    _json_option(parser)


def best(parser: ArgumentParser) -> None:
    _json_option(parser)


def report(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="HTML", help="default: FILE, ending in .html")


def dashboard(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_whole(0, 65535), help="on this machine; 0 for any free one")


def _json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _goal(way: str) -> Callable[[str], tuple[str, str]]:
    return lambda metric: (metric.strip() or UNNAMED, way)


def _pattern(text: str) -> tuple[str, re.Pattern[str]]:
    name, _, regex = text.partition("=")
    if not (name.strip() and regex):
        raise ArgumentTypeError(rf"{text!r} is not NAME=REGEX, such as 'time=took (\S+)'")
    try:
        pattern = re.compile(regex)
    except (re.error, OverflowError, RecursionError) as error:
        raise ArgumentTypeError(f"{regex!r} is no regular expression: {error}") from None
    if pattern.groups > 1:
        raise ArgumentTypeError(
            f"{regex!r} has {pattern.groups} groups. Put one around the number, and write the"
            " others as (?:...)"
        )
    return name.strip(), pattern


def _whole(least: int, most: float = math.inf) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.strip().isdecimal() and least <= int(text) <= most):
            span = "up" if most == math.inf else f"to {most}"
            raise ArgumentTypeError(f"{text.strip()!r} is not a whole number from {least} {span}")
        return int(text)

    return read


def _time(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(s|m|min|h|d|)", text)
    if not (match and float(match[1])):
        raise ArgumentTypeError(f"{text.strip()!r} is not a time above 0, such as 90, 30m or 2h")
    return float(match[1]) * _SECONDS[match[2]]


def _devices(text: str) -> list[int | str]:
    names = [name.strip() for name in text.split(",")]
    if not all(name[:1].isalnum() and ":" not in name for name in names):
        raise ArgumentTypeError(f"{text.strip()!r} is not a list of GPU numbers, such as 0,1")
    return [int(name) if name.isdecimal() else name for name in names]
