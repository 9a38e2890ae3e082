"""Rows that are not what they seem: unfinished trials, summaries and corrections."""

import random
from pathlib import Path

import pytest

import dialin
from dialin.cli.sheets import lookup
from dialin.core.events import Added, Finished
from dialin.core.trial import State
from dialin.storage.sqlite import SqliteStorage

SPACE = "heat = { low = 0.0, high = 200.0 }\ndays = { low = 1, high = 90 }"
HEADER = "heat,days,score\n"
ROWS = ["18.5,7,81", "22,14,74.5", "30,9,90"]


@pytest.fixture
def load(cli):
    cli.new(SPACE)

    def load(*lines, options="", file="wine.db", refused=False):
        Path("past.csv").write_text("\n".join(line.rstrip("\n") for line in lines), "utf-8")
        if not refused:
            return cli.json(f"import {file} past.csv {options}")
        before = cli.json(f"show {file}")
        message = cli.error(f"import {file} past.csv {options}")
        assert cli.json(f"show {file}") == before
        return message

    return load


def states(file="wine.db"):
    return [str(trial.state) for trial in dialin.load(file).trials]


def values():
    return [trial.value for trial in dialin.load("wine.db").trials]


def test_optunas_csv_keeps_its_states_through_an_export(cli, load):
    cli.new(SPACE, "--maximize value", "a.db")
    sheet = [
        ",number,value,duration,params_days,params_heat,state",
        "0,0,0.5,0 days 00:00:01,7,18.5,COMPLETE",
        "1,1,0.95,,7,18.5,RUNNING",
        "2,2,0.9,0 days 00:00:01,8,19.5,PRUNED",
        "3,3,,0 days 00:00:01,9,20.5,FAIL",
        "4,4,,0 days 00:00:01,9,,FAIL",
        "5,5,,,,,WAITING",
        "6,6,,0 days 00:00:01,3,2.5,PRUNED",
    ]
    said = load(*sheet, file="a.db")
    assert (said["skipped_rows"], said["failed"], said["pruned"]) == ([3, 6, 7], [2], [1, 3])
    assert load(*sheet, file="a.db", options="--amend")["unchanged"] == [0, 1, 2, 3]
    export = cli("export a.db").out
    assert load(export, file="a.db")["unchanged"] == [0, 1, 2, 3]
    cli.new(SPACE, "--maximize value", "b.db")
    load(export, file="b.db")
    for file in ("a.db", "b.db"):
        assert states(file) == ["complete", "pruned", "failed", "pruned"]
        assert dialin.load(file).trials[1].notes == {"unfinished value": "0.9"}
        assert cli.json(f"best {file}")["value"] == 0.5
        assert cli.json(f"ask {file}")[0]["number"] == 4
    sheet[2] = "1,1,0.7,,7,18.5,COMPLETE"
    assert load(*sheet, file="b.db")["added"] == [5]


@pytest.mark.parametrize(
    ("title", "word", "state"),
    [
        ("state", "TrialState.PRUNED", ["pruned"]),
        ("Status", "Early stopped", ["pruned"]),
        ("trial_status", "ABANDONED", ["pruned"]),
        ("Run status", "crashed", ["failed"]),
        ("STATE", " Failed (out of memory) ", ["failed"]),
        ("status", "in progress", []),
        ("state", "running", []),
        ("status", "FINISHED", ["complete"]),
    ],
)
def test_a_state_is_honoured(load, title, word, state):
    load(f"heat,days,score,{title}", "18,7,80,ok", f"19,8,99,{word}")
    assert states() == ["complete", *state]


@pytest.mark.parametrize(
    ("titles", "cells", "cause"),
    [
        ("state", "TERMINATED", "not a state"),
        ("status", "done (first half)", "not a state"),
        ("Status", "bottled", "column 'Status'"),
        ("error", "CUDA out of memory", "both a result and an error"),
        ("Error message", "137", "both a result and an error"),
        ("outcome", "Pruned", "'outcome' is 'Pruned'"),
        ("failed", "TRUE", "may not have finished"),
        ("is_complete", "no", "may not have finished"),
        ("exit code", "137", "may not have finished"),
        ("state,status", "complete,failed", "Make the two agree"),
    ],
)
def test_a_result_in_doubt_is_refused(load, titles, cells, cause):
    assert cause in load(f"heat,days,score,{titles}", f"19,8,99,{cells}", refused=True)


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("error", "0.4"),
        ("error", "none"),
        ("error", "±0.2"),
        ("error", "+/- 2"),
        ("error", "5%"),
        ("exit_code,failed", "0,no"),
        ("vessel,early_stopped", "open,true"),
        ("vines,state", "pruned,complete"),
    ],
)
def test_innocent_columns_leave_a_result_alone(load, titles, cells):
    load(f"heat,days,score,{titles}", f"19,8,99,{cells}")
    assert values() == [99]


