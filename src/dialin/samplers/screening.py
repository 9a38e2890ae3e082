"""Holding any sampler to the rules: in the space, within the constraint, and not a repeat."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from dialin.core.history import History
from dialin.errors import SpaceError, worded
from dialin.samplers.base import Proposal, Request, Sampler
from dialin.space.labels import Labels, plain, point_key
from dialin.space.picker import draw_budget
from dialin.space.space import Space
from dialin.space.validation import read_point

_MAX_ASKED = 1024  # points in one call of `propose`, once it is asked again
_MAX_CALLS = 1000  # bounds the wait for a sampler that gives one point whatever it is asked for


class UnusableSamplerError(SpaceError):
    """A sampler keeps to points that may not run, though the space has others."""


def screened_proposals(
    sampler: Sampler, history: History, n: int, rng: np.random.Generator
) -> list[Proposal]:
    """From one to `n` proposals that may run, or none if the space or the sampler is exhausted.

    While all are refused the sampler is asked for ever more, so that one which goes through a
    list gets past them too.
    """
    space, screen = history.space, _Screen(history)
    n_asked, n_drawn = n, 0
    for _ in range(_MAX_CALLS):
        proposals = list(sampler.propose(space, history, n_asked, rng))
        if not proposals and not n_drawn:
            return []
        if passed := list(islice(screen.passing(proposals), n)):
            return passed
        n_drawn += len(proposals)
        has_no_more = len(proposals) < n_asked
        if not proposals or n_drawn >= draw_budget(space):
            break
        n_asked = min(2 * n_asked, _MAX_ASKED)
    picker = Request(space, history, 1, rng).picker
    if history.inside.any() and (has_no_more or picker.take_any() is None):
        return []
    raise UnusableSamplerError(
        f"The {type(sampler).__name__} sampler proposed {n_drawn:,} points in a row that may not"
        f" run. {screen.first_refusal}"
    )


class _Screen:
    def __init__(self, history: History) -> None:
        self._history = history
        self._passed: set[str] = set()
        self.first_refusal = ""

    def passing(self, proposals: list[Proposal]) -> Iterator[Proposal]:
        space = self._history.space
        for proposal in proposals:
            labels = _labels_of(proposal)
            try:
                checked = labels if space.fits(labels) else _as_given_by_hand(space, labels)
                self._admit(checked)
            except _RefusedError as refusal:
                self.first_refusal = self.first_refusal or f"The first, {labels}, {refusal}"
            else:
                yield Proposal(checked, proposal.hints)

    def _admit(self, labels: Labels) -> None:
        history = self._history
        if not history.space.is_feasible(labels):
            raise _RefusedError(
                "breaks the constraint. Check the constraint, have the sampler test its points"
                " with space.is_feasible(labels), or use a built-in sampler."
            )
        key = point_key(labels)
        if not history.allow_repeats and (history.visits[key] or key in self._passed):
            remedy = worded("set allow_repeats=True", "use --allow-repeats")
            raise _RefusedError(f"has been tried. To run points again, {remedy}.")
        self._passed.add(key)


class _RefusedError(Exception):
    """Why a point may not run, as the end of a sentence about it."""


def _labels_of(proposal: Proposal) -> Labels:
    if not (isinstance(proposal, Proposal) and isinstance(proposal.labels, dict)):
        raise TypeError(
            f"A sampler must return a list of Proposal({{name: value}}), but one is {proposal!r}."
        )
    return {name: plain(label) for name, label in proposal.labels.items()}


def _as_given_by_hand(space: Space, params: Labels) -> Labels:
    """As for `add`, constants may be left out, and a choice may stand in place of its label."""
    try:
        labels = read_point(space, params)
    except SpaceError as error:
        raise _RefusedError(f"is not a point of the space. {error}") from None
    if not space.fits(labels):
        raise _RefusedError("lies outside the space. Keep the sampler within it, or widen it.")
    return labels
