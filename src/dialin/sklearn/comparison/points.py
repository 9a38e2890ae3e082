"""A candidate's params in a note, from which a later call can build them again."""

from typing import Any

from dialin.space.labels import Labels, plain
from dialin.space.params import Params
from dialin.space.records import record_space
from dialin.space.space import Space

Written = list[tuple[str, int | None, Any]]  # a name, then a place in its list or else a value


class Points:
    """A listed value goes by its place, as JSON cannot hold an object, a tuple or infinity."""

    def __init__(self, space: Space | None) -> None:
        self._space = space
        self._listed: dict[str, list[Any]] = {}
        for group in record_space(space) if space else []:
            for name, record in group.items():
                self._listed.setdefault(name, []).extend(record.get("choices", []))

    def labels(self, params: Params) -> Labels:
        known = self._space.vocabularies if self._space else {}
        return {n: known[n].label_of(v) if n in known else plain(v) for n, v in params.items()}

    def write(self, params: Params) -> Written:
        written: Written = []
        for name, label in self.labels(params).items():
            listed = list(map(repr, self._listed.get(name, [])))
            if repr(label) in listed:
                written.append((name, listed.index(repr(label)), None))
            else:
                written.append((name, None, params[name]))
        return written

    def read(self, written: Written) -> Params:
        labels = {n: v if place is None else self._listed[n][place] for n, place, v in written}
        return self._space.values(labels) if self._space else labels