def test_a_result_typed_beside_failed_is_neither_taken_nor_lost(cli, load):
    cli("ask wine.db")
    cli("tell wine.db 0 --failed --set heat=18 --set days=7")
    header = "number,state,heat,days,score"
    assert "write complete" in load(header, "0,failed,18,7,80", options="--amend", refused=True)
    load(header, "0,complete,18,7,80", options="--amend")
    assert values() == [80]
    load(header, "0,pruned,18,7,80", options="--amend")
    assert states() == ["pruned"]


@pytest.mark.parametrize(
    ("label", "numbers"),
    [
        ("Total", "70.5,30,245.5"),
        ("GRAND TOTAL:", ",,245.5"),
        ("Summe", "70.5,30,245.5"),
        ("Mean (n=3)", "23.5,10,81.8"),
        ("Red Average", "23.50,10.0,81.83"),
        ("Max", "30,14,90"),
        ("Std dev", "5.89,3.61,7.78"),
    ],
)
@pytest.mark.parametrize("layout", ["batch,{}", ",{}", "{},remark", "number,{}"])
def test_a_labelled_summary_is_skipped_and_named(load, layout, label, numbers):
    row = "{1},{0}" if layout.startswith("{") else "{0},{1}"
    rows = [row.format("", cells) for cells in ROWS]
    said = load(layout.format(HEADER.strip()), *rows, row.format(label, numbers))
    assert (said["summary_rows"], values()) == ([5], [81, 74.5, 90])


def test_a_total_covers_rows_of_any_state(load):
    rows = ["state,heat,days,score", f"done,{ROWS[0]}", f"pruned,{ROWS[1]}", f"done,{ROWS[2]}"]
    assert "looks like a summary" in load(*rows, ",70.5,30,245.5", refused=True)
    said = load(*rows, "Total,70.5,30,245.5", ",-,-,-")
    assert (said["summary_rows"], said["skipped_rows"]) == ([5], [6])


def test_subtotals_and_a_total_on_top(load):
    rows = ["Total,80.5,32,315.5", *(f",{row}" for row in ROWS[:2]), "Subtotal,40.5,21,155.5"]
    rows += [f",{ROWS[2]}", ",10,2,70", ",Sum,11,160"]
    assert load(f"batch,{HEADER}", *rows)["summary_rows"] == [2, 5, 8]


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ([*ROWS, "70.5,30,245.5"], 5),
        ([*ROWS, "", "70.5,30,245.5,Yhteensä"], 6),
        ([*ROWS, "23.5,10,81.83"], 5),
        ([*ROWS[:2], f"{ROWS[2]},about average", "70.5,30,245.5"], 5),
        (["70.5,30,245.5", *ROWS], 2),
        ([*ROWS[:2], "40.5,21,155.5", ROWS[2]], 4),
        ([*ROWS, "23.5,10,999,Total"], 5),
        ([*ROWS, "1,1,245.5,Sum"], 5),
        ([*ROWS, "23.5,10,245.5,All batches"], 5),
    ],
)
def test_a_possible_summary_is_refused_until_it_has_a_state(load, rows, line):
    assert f"Row {line} looks like a summary" in load("heat,days,score,note", *rows, refused=True)
    trials = [f"complete,{row}" for row in rows if row]
    assert len(load("state,heat,days,score,note", *trials)["added"]) == len(trials)


@pytest.mark.parametrize(
    "rows",
    [
        ["1,1,10", "2,2,20", "3,3,30"],
        ["10,1,3", "20,2,4", "30,3,7"],
        ["10,10,6", "30,10,7", "10,30,7", "30,30,8", "20,20,7"],
        ["10,10,6,good", "30,15,8,great", "22,19,7,average"],
        ["18,7,80", "18,7,90", "18,7,70", "18,7,80"],
        ["18,7,81,total disaster", "22,14,74,average", "30,9,90,best"],
        ["1,1,10,cls", "3,3,30,cls", "2,2,20,mean", "5,1,10,mean"],
        ["18,7,81,mean", "22,14,74,max", "30,9,90,mean", "12,4,60,sum"],
    ],
)
def test_rows_that_only_resemble_summaries(load, rows):
    assert len(load("heat,days,score,note", *rows)["added"]) == len(rows)


@pytest.mark.parametrize(
    "rows",
    [
        ["mean,1,2,3", "sum,4,7,5", "max,3,3,3"],
        ["Anna,10,10,6", "Bob,20,15,7", "Max,30,20,9"],
        ["Anna,10,10,6", "Bob,20,15,7", "Max,20,15,7"],
    ],
)
def test_a_first_column_of_names_or_categories(load, rows):
    assert len(load(f"kind,{HEADER}", *rows)["added"]) == len(rows)


