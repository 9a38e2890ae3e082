"""Which column holds what, in an export and in a file to import."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from dialin.cli.sheets.cells import unguarded
from dialin.core.history import History

_UNIT = re.compile(r"\s*(\(.*\)|\[.*\])\s*$")

_PREFIX = re.compile(r"^(params?|config|metrics|values)[_./]")  # Optuna's, MLflow's and Ray's


class Column(NamedTuple):
    kind: Literal["param", "metric", "own", "note"]
    name: str


NUMBER, STATE = Column("own", "number"), Column("own", "state")
DURATION, ERROR = Column("own", "duration"), Column("own", "error")
OTHER_TITLES = (
    dict.fromkeys(["trial", "trialnumber"], NUMBER)
    | {f"{of}{word}": STATE for of in ("", "trial", "run", "job") for word in ("state", "status")}
    | dict.fromkeys(["errormessage", "errormsg", "exception", "traceback"], ERROR)
    | dict.fromkeys(["failreason", "failurereason", "systemattrsfailreason"], ERROR)
)


def titles_of(history: History) -> dict[Column, str]:
    """An export's columns, in order. The user's names come first; a taken one gets a prefix."""
    seen = (name for trial in history.trials for name in trial.metrics)
    params = [Column("param", name) for name in history.space.names]
    metrics = [Column("metric", n) for n in dict.fromkeys([*history.goals, *history.limits, *seen])]
    titles: dict[Column, str] = {}
    taken = set()
    for column in [*params, *metrics, NUMBER, STATE, DURATION, ERROR]:
        title = column.name
        while title in taken:
            title = f"{'trial' if column.kind == 'own' else column.kind}_{title}"
        titles[column] = title
        taken.add(title)
    return {
        column: titles[column] for column in [NUMBER, STATE, *params, *metrics, DURATION, ERROR]
    }


def match_header(cells: Sequence[str], titles: dict[Column, str]) -> list[Column | None]:
    """The column that each cell names: exactly, in any case and spacing, or by another title.

    A unit after the name, or another tool's prefix before it, is left out.
    """
    exact = {title: column for column, title in titles.items()}
    loose = {folded_title(title): exact[title] for title in reversed(exact)}
    names = [unguarded(cell).strip() for cell in cells]
    found = [exact.get(name) for name in names]
    for spell in (folded_title, _bare_title):
        taken = set(found)
        for index, name in enumerate(names):
            if found[index] is None and (column := loose.get(spell(name))) not in taken:
                found[index] = column
    for index, name in enumerate(names):
        if found[index] is None and (column := OTHER_TITLES.get(_bare_title(name))) not in found:
            found[index] = column
    return found


def _bare_title(title: str) -> str:
    return folded_title(_PREFIX.sub("", _UNIT.sub("", title)))


def folded_title(title: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", title).casefold())
