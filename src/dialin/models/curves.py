"""What the partial curves of pruned trials say about how they would have ended."""

from dialin.arrays import Floats
from dialin.history import History


def final_losses(history: History) -> Floats:
    """The first goal's loss by trial number: measured, or estimated if pruned, or else NaN."""
    return history.losses[:, 0]
