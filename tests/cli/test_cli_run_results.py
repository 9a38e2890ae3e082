"""`dialin run`, from what a program gives to what the study keeps."""

import errno
import json
import shlex
import subprocess
from pathlib import Path

import pytest

import dialin
from dialin.cli.programs.child import ChildProcess
from dialin.cli.programs.result_file import alone_in
from dialin.cli.programs.sources import sources
from dialin.errors import HarnessError

RUN = "run job.db --minimize loss --seed 0 --sampler grid"


def sh(script):
    Path("train.sh").write_text(script)
    return ["--", "sh", "train.sh"]


def outcomes():
    return {t.params["x"]: t.cause or t.value for t in dialin.load("job.db").trials}


def in_turn(cli, options, *printed):
    """One trial for each text, in this order."""
    cases = "".join(f"{n}) echo 'loss: {text}';;" for n, text in enumerate(printed))
    script = sh(f"case $1 in {cases} esac")
    cli(f"{RUN} {options} --trials {len(printed)}", *script, "{trial}", "{x:1..9}")
    return [trial.cause or trial.value for trial in dialin.load("job.db").trials]


def older_study(command, params, value=1):
    """As 0.1.0 stored one."""
    study = dialin.Study(
        {name: [v, "other"] for name, v in params.items()}, {"loss": "minimize"}, storage="job.db"
    )
    study.enqueue(params)

    def objective(_):
        return value

    objective.source_digest = None
    study.optimize(objective, 1, progress=False)
    study.annotate({"command": command, "logs": "default"})


def test_an_ambiguous_value_fails_until_a_pattern_picks_it(cli):
    script = [*sh("echo val loss: $1 train loss: 0.01"), "{x:1..2}"]
    said = cli(RUN, *script, code=1)
    assert "ambiguous in `val loss: 1 train loss: 0.01`" in said.err
    assert "--pattern" in said.err
    cli(f"{RUN} --pattern", r"loss=val loss: (\S+)", *script)
    assert outcomes() == {1: 1, 2: 2}
    assert "--pattern=loss=val loss" in cli.error(RUN, *script)


def test_units_are_converted_between_trials_and_runs(cli):
    assert in_turn(cli, "", "350ms", "1.2s") == [350, 1200]
    *values, percent, bare = in_turn(cli, "", "350ms", "1.2s", "1m5s", "0", "5%", "7")
    assert values == [350, 1200, 65000, 0]
    assert "in %, but earlier in ms" in percent
    assert "with no unit, but earlier in ms" in bare
    assert all(trial.notes == {} for trial in dialin.load("job.db").trials)


def test_a_limit_is_never_applied_in_a_guessed_unit(cli):
    first, second = in_turn(cli, "--limit loss<=500", "1.2s", "350ms")
    assert first == 1.2
    assert "could mean either" in second


def test_an_older_study_has_its_unit_in_its_log(cli):
    older_study(["echo", "loss=1.2s", "{x}"], {"x": "a"}, 350)
    Path("job.db.logs/default").mkdir(parents=True)
    Path("job.db.logs/default/0.log").write_text("loss=350ms\n")
    cli(f"{RUN} -- echo loss=1.2s {{x}}")
    assert outcomes() == {"a": 350, "other": 1200}


def test_parallel_trials_read_their_own_result_files(cli):
    script = sh("""echo val.loss=9; echo '{"val": {"loss": [9, '$1']}}' > $2/r.json; echo got $1""")
    options = "--minimize val.loss --result {dir}/r.json --jobs 2 --record n --pattern"
    cli(f"run job.db {options}", r"n=got (\d+)", *script, "{x:1..4}", "{dir}")
    metrics = {t.params["x"]: t.metrics for t in dialin.load("job.db").trials}
    assert metrics == {x: {"val.loss": x, "n": x} for x in range(1, 5)}


