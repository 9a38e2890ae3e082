"""What an objective can know about the trial it runs in."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class CurrentTrial:
    """`seed` is fixed by the study's seed and `number`. `notes` is saved with the result."""

    number: int
    seed: int
    attempt: int = 0
    notes: dict[str, Any] = field(default_factory=dict)


running: ContextVar[CurrentTrial | None] = ContextVar("dialin_trial", default=None)


def current_trial() -> CurrentTrial | None:
    """The trial that the calling objective runs in, or `None` outside a study."""
    return running.get()
