import re
import runpy
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

import dialin
from dialin.cli import main
from dialin.cli.arguments import COMMANDS


def test_a_season_of_batches(cli):
    cli.new()
    asked = cli.json("ask wine.db -n 3")
    assert [trial["number"] for trial in asked] == [0, 1, 2]
    cli("tell wine.db 0 --failed", "turned to vinegar")
    cli("tell wine.db 1 70")
    cli("tell wine.db 2 87,5 --set temperature=19 --set yeast=WILD")
    params = asked[2]["params"] | {"temperature": 19.0, "yeast": "wild"}
    assert cli.json("best wine.db") == {"number": 2, "value": 87.5, "params": params}
    assert dialin.load("wine.db").best_params == params
    assert "turned to vinegar" in cli("show wine.db").out


def test_asks_what_python_would(cli):
    cli.new()
    space = {"temperature": dialin.Float(12, 30), "days": range(5, 22)}
    study = dialin.Study(space | {"yeast": ["wild", "cultured"]}, sampler="random", seed=0)
    assert [cli.json("ask wine.db")[0]["params"] for _ in "ab"] == [
        study.ask().params for _ in "ab"
    ]


@pytest.mark.parametrize("text", ["-0.5", "-1e-05", "-.5", "-7", "score=-0.5", "-- -2E3"])
def test_negative_results(cli, text):
    cli.new()
    cli("ask wine.db")
    cli(f"tell wine.db 0 {text}")
    assert cli.json("best wine.db")["value"] == float(text.split("=")[-1].split()[-1])


def test_a_correction_is_asked_for_and_both_are_kept(cli):
    cli.new()
    cli("ask wine.db -n 2")
    cli("tell wine.db 0 875 cost=3")
    cli("tell wine.db 1 90")
    assert "--amend" in cli.error("tell wine.db 0 87.5")
    cli("tell wine.db 0 --amend 87.5")
    trial = cli.json("show wine.db 0")
    assert trial["metrics"] == {"score": 87.5, "cost": 3}
    assert [entry["said"].get("score") for entry in trial["log"]] == [None, 875, 87.5]
    cli("tell wine.db 1 --amend --failed corked")
    assert cli.json("best wine.db")["number"] == 0
    cli("tell wine.db 1 --amend 95")
    assert cli.json("best wine.db")["number"] == 1


def test_settings_outside_the_space_count_once_it_is_widened(cli):
    cli.new("days = { low = 5, high = 21 }")
    cli("ask wine.db -n 2")
    cli("tell wine.db 0 1")
    assert "never named best" in cli("tell wine.db 1 2 --set days=30").out
    assert "did better" in cli("best wine.db").out
    cli.new("days = { low = 5, high = 40 }", "--update")
    assert cli.json("best wine.db")["params"] == {"days": 30}


def test_the_goal_can_be_mended_until_a_trial_has_a_result(cli):
    cli.new(options="--minimize scroe")
    cli("ask wine.db -n 2")
    cli("new wine.db --update --maximize score")
    cli("tell wine.db 0 score=80")
    cli("tell wine.db 1 90")
    assert cli.json("best wine.db")["value"] == 90
    assert "--maximize score" in cli.error("new wine.db --update --minimize score")


def test_several_goals_and_a_limit(cli):
    cli.new(options="--maximize score --minimize cost --limit acid<=5")
    cli("ask wine.db -n 4")
    for number, row in enumerate([(80, 1, 2), (90, 5, 2), (70, 6, 2), (99, 0, 9)]):
        cli(f"tell wine.db {number} " + "score={} cost={} acid={}".format(*row))
    assert [trial["number"] for trial in cli.json("best wine.db")] == [1, 0]


def test_json_is_strict(cli):
    cli.new()
    cli("ask wine.db -n 2")
    cli("tell wine.db 0 -inf spread=nan")
    cli("tell wine.db 1 nan")
    trials = cli.json("show wine.db")["trials"]
    assert [(t["state"], t["value"]) for t in trials] == [("complete", None), ("failed", None)]


def test_studies_share_a_file(cli):
    cli.new(options="--maximize score --name red")
    cli.new(options="--minimize cost --name white")
    assert "--name" in cli.error("ask wine.db")
    assert "--name white" in cli("ask wine.db --name white").out
    assert cli.json("show wine.db --name red")["trials"] == []


