import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import dialin

RUN = "run job.db --minimize loss --seed 0 --sampler grid"
# Leaves a child and a grandchild, in a session of its own, and names all three.
FAMILY = """\
import os, subprocess, time
words = ["sh", "-c", "sleep 60 & echo $!; wait"]
child = subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True)
with open("pids", "a") as file:
    print(os.getpid(), child.pid, int(child.stdout.readline()), file=file)
"""


def python(script):
    Path("train.py").write_text(f"import sys\n{script}")
    return ["--", sys.executable, "-S", "train.py"]


def trials():
    return dialin.load("job.db").trials


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def pids():
    return list(map(int, Path("pids").read_text().split())) if Path("pids").exists() else []


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_it_ends_with_the_best_command_ready_to_paste(cli):
    script = python(
        "open(sys.argv[3] + '/words', 'w').write(repr(sys.argv[1:]))\n"
        "print('loss:', int(sys.argv[1][4:]) - len(sys.argv[2]), 'val_loss=3')"
    )
    words = ["--x={x:1..2}", "{say:; echo hi > oops|it's}", "{dir}", "{trial}"]
    said = cli(f"{RUN} --jobs 2 --record val_loss", *script, *words)
    assert "whole numbers from 1 to 2" in said.out
    best = dialin.load("job.db").best_trial
    assert (len(trials()), best.metrics) == (4, {"loss": -15, "val_loss": 3})
    command = said.out.splitlines()[-1]
    assert cli("best job.db").out.splitlines()[-1] == command
    assert subprocess.check_output(command, shell=True) == b"loss: -15 val_loss=3\n"
    again = repr(shlex.split(command)[3:])
    assert Path(f"job.db.logs/default/{best.number}-again/words").read_text() == again
    assert Path(f"job.db.logs/default/{best.number}/words").read_text() == again.replace(
        "-again", ""
    )
    assert "-again-2" in cli("best job.db").out.splitlines()[-1]
    assert not Path("oops").exists()


def test_failures_show_the_end_of_their_output(cli):
    script = python(
        "print('loss=1' if sys.argv[1] != 'silent' else 'val_loss=2')\n"
        "if sys.argv[1] == 'exit': sys.exit('out of grapes')\n"
        "if sys.argv[1] == 'comma': print('loss=0,5')\n"
        "if sys.argv[1] == 'killed': import os; os.kill(os.getpid(), 9)"
    )
    said = cli(RUN, *script, "{way:fine|exit|silent|comma|killed}")
    assert {trial.params["way"]: trial.cause for trial in trials()} == {
        "fine": None,
        "exit": "The program exited with code 1: out of grapes",
        "silent": "The program printed no value for 'loss'. Did you mean 'val_loss'?"
        " Or use --pattern or --result.",
        "comma": "The last 'loss' is not clearly one number, in `loss=0,5`. Mend that, pick the"
        " value with --pattern 'loss=REGEX', or have it in a --result FILE.",
        "killed": "The program was killed by SIGKILL (out of memory?): loss=1",
    }
    assert said.err.count("| out of grapes") == said.err.count("| val_loss=2") == 1
    assert "Traceback" not in said.err


def test_the_log_has_every_byte(cli):
    output = b"\xff\x1b[1mloss=9\r" + b"x" * 3_000_000 + b" loss=2"
    Path("output").write_bytes(output)
    cli(f"{RUN} --trials 1 -- sh -c", "cat output; echo 5 > /dev/stderr", "{x:1..2}")
    assert Path("job.db.logs/default/0.log").read_bytes() == output + b"5\n"
    assert trials()[0].value == 25


def test_resuming(cli):
    cli(f"{RUN} --trials 2 -- echo loss={{x:1..9}}")
    assert "`echo 'loss={x}'`" in cli.error(f"{RUN} -- echo other loss={{x:1..9}}")
    assert "--minimize loss" in cli.error("run job.db --maximize loss -- echo loss={x:1..9}")
    assert "It last ran: echo" in cli.error("run job.db")
    cli("run job.db --trials 3 -- echo loss={x:1..20}")
    cli("run job.db --more-trials 1 --new-command -- echo other loss={x}")
    assert [trial.value for trial in trials()] == [trial.params["x"] for trial in trials()]
    assert len(trials()) == 4


def test_a_typo_does_not_poison_the_file(cli):
    said = cli("run job.db --minimize los --trials 2 -- echo oops loss={x:1..9}", code=1)
    assert said.err.splitlines()[-1].startswith("dialin: All 2 trials failed")
    cli("run job.db --minimize loss --trials 2 -- echo loss={x:1..9}")
    assert [trial.state for trial in trials()] == ["complete"] * 2


def test_a_new_study_does_not_inherit_a_deleted_ones_folders(cli):
    for _ in range(2):
        cli(f"{RUN} --trials 1 -- sh -c", "mkdir {dir}/model && echo loss={x:1..2}")
        Path("job.db").unlink()
    assert len(list(Path("job.db.logs").glob("*/0/model"))) == 2


