"""Random search."""

from dialin.samplers.base import Request, StepwiseSampler
from dialin.space.picker import Pick


class Random(StepwiseSampler):
    """Independent draws from each parameter's own distribution."""

    takes_several_goals, learns = True, False

    def choose(self, request: Request) -> Pick | None:
        return request.picker.take_any()
