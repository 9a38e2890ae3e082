import csv
import io
import json
import random
from pathlib import Path

import pytest

import dialin

HEADER = "temperature,days,yeast,score\n"
PAST = HEADER + "18.5,7,wild,87.5\n22,14,cultured,-3\n"


def imported(cli, text, options="", file="wine.db"):
    Path("past.csv").write_bytes(text.encode())
    return cli.json(f"import {file} past.csv {options}")


def results(file="wine.db"):
    return [(trial.params, trial.value) for trial in dialin.load(file).trials]


def edited(text, changes):
    """An export with `changes`, which has new cells by trial number."""
    reader, file = csv.DictReader(io.StringIO(text)), io.StringIO()
    writer = csv.DictWriter(file, reader.fieldnames)
    writer.writeheader()
    writer.writerows(row | changes.get(int(row["number"]), {}) for row in reader)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        PAST,
        "\ufeff" + PAST.replace("\n", "\r\n"),
        PAST.replace("\n", "\r"),
        PAST.replace(",", "\t"),
        PAST.replace(",", " , "),
        "sep=;\n" + PAST.replace(",", ";").replace(".", ","),
        'Cellar book, by days\n,,,\n\nSCORE,Yeast,Temperature (°C),Days,\n"87,5",Wild,"18,5",7,\n'
        ",,,\n\u22123,CULTURED,2.2E+01,14.0,\n",
        "Date;Temperature;Days;Yeast;Score\n1.2.2026;18,500;7;wild;87,5\n3.4.2026;22;14;cultured;-3",
    ],
)
def test_csv_as_spreadsheets_save_it(cli, text):
    cli.new()
    imported(cli, text)
    first = {"temperature": 18.5, "days": 7, "yeast": "wild"}
    second = {"temperature": 22.0, "days": 14, "yeast": "cultured"}
    assert repr(results()) == repr([(first, 87.5), (second, -3.0)])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("warm,7,wild,80", "Row 4, column 'temperature': 'warm'"),
        ("18,7,wold,80", "Row 4, column 'yeast': 'wold' is not one of its choices"),
        ("\n18,,wild,80", "Row 5: There is no value for days"),
        ("18,7,wild,80%", "Row 4, column 'score'"),
        ("18,7,wild,80,5", "Row 4 has more cells"),
        ('18,7,wild,"80\n19,7,wild,81', "Row 4 is not valid CSV"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(cli, rows, cause):
    cli.new()
    Path("past.csv").write_text(PAST + rows)
    assert cause in cli.error("import wine.db past.csv")
    assert results() == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "No header"),
        (b"temprature,days,yeast,score\n", "'temprature'"),
        (b"temperature,days,yeast,score,score\n", "two columns"),
        (b"temperature,days,yeast,score,remark\n18,7,wild,80,5,\n", "more cells"),
        (b"temperature;days;yeast;score\n18;7;wild;1.250\n", "--decimal"),
        (b'temperature,days,yeast,score\n18,7,wild,"1,250"\n', "--decimal"),
        (PAST.encode("utf-16"), "--encoding"),
    ],
)
def test_files_that_cannot_be_read_without_guessing(cli, data, cause):
    cli.new()
    Path("past.csv").write_bytes(data)
    assert cause in cli.error("import wine.db past.csv")


def test_options_settle_what_is_ambiguous(cli):
    cli.new()
    Path("past.csv").write_bytes(
        "Température;temperature;days;yeast;score\n;18;7;wild;1.250".encode("cp1252")
    )
    cli("import wine.db past.csv --encoding cp1252 --decimal comma")
    assert results()[0][1] == 1250


def test_replicates_are_kept_and_a_second_import_adds_nothing(cli):
    cli.new()
    twice = PAST + "18.5,7,wild,87.5\n18.5,7,wild,spoiled\n"
    assert imported(cli, twice)["added"] == [0, 1, 2, 3]
    cli("tell wine.db 1 --amend 3")
    assert imported(cli, twice)["added"] == []
    assert imported(cli, twice + "18.5,7,wild,87.5\n")["added"] == [4]
    assert [value for _, value in results()] == [87.5, 3, 87.5, None, 87.5]


def test_a_file_with_its_own_numbering(cli):
    cli.new()
    numbered = "Trial," + HEADER + "1,18.5,7,wild,87.5\n2,22,14,cultured,-3\n3,,,,\n"
    assert imported(cli, numbered)["added"] == [0, 1]
    assert imported(cli, numbered)["added"] == []
    cli.new(file="busy.db")
    cli("ask busy.db -n 3")
    assert "--ignore-numbers" in cli.error("import busy.db past.csv")
    assert imported(cli, numbered, "--ignore-numbers", "busy.db")["added"] == [3, 4]