def test_summaries_under_a_column_of_names(load):
    rows = [f"kind,{HEADER}", "Anna,10,10,6", "Bob,20,16,8"]
    assert load(*rows, "Mean,15,13,7", "Max,20,16,8")["summary_rows"] == [4, 5]
    assert "looks like a summary" in load(*rows, "Mean,15,13,70", refused=True)


@pytest.mark.parametrize(
    ("others", "mended"), [(ROWS, "25,5,86"), ([], "25,5,87.5"), (ROWS, "25,5,failed")]
)
def test_a_correction_in_an_unnumbered_sheet(load, others, mended):
    load(HEADER, "25,5,875", *others)
    assert "add --amend" in load(HEADER, mended, *others, refused=True)
    said = load(HEADER, mended, *others, options="--amend")
    assert (said["added"], list(said["corrected"])) == ([], ["0"])
    assert 875 not in values()
    assert len(load(HEADER, mended, *others)["unchanged"]) == 1 + len(others)
    assert load(HEADER, "25,5,875", *others, options="--amend")["kept"] == [0]


def test_corrections_in_a_sheet_that_counts_from_one(load):
    load(f"trial,{HEADER}", "1,25,5,875", "2,30,9,900")
    load(f"trial,{HEADER}", "1,25,5,87.5", "2,30,9,90", options="--amend")
    assert values() == [87.5, 90]


def test_a_correction_of_a_row_that_closed_a_trial(cli, load):
    settings = ",".join(cli("ask wine.db").out.splitlines()[1].split()[1:])
    load(HEADER, f"{settings},875")
    load(HEADER, f"{settings},87.5", options="--amend")
    assert load(HEADER, f"{settings},875")["kept"] == [0]
    assert values() == [87.5]


def test_a_correction_of_a_limited_metric(cli, load):
    cli("new wine.db --update --limit cost<=5")
    load("heat,days,score,cost", "18,7,80,2", "19,8,90,1")
    load("heat,days,score,cost", "18,7,80,2", "19,8,90,11", options="--amend")
    assert cli.json("best wine.db")["value"] == 80


def test_a_corrected_setting_is_refused_with_the_way_on(cli, load):
    load(HEADER, "185,5,99", *ROWS)
    assert "dialin tell" in load(HEADER, "18.5,5,99", *ROWS, options="--amend", refused=True)
    cli("tell wine.db 0 --set heat=18.5 --amend")
    assert load(HEADER, "18.5,5,99", *ROWS)["unchanged"] == [0, 1, 2, 3]


def test_replicates_are_no_corrections(load):
    load(HEADER, *ROWS)
    assert load(HEADER, *ROWS, "18.5,7,83", options="--amend")["added"] == [3]
    assert "dialin tell" in load(HEADER, "30,9,88", options="--amend", refused=True)
    assert load(HEADER, "30,9,88")["replicates"] == [4]
    assert values() == [81, 74.5, 90, 83, 88]


def test_a_rounded_sheet_is_matched_without_comparing_every_pair(load, monkeypatch):
    rng = random.Random(0)
    rows = [(rng.uniform(0, 200), rng.randint(1, 3), rng.random()) for _ in range(500)]
    load(HEADER, *("{},{},{}".format(*row) for row in rows))
    compared, same_number = [], lookup.same_number
    monkeypatch.setattr(lookup, "same_number", lambda *a: compared.append(a) or same_number(*a))
    said = load(HEADER, *("{:.7g},{},{:.7g}".format(*row) for row in reversed(rows)))
    assert said["unchanged"] == list(reversed(range(500)))
    assert len(compared) < 5 * len(rows)


@pytest.mark.parametrize("form", ["", "--json"])
def test_an_export_masks_what_an_older_file_holds(cli, load, form):
    cli.new('key = ["password=hunter22", "b"]', file="old.db")
    url = "https://ana:s3cr3t99@example.org"
    failure = Finished(0, 0, State.FAILED, error=f"No {url}", notes={"api_key": "k3y4567890"})
    added = Added(0, {"key": "password=hunter22"}, 0.0)
    file = SqliteStorage("old.db", None, create=False)
    assert file.append([added, failure], len(file.read(0)))
    export = cli(f"export old.db {form}").out
    assert "s3cr3t99" not in export
    assert "k3y4567890" not in export
    assert "password=hunter22" in export
    if not form:
        said = load(export, file="old.db")
        assert (said["unchanged"], said["notes_left_out"]) == ([0], [])
