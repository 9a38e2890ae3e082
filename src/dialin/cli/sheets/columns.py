"""Which column holds what, in an export and in a file to import."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from dialin.cli.sheets.cells import unguarded
from dialin.history import History

_UNIT = re.compile(r"\s*(\(.*\)|\[.*\])\s*$")


class Column(NamedTuple):
    kind: Literal["param", "metric", "own", "note"]
    name: str


NUMBER, STATE = Column("own", "number"), Column("own", "state")
DURATION, ERROR = Column("own", "duration"), Column("own", "error")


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
    """The column that each cell names: exactly, or in any case and spacing, or with a unit."""
    exact = {title: column for column, title in titles.items()}
    loose = {"trial": NUMBER} | {_folded(title): exact[title] for title in reversed(exact)}
    names = [unguarded(cell).strip() for cell in cells]
    found = [exact.get(name) for name in names]
    for spell in (_folded, lambda name: _folded(_UNIT.sub("", name))):
        taken = set(found)
        for index, name in enumerate(names):
            if found[index] is None and (column := loose.get(spell(name))) not in taken:
                found[index] = column
    return found


def _folded(title: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", title).casefold())