def test_what_is_left_out_is_told(cli):
    cli.new()
    said = imported(cli, "taster," + HEADER + "Ana,18,7,wild,\nBo,35,7,wild,80\n")
    assert (said["skipped_rows"], said["outside"], said["extra_columns"]) == ([2], [0], ["taster"])
    assert dialin.load("wine.db").trials[0].notes == {"taster": "Bo"}


def test_notes_come_out_again_and_late_ones_are_not_dropped_in_silence(cli):
    cli.new()
    imported(cli, "taster," + HEADER + "=Ana,18,7,wild,81\n,20,7,wild,80\n")
    sheet = cli("export wine.db").out
    assert [row.rpartition(",")[2] for row in sheet.splitlines()] == ["taster", "'=Ana", ""]
    assert imported(cli, sheet)["notes_left_out"] == []
    Path("late.csv").write_text(sheet.rstrip() + "Bo\n")
    assert "New notes on trial 1 were not kept" in cli("import wine.db late.csv").out
    cli.new(file="copy.db")
    imported(cli, sheet, file="copy.db")
    assert [trial.notes for trial in dialin.load("copy.db").trials] == [{"taster": "=Ana"}, {}]


def test_an_export_filled_in_closes_the_open_trials(cli):
    cli.new()
    plans = [trial["params"] for trial in cli.json("ask wine.db -n 4")]
    rounded = f"{plans[0]['temperature']:.9g}"
    changes = {0: {"score": "80", "temperature": rounded}, 1: {"error": "vinegar"}}
    sheet = edited(cli("export wine.db").out, changes | {2: {"score": "90", "temperature": "19"}})
    said = imported(cli, sheet)
    assert (said["added"], said["closed"], list(said["corrected"])) == ([], [0, 1, 2], ["2"])
    plans[2]["temperature"] = 19.0
    assert results() == list(zip(plans, [80, None, 90, None], strict=True))
    assert dialin.load("wine.db").trials[1].cause == "vinegar"
    assert imported(cli, sheet)["unchanged"] == [0, 1, 2, 3]


def test_an_old_export_does_not_undo_a_correction_silently(cli):
    cli.new()
    cli("ask wine.db")
    cli("tell wine.db 0 875")
    cli("export wine.db -o past.csv")
    cli("tell wine.db 0 87.5 --amend")
    assert "says score=875.0, but trial 0 has score=87.5" in cli.error("import wine.db past.csv")
    assert "Corrected trial 0" in cli("import wine.db past.csv --amend").out
    assert results()[0][1] == 875


def test_settings_copied_from_ask_close_their_trial(cli):
    cli.new()
    row = ",".join(cli("ask wine.db").out.splitlines()[1].split()[1:])
    assert imported(cli, f"{HEADER}{row},80")["closed"] == [0]
    assert imported(cli, f"{HEADER}{row},80")["unchanged"] == [0]


@pytest.mark.parametrize("decimal", ["point", "comma"])
def test_text_stays_text_and_every_value_comes_back(cli, decimal):
    texts = ["=1+1", "'=1+1", "+A1", "-x", "@x", " =2", "\t1", "; echo hi", "<script>", "", "-"]
    texts += ['a,"b"\nc', "a\rb", "É", "1", "true", "n/a", "Red", "red", " red"]
    space = f"""
        "=pick" = {json.dumps([*texts, 1, 1.5, -2, True, [1, 2]])}
        number = {{ low = -1e-7, high = 1e-7 }}
        dose = {{ low = 1.0, high = 9.0, step = 0.125, when = {{ "=pick" = ["Red", 1] }} }}
    """
    cli.new(space, "--minimize error")
    rng, study = random.Random(0), dialin.load("wine.db", sampler="random")
    for trial in study.ask_batch(150):
        if trial.number % 10:
            study.tell(trial, rng.choice([rng.gauss(0, 1), 1.125, 1e22]))
        else:
            study.fail(trial, "=cmd()")
    sheet = cli(f"export wine.db --decimal {decimal}").out
    rows = csv.reader(io.StringIO(sheet, newline=""), delimiter="," if decimal == "point" else ";")
    for cell in {cell for row in rows for cell in row}:
        if cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(tuple("\t\r")):
            assert float(cell.replace(",", ".")) < 0
    assert imported(cli, sheet)["unchanged"] == list(range(150))
    cli.new(space, "--minimize error", "copy.db")
    imported(cli, sheet, file="copy.db")
    assert repr(results("copy.db")) == repr(results())
    assert dialin.load("copy.db").trials[0].cause == "=cmd()"