def test_stored_text_cannot_drive_the_terminal(cli):
    cli.new('paint = ["\\u001b[2J", "plain"]')
    said = cli("ask wine.db -n 2").out + cli("tell wine.db 0 --failed", "\x1b[31m").out
    assert "\x1b" not in said + cli("show wine.db").out + cli("show wine.db 0").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tel wine.db", "'tell'"),
        ("--name red show wine.db", "comes first"),
        ("show wine.db --jsn", "'--json'"),
        ("show missing.db", "does not exist"),
        ("show space.toml", "not a Dialin study"),
        ("best wine.db", "no best trial"),
        ("ask wine.db -n 0", "from 1"),
        ("tell wine.db 7 1", "no trial 7"),
        ("tell wine.db 0", "Give the result"),
        ("tell wine.db 0 good", "'good' is not"),
        ("tell wine.db 0 1,234", "1.234 or 1234"),
        ("tell wine.db 0 87 5", "twice"),
        ("tell wine.db 0 scor=3", "'score'"),
        ("tell wine.db 0 87 days=9", "--set days=9"),
        ("tell wine.db 0 87 --set dais=9", "'days'"),
        ("tell wine.db 0 87 --set yeast=wold", "'wild'"),
        ("tell wine.db 0 87 --failed", "not both"),
        ("new wine.db --space space.toml --maximize score", "--update"),
        ("new other.db --space space.toml", "--maximize"),
        ("new other.db --space missing.toml --maximize score", "missing.toml"),
        ("new other.db --space space.toml --maximize days", "both a parameter and a result"),
        ("new other.db --space space.toml --maximize score --sampler tpa", "'tpe'"),
        ("new other.db --space space.toml --maximize score --limit cost=3", "<="),
        ("export wine.db -o wine.db --force", "the study itself"),
        ("export wine.db -o space.toml", "--force"),
        ("report wine.db -o wine.db", "the study itself"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(cli, line, cause):
    cli.new()
    cli("ask wine.db")
    before = cli.json("show wine.db")
    assert cause in cli.error(line)
    assert cli.json("show wine.db") == before
    assert not Path("other.db").exists()


def test_a_space_file_with_every_kind_of_parameter(cli):
    echo = cli.new(
        """\ufeff
        rate = { low = 1e-4, high = 1, log = true }
        size = { low = 32, high = 96, step = 32 }
        oak = [true, false]
        vessel = "steel"
        picked = [2026-09-01, 2026-09-15]
        shape = { value = [3, 3] }
        [toast]
        choices = ["light", "dark"]
        when = { oak = true, size = { low = 60, high = 99 } }
        """
    )
    assert "real numbers from 0.0001 to 1.0, log scale" in echo
    assert "one of light | dark, only when oak is true and size is from 60.0 to 99.0" in echo
    points = [trial["params"] for trial in cli.json("ask wine.db -n 40")]
    assert {point["size"] for point in points} == {32, 64, 96}
    assert {point["picked"] for point in points} == {"2026-09-01", "2026-09-15"}
    for point in points:
        assert ("toast" in point) == (point["oak"] and point["size"] > 60)
        assert (point["vessel"], point["shape"]) == ("steel", [3, 3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x = { low = 1,5, high = 3 }", "line 1"),
        ("x = { low = 0, high = 1 }", "ambiguous"),
        ("x = { min = 0, max = 5 }", "'low'"),
        ("x = { low = 0 }", "both low and high"),
        ("x = { low = '1', high = 5 }", "without quotes"),
        ("x = { low = 1, high = 5, log = 'false' }", "true or false"),
        ("x = { low = 0.0, high = 5, log = true }", "above 0"),
        ("x = { low = 5, high = 1 }", "5..1 has its low bound above"),
        ("x = { low = 1, high = 5, choices = [1] }", "one of"),
        ("x = [{ low = 1, high = 5 }, 7]", "not searched"),
        ("[space]\nx = { low = 1, high = 5 }", "[heading]"),
        ("oak = [1, 2]\nx = { value = 1, when = { oaks = 1 } }", "'oak'"),
    ],
)
def test_bad_space_files(cli, text, cause):
    Path("space.toml").write_text(text)
    assert cause in cli.error("new wine.db --space space.toml --maximize score")
    assert not Path("wine.db").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: dialin {command}" in capsys.readouterr().out


def test_quick_commands_load_no_heavy_library(cli):
    cli.new()
    cli("ask wine.db")
    script = (
        "import sys; from dialin.cli import main;"
        "main('tell wine.db 0 1'.split()); main('best wine.db'.split());"
        "assert not {'scipy', 'pandas', 'sklearn', 'rich', 'plotly'} & set(sys.modules);"
        "assert not {'dialin.samplers', 'dialin.executors'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert cli.json("best wine.db")["value"] == 1


def test_the_module_runs_as_the_command():
    command = [sys.executable, "-m", "dialin", "--version"]
    assert subprocess.check_output(command, text=True) == f"dialin {dialin.__version__}\n"


def test_report(cli):
    cli.new()
    cli("ask wine.db")
    cli("tell wine.db 0 87.25")
    assert cli("report wine.db").out == "Wrote wine.html\n"
    assert "87.25" in Path("wine.html").read_text(encoding="utf-8")


def test_dashboard(cli):
    cli.new()
    command = [sys.executable, "-m", "dialin", "dashboard", "wine.db", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
            with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
                connection.request("GET", "/")
                assert b"score" in connection.getresponse().read()
        finally:
            server.kill()


def test_the_wine_example(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "wine.py"))
    example["main"](["--seeds", "2"])
    means = dict(re.findall(r"(\w+) +mean ([\d.]+)", capsys.readouterr().out))
    assert float(means["Bayesian"]) > max(float(means["grid"]), float(means["random"]))


def test_advice_is_in_the_words_of_the_interface_in_use(cli):
    cli.new('yeast = ["wild", "cultured"]')
    cli("ask wine.db -n 2")
    assert "Widen it, or use --allow-repeats." in cli.error("ask wine.db")
    with pytest.raises(dialin.SpaceExhaustedError, match="set allow_repeats=True"):
        dialin.load("wine.db").ask()