def test_a_space_file_devices_and_several_goals(cli, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    Path("space.toml").write_text(
        'opt = ["adam", "sgd"]\nm = { value = 0.9, when = { opt = "sgd" } }'
    )
    script = python(
        "import json, os; print(sys.argv[1:]); n = len(sys.argv)\n"
        "print(json.dumps(dict(loss=n, speed=n, gpu=int(os.environ['CUDA_VISIBLE_DEVICES']))))"
    )
    options = "--maximize speed --limit gpu>=3 --devices 3,5 --space space.toml"
    said = cli(f"{RUN} {options}", *script, "-m", "{m}")
    assert {trial.metrics["gpu"] for trial in trials()} == {3, 5}
    commands = [line.split("train.py ")[1] for line in said.out.splitlines()[-3::2]]
    assert commands == ["--opt=adam", "-m 0.9 --opt=sgd"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("python train.py", "Put -- before"),
        ("-- echo loss=1", "nothing to tune"),
        ("-- echo {x:0..1}", "ambiguous"),
        ("-- echo {rate:1..5} {rat}", "'rate'"),
        ("-- no-such-program {x:1..5}", "PATH"),
        ("-- RATE={x:1..5} echo", "env NAME=VALUE"),
        ("--jobs 0 -- echo {x:1..5}", "--jobs 0"),
        ("--pattern los=(.+) -- echo {x:1..5}", "Did you mean 'loss'"),
        ("--pattern loss=( -- echo {x:1..5}", "no regular expression"),
        ("--pattern loss=(a)(b) -- echo {x:1..5}", "2 groups"),
        ("--pattern loss -- echo {x:1..5}", "NAME=REGEX"),
        ("--result out.json --jobs 2 -- echo {x:1..5}", "{dir} or {trial}"),
        ("--result {x}.json --devices 0,1 -- echo {x:1..5}", "{dir} or {trial}"),
        ("--result {dri}/out.json -- echo {x:1..5}", "'dir'"),
        *[
            (f"--limit {rule}<=1 -- echo {{a:1..5}} {{b:1..5}}", "keep the parameters")
            for rule in ["a", "a+b", "a-b", "a/b", "2*a", "2a", "abs(a-b)", "a*memory", "a/1e3"]
        ],
        ("--limit time+memory<=1 -- echo {x:1..5}", "does not compute"),
        ("--timeout -3 -- echo {x:1..5}", "above 0"),
    ],
)
def test_mistakes_are_refused_before_a_file_is_made(cli, line, cause):
    assert cause in cli.error(f"{RUN} {line}")
    assert list(Path().iterdir()) == []


def test_pruning_kills_the_program(cli):
    script = python(
        "x = int(sys.argv[1])\n"
        "if x == 0:\n"
        + "".join(f"    {line}\n" for line in FAMILY.splitlines())
        + "for step in range(20): print('loss', '=', (x or 500) + 1 / (step + 1))\n"
        "if x == 0: time.sleep(60)"
    )
    cli(f"{RUN} --prune --trials 12", *script, "{x:1..12}")
    dialin.load("job.db").enqueue({"x": 0}, outside=True)
    cli(f"{RUN} --prune --more-trials 1", *script, "{x:1..12}")
    first, *_, hopeless = trials()
    assert first.reports[:2] == ((1, first.params["x"] + 1), (2, first.params["x"] + 0.5))
    assert first.value == first.params["x"] + 0.05
    assert hopeless.state == "pruned"
    assert len(pids()) == 3
    wait_until(lambda: all(map(is_gone, pids())))


def test_a_time_limit_kills_the_whole_family(cli):
    script = python(
        f"if sys.argv[1] == 'quick': sys.exit(print('loss=1'))\n{FAMILY}"
        "print('stuck'); time.sleep(60)"
    )
    said = cli(f"{RUN} --trial-timeout 1.5 --jobs 2", *script, "{way:quick|stuck}")
    assert sorted(trial.state for trial in trials()) == ["complete", "failed"]
    assert "| stuck\n  Timed out" in said.err
    assert "trial_timeout=" not in said.err  # Python's word for the option
    wait_until(lambda: all(map(is_gone, pids())))


def test_what_a_program_leaves_running_does_not_hold_up_the_search(cli):
    cli(f"{RUN} --trials 1 -- sh -c", "sleep 60 & echo $! > pids; echo loss={x:1..2}")
    assert trials()[0].duration < 30
    wait_until(lambda: all(map(is_gone, pids())))


@pytest.mark.parametrize(
    ("stop", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 1)]
)
def test_a_stopped_driver_leaves_no_process_and_resumes(cli, stop, jobs):
    script = python(
        "import os; print('loss=' + sys.argv[1])\n"
        f"if sys.argv[2] == '0' or os.path.exists('resumed'): sys.exit()\n{FAMILY}time.sleep(60)"
    )
    words = [*f"{RUN} --trials 3 --jobs {jobs}".split(), *script, "{x:1..9}", "{trial}"]
    with subprocess.Popen(
        [sys.executable, "-m", "dialin", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs, such as a CI's, inherit a Ctrl-C that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as driver:
        try:
            wait_until(lambda: len(pids()) == 3 * jobs)
            family = [child.pid for child in psutil.Process(driver.pid).children(recursive=True)]
            os.kill(driver.pid, stop)
            out, err = driver.communicate(timeout=30)
        finally:
            driver.kill()
    wait_until(lambda: all(map(is_gone, family)))
    if stop != signal.SIGKILL:
        assert driver.returncode == 128 + stop
        assert "Best command" in out
        assert "Traceback" not in err
    before = [trial.params for trial in trials()]
    Path("resumed").touch()
    cli("", *words)
    assert [trial.params for trial in trials()][: len(before)] == before
    assert [trial["state"] for trial in json.loads(cli("export job.db --json").out)] == [
        "complete"
    ] * 3