def test_a_result_file_is_never_an_earlier_trials(cli):
    Path("r.json").write_text('{"loss": 0}')
    script = sh(
        """case $1 in 1|2) echo '{"loss": 1}' > r.json;; 4) echo '{"loss": ' > r.json;;
        5) echo '{"los": 1}' > r.json;; 6) echo '{"loss": "high"}' > r.json;; 7) rm r.json;; esac"""
    )
    cli(f"{RUN} --result r.json --trials 8", *script, "{trial}", "{x:1..9}")
    wanted = [
        "is older",
        "1.0",
        "1.0",
        "is older",
        "no JSON",
        "'los'",
        "not one number",
        "not write",
    ]
    for trial, text in zip(dialin.load("job.db").trials, wanted, strict=True):
        assert text in str(trial.cause or trial.value)


def test_a_result_file_is_never_an_earlier_attempts(cli):
    script = sh("""test -e $2/r.json && exit; echo '{"loss": 0}' > $2/r.json; exit 1""")
    for _ in range(2):
        cli(f"{RUN} --result {{dir}}/r.json --trials 1", *script, "{x:1..9}", "{dir}", code=1)
    assert "is older" in dialin.load("job.db").trials[0].cause


def test_two_searches_do_not_share_a_result_file(cli):
    Path("job.db.logs").mkdir()
    with alone_in(Path("job.db.logs")):
        assert "Another `dialin run`" in cli.error(f"{RUN} --result r.json -- echo {{x:1..2}}")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_stops_the_search_and_fails_no_trial(cli):
    cli(f"{RUN} --trials 1 -- echo loss={{x:1..3}}")
    Path("job.db.logs/default/1.log").symlink_to("/dev/full")
    assert "No space left" in cli(f"{RUN} -- echo loss={{x:1..3}}", code=1).err.splitlines()[-1]
    Path("job.db.logs/default/1.log").unlink()
    cli(f"{RUN} -- echo loss={{x:1..3}}")
    assert outcomes() == {1: 1, 2: 2, 3: 3}


def test_a_folder_that_cannot_be_made_fails_no_trial(cli):
    cli(f"{RUN} --trials 0 -- echo loss={{x:1..3}} {{dir}}")
    Path("job.db.logs/default/0").touch()
    assert "Cannot write" in cli(f"{RUN} -- echo loss={{x:1..3}} {{dir}}", code=1).err
    assert [trial.state for trial in dialin.load("job.db").trials] == ["running"]


def test_a_shortage_of_processes_is_no_fault_of_the_trial(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError):
        ChildProcess(["no-such-program"], tmp_path / "log")

    def refuse(*args, **kwargs):
        raise OSError(errno.EAGAIN, "Resource temporarily unavailable")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(HarnessError, match="Cannot start a trial"):
        ChildProcess(["true"], tmp_path / "log")


def test_the_best_command_has_other_paths_than_the_best_trial(cli):
    said = cli(f"{RUN} --trials 1 -- echo loss={{x:1..2}} runs/{{trial}} {{trial}}.pt -n={{trial}}")
    assert said.out.split()[-3:] == ["runs/0-again", "0-again.pt", "-n=0"]


def test_an_empty_value_takes_its_option_but_a_switch_does_not(cli):
    words = ["--norm", "{x:batch|}", "--verbose", "{amp:--amp|}"]
    for _ in range(2):
        said = cli(RUN, *sh("echo loss=$#"), *words)
        assert said.out.splitlines()[-1] == "sh train.sh --verbose"
        assert dialin.load("job.db").best_value == 1


def test_an_older_command_keeps_its_meaning(cli):
    older_study(["echo", "loss=2", "${x}", "${{y}}", "-v", "{e}"], {"x": "a", "e": ""})
    best = "echo loss=2 '$a' '${y}' -v"
    assert cli("best job.db").out.splitlines()[-1] == best
    said = cli(f"{RUN} -- echo loss=2", "${ x}", "${y}", "-v", "{e}")
    assert said.out.splitlines()[-1] == best


@pytest.mark.parametrize(("n_lines", "n_notices"), [(2, 1), (9, 0)])
def test_pruning_says_once_when_it_has_too_few_reports(cli, n_lines, n_notices):
    said = cli(f"{RUN} --prune", *sh("echo loss=$1\n" * n_lines), "{x:1..5}")
    assert said.err.count("--prune can stop nothing") == n_notices


