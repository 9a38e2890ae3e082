"""Points that users give, as in `enqueue`, `add` and `amend`: checked, and turned into labels."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError, did_you_mean, worded
from dialin.space.labels import Labels
from dialin.space.parameters import naming
from dialin.space.space import Space
from dialin.space.specs import worded_range


def read_point(space: Space, params: Mapping[str, Any], earlier: Labels | None = None) -> Labels:
    """Labels for a whole point, which is `earlier` changed by `params`.

    Its numbers may lie beyond the bounds, as a real run's can.
    """
    alternative, labels = _match(space, params)
    if earlier:
        kept = {name: label for name, label in earlier.items() if name in space.vocabularies}
        with suppress(SpaceError):  # a move to another alternative keeps nothing
            alternative, labels = _match(space, {**space.values(kept), **params})
    group = space.alternatives[alternative]
    for parameter in group:
        if parameter.dimension.levels == 1 and parameter.name not in labels:
            labels[parameter.name] = parameter.dimension.decode(np.zeros((1, 1)))[0]
    if space.is_conditional:
        point, _ = space.encode_in(alternative, [labels])
        group = [parameter for parameter in group if parameter.active_rows(point)]
    active = {parameter.name for parameter in group}
    if missing := [name for name in space.names if name in active and name not in labels]:
        subject = worded(f"The point {dict(params)} has", "There is")
        raise SpaceError(f"{subject} no value for {', '.join(missing)}.")
    return {name: labels[name] for name in space.names if name in active}


def completions(
    space: Space, params: Mapping[str, Any], starts: Floats, anywhere: bool = False
) -> Iterator[Labels]:
    """Feasible points with these params, taking any others from each of `starts` in turn.

    The numbers given must lie in the space unless `anywhere` is set.
    """
    alternative, labels = _match(space, params)
    given = [p for p in space.alternatives[alternative] if p.name in labels]
    positions = starts.copy()
    if len(space.alternatives) > 1:
        positions[:, :1] = space.selector.encode([alternative])
    for parameter in given:
        label, dimension = labels[parameter.name], parameter.dimension
        if not (anywhere or dimension.contains(label)):
            raise SpaceError(
                f"Parameter {parameter.name!r}: {label!r} lies outside"
                f" {worded_range(dimension.text)}. Widen the space, or use study.add to record a"
                " result from outside it."
            )
        positions[:, parameter.columns] = np.nan_to_num(dimension.encode([label])).clip(0, 1)
    points = space.snap(positions)
    # Prefer parents that make the given parameters active.
    unused = np.isnan(points[:, [parameter.columns.start for parameter in given]]).sum(axis=1)
    for point in points[unused == unused.min()]:
        (drawn,) = space.decode(point[None])
        whole = {name: labels.get(name, label) for name, label in drawn.items()}
        if space.is_feasible(whole):
            yield whole


def _match(space: Space, params: Mapping[str, Any]) -> tuple[int, Labels]:
    """The alternative that `params` fit best, and their labels there."""
    if not isinstance(params, Mapping):
        raise TypeError(f"params must be a dict of values by name, not {params!r}.")
    for name in params:
        if name not in space.vocabularies:
            hint = did_you_mean(name, space.names)
            raise SpaceError(f"The space has no parameter {name!r}. {hint}")
    matches, errors = [], []
    for alternative, group in enumerate(space.alternatives):
        dimensions = {parameter.name: parameter.dimension for parameter in group}
        if not params.keys() <= dimensions.keys():
            continue
        try:
            labels = {}
            for name, value in params.items():
                with naming(name):
                    labels[name] = dimensions[name].accept(space.vocabularies[name].label_of(value))
        except SpaceError as error:
            errors.append(error)
        else:
            matches.append((alternative, labels))
    if matches:
        return matches[0] if len(matches) == 1 else min(matches, key=lambda m: _misfit(space, *m))
    raise errors[0] if errors else SpaceError(f"No alternative has all of {', '.join(params)}.")


def _misfit(space: Space, alternative: int, labels: Labels) -> tuple[int, float, int]:
    """Values out of range weigh most, then parameters missing or inactive, then size."""
    group = space.alternatives[alternative]
    outside = sum(not p.dimension.contains(labels[p.name]) for p in group if p.name in labels)
    return outside, space.encode_in(alternative, [labels])[1][0], len(group)
