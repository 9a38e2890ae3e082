"""The Pareto front of a study, kept up to date one trial at a time."""

from bisect import insort
from operator import le

Losses = tuple[float, ...]


def _weakly_dominates(first: Losses, second: Losses) -> bool:
    return all(map(le, first, second))


class ParetoFront:
    """The non-dominated trials. With one goal, that is the best trial alone.

    `members` are sorted pairs of losses and a trial number. Of trials with equal losses, the one
    with the lowest number is kept, so the front does not depend on the order in which they end.
    """

    def __init__(self) -> None:
        self.members: list[tuple[Losses, int]] = []
        self.n_seen, self.improved_at = 0, -1  # positions among the ended trials

    def add(self, losses: Losses, number: int, position: int) -> None:
        """Take in a trial unless it is dominated, and drop the members that it dominates."""
        for index, (theirs, their_number) in enumerate(self.members):
            if _weakly_dominates(theirs, losses):
                if theirs == losses and number < their_number:
                    self.members[index] = losses, number
                return
        self.members = [m for m in self.members if not _weakly_dominates(losses, m[0])]
        insort(self.members, (losses, number))
        self.improved_at = position