def test_limits_take_metrics_whose_names_look_like_sums(cli):
    names = ["val/days", "top-1", "days-left", "mAP@[.5:.95]", "time (s)", "na+"]
    Path("space.toml").write_text("days = [1, 2]\ndose = [1, 2]")
    new = "new wine.db --space space.toml --maximize score"
    assert "keep the parameters" in cli.error(new, "--limit", "days + dose <= 1")
    cli(new, *(f"--limit={name}<=1" for name in names))
    assert list(cli.json("show wine.db")["limits"]) == names


def test_secrets_reach_the_program_and_nothing_else(cli):
    script = sh(
        'echo "$HF_TOKEN $2" > got; test $3 = 1 || { echo "bad: $2" >&2; exit 1; }; echo loss=1'
    )

    def run(token, key):
        words = ["--", "env", f"HF_TOKEN={token}", *script[1:], "--api-key", key, "{x:1..2}"]
        said = cli(f"{RUN} --retry-failed", *words, "--max-tokens", "512")
        assert Path("got").read_text() == f"{token} {key}\n"
        return said

    said = [run("s3cr3t-one", "s3cr3t-two"), run("s3cr3t-three", "s3cr3t-four")]
    assert shlex.split(said[1].out.splitlines()[-1]) == [
        *("env", "HF_TOKEN=<HF_TOKEN>", "sh", "train.sh", "--api-key", "<api-key>", "1"),
        *("--max-tokens", "512"),
    ]
    assert "edited" not in said[1].err
    assert outcomes()[2].endswith("bad: <api-key>")
    said += [cli(f"{command} job.db") for command in ("show", "best", "export", "report")]
    assert "s3cr3t" not in repr(said) + Path("job.html").read_text()
    assert b"s3cr3t" not in Path("job.db").read_bytes()


def test_a_secret_that_an_older_file_holds_is_not_shown(cli):
    older_study(["echo", "loss=2", "--api-key=s3cr3t-one", "{x}"], {"x": "a"})
    said = [cli("best job.db"), cli("show job.db"), cli.error("run job.db")]
    said += [
        cli.error(f"{RUN} -- echo {{x}}"),
        cli(f"{RUN} -- echo loss=2 --api-key=s3cr3t-2 {{x}}"),
    ]
    assert all("<api-key>" in repr(each) and "s3cr3t" not in repr(each) for each in said)


def test_an_edited_script_is_named_wherever_the_best_is(cli):
    Path("out.py").touch()
    words = [*sh("echo loss=1; echo $1 >> $2"), "{x:1..9}", "out.py"]
    for _ in range(2):
        assert "edited" not in repr(cli(f"{RUN} --more-trials 1", *words))
    sh("echo loss=2")
    assert "edited after 2 trials" in cli(f"{RUN} --more-trials 1", *words).err
    assert all("edited" in cli(f"{command} job.db").out for command in ("best", "show"))
    said = cli("best job.db --json")
    assert "edited" in said.err
    assert json.loads(said.out)["value"] == 1


@pytest.mark.parametrize("is_older", [False, True])
def test_a_new_command_is_an_edit(cli, is_older):
    if is_older:
        older_study(["echo", "loss=1", "{x}"], {"x": "a"})
    else:
        cli(f"{RUN} --trials 1 -- echo loss=1 {{x:a|other}}")
    cli(f"{RUN} --trials 2 --new-command -- echo loss=2 {{x:a|other}}")
    assert "edited" in cli("best job.db").out


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("env A=1 python -u train.py --out out.py data.csv", ["train.py"]),
        ("python -m torch.distributed.run train.py", ["train.py"]),
        ("python -m pkg out.py", ["pkg/__main__.py"]),
        ("./go.sh out.py", ["go.sh", "train.py"]),
        ("timeout 9 ./solver ./data.csv", ["solver"]),
        ("bash -c 'python train.py $1 > out.py'", ["train.py"]),
        ("cat ./data.csv " + "x" * 5000, []),
    ],
    ids=range(7),
)
def test_which_files_are_a_commands_code(cli, command, code):
    Path("pkg").mkdir()
    for name in ["train.py", "out.py", "data.csv", "pkg/__main__.py", "go.sh", "solver"]:
        Path(name).write_text(
            "#!/bin/sh\npython train.py \\\n --out out.py" if "so" in name or ".sh" in name else "1"
        )
        Path(name).chmod(0o755)
    assert list(map(str, sources(shlex.split(command)))) == code
