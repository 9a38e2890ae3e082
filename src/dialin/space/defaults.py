"""The point that a space's defaults stand for, with values for the parameters that have none."""

import zlib
from collections.abc import Iterator

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError
from dialin.space.enumeration import extremes
from dialin.space.labels import Labels
from dialin.space.picker import draw_budget
from dialin.space.space import Space

_BATCH = 1024  # completions drawn at a time


def default_labels(space: Space) -> Labels:
    """The defaults, active or not, of the first alternative that has any."""
    if not space.with_defaults:
        return {}
    return {p.name: p.default for p in space.alternatives[space.with_defaults[0]] if p.has_default}


def defaults_hint(space: Space) -> str:
    """The name of the hint that holds the number of the trial that ran these very defaults."""
    checksum = zlib.crc32(repr(sorted(default_labels(space).items())).encode())
    return f"defaults_{checksum:08x}"


def centred_defaults(space: Space) -> Labels:
    """The defaults, with each other parameter at the centre of its range or its first choice."""
    return _completed(space, _centre(space))[0]


def feasible_defaults(space: Space, rng: np.random.Generator) -> Labels:
    """`centred_defaults` if it is feasible and a default is active in it, or else a random such."""
    defaults = default_labels(space)
    for positions in _completions(space, rng):
        for labels in _completed(space, positions):
            if labels.keys() & defaults.keys() and space.is_feasible(labels):
                return labels
    raise SpaceError(
        f"No point with the defaults {defaults} was found that meets the constraint. Give every"
        " parameter a default so that together they meet it, or leave the defaults out."
    )


def _completions(space: Space, rng: np.random.Generator) -> Iterator[Floats]:
    yield _centre(space)
    group = space.alternatives[space.with_defaults[0]]
    if all(p.has_default or p.dimension.levels == 1 for p in group):
        return
    for batch in range(max(draw_budget(space) // _BATCH, 1)):
        yield space.from_uniform(rng.random((_BATCH, space.n_columns)))
        if batch == 0:
            yield np.nan_to_num(extremes(space, _BATCH, rng), nan=0.5)


def _centre(space: Space) -> Floats:
    return np.where(space.is_ordered, 0.5, 0.0)[None]


def _completed(space: Space, positions: Floats) -> list[Labels]:
    """The defaults, with the other parameters taken from each row of `positions`."""
    positions = np.where(np.isnan(space.defaults), positions, space.defaults)
    if len(space.alternatives) > 1:
        positions[:, :1] = space.selector.encode([space.with_defaults[0]])
    defaults = default_labels(space)  # as written: decoding may change the last digits
    return [
        {name: defaults.get(name, label) for name, label in labels.items()}
        for labels in space.decode(space.snap(positions))
    ]
