"""The `import` and `export` commands."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from pathlib import Path
from typing import TextIO

from dialin.analysis.text import counted
from dialin.cli.arguments import UsageError
from dialin.cli.output import NEVER_BEST, print_json, print_lines, trial_json
from dialin.cli.sheets.exporting import export_csv, mailable_trials
from dialin.cli.sheets.importing import Imported, import_csv
from dialin.cli.sheets.table import SheetError
from dialin.cli.studies import check_not_the_study, open_study
from dialin.engine.declaration import searchable_space

_MARKS = {"point": ".", "comma": ","}


def import_(options: Namespace) -> None:
    study = open_study(options)
    searchable_space(study.history)
    try:
        imported = import_csv(
            study,
            _read_text(options.sheet, options.encoding),
            mark=_MARKS.get(options.decimal),
            amend=options.amend,
            ignore_numbers=options.ignore_numbers,
        )
    except SheetError as error:
        raise SheetError(f"Nothing was imported from {options.sheet}. {error}") from None
    if options.json:
        print_json(imported)
    else:
        print_lines("\n".join(_account(imported)))


def _read_text(path: str, encoding: str) -> str:
    data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    try:
        return data.decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
    except LookupError:
        raise UsageError(f"There is no encoding {encoding!r}. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise SheetError(
            f'It is not {encoding} text. Save it as "CSV UTF-8", or give its encoding, as in'
            " --encoding cp1252 (Excel's plain CSV) or --encoding utf-16."
        ) from None


def _account(imported: Imported) -> Iterator[str]:
    added = f" ({_listed('trial', imported.added)})" if imported.added else ""
    yield f"Added {counted(len(imported.added), 'result')}{added}."
    if imported.closed:
        yield f"Closed open {_listed('trial', imported.closed)}."
    if imported.failed:
        yield f"Failed, so with no result: {_listed('trial', imported.failed)}."
    if imported.pruned:
        yield f"Pruned, so with no result: {_listed('trial', imported.pruned)}."
    if imported.replicates:
        yield (
            f"Replicates of earlier trials: {_listed('trial', imported.replicates)}. The earlier"
            " results still count; `dialin tell --amend` corrects one."
        )
    for number, change in imported.corrected.items():
        yield f"Corrected trial {number}: {change}."
    if imported.unchanged:
        yield f"The study already had {counted(len(imported.unchanged), 'row')}."
    if imported.kept:
        yield (
            f"The file disagrees with {_listed('trial', imported.kept)}, left as in the study."
            " `dialin tell --amend` corrects a trial."
        )
    if imported.skipped_rows:
        rows = _listed("row", imported.skipped_rows)
        yield f"Skipped {rows}, with no result, or with a state other than complete."
    if imported.summary_rows:
        yield f"Skipped {_listed('row', imported.summary_rows)}, summing up other rows."
    if imported.outside:
        yield f"Outside the space, {NEVER_BEST}: {_listed('trial', imported.outside)}."
    if imported.extra_columns:
        yield f"Other columns are kept only as notes: {', '.join(imported.extra_columns)}."
    if imported.notes_left_out:
        trials = _listed("trial", imported.notes_left_out)
        yield f"New notes on {trials} were not kept: a trial takes notes only with its result."


def _listed(noun: str, numbers: Sequence[int]) -> str:
    listed = [*numbers[:8], "...", numbers[-1]] if len(numbers) > 10 else numbers
    plural = "s" if len(numbers) > 1 else ""
    return f"{noun}{plural} {', '.join(map(str, listed))}"


def export(options: Namespace) -> None:
    history = open_study(options).history
    with _destination(options) as file, redirect_stdout(file):
        if options.json:
            print_json([trial_json(history, trial) for trial in mailable_trials(history)])
        else:
            export_csv(history, file, _MARKS.get(options.decimal, "."))


def _destination(options: Namespace) -> AbstractContextManager[TextIO]:
    if options.output in (None, "-"):
        return nullcontext(sys.stdout)
    path = Path(options.output).expanduser()
    check_not_the_study(path, options)
    if path.is_file() and not options.force:  # it may be an export that someone has filled in
        raise FileExistsError(f"{path} exists. Add --force to replace it.")
    return path.open("w", encoding="utf-8", newline="")
