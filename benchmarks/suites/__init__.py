"""The suites by name. There are several so that no single one steers the sampler."""

import json
import pkgutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.suites import recorded
from benchmarks.task import Task

CALIBRATION = Path(__file__).with_name("calibration.json")
DRAWN = ("tuning", "heldout")
# Imported on demand: scikit-learn would swell the memory measured on the other suites.
BUILT_IN = {
    "live": "live:LIVE",
    "smooth": "synthetic:SMOOTH",
    "noisy": "noisy:NOISY",
    "wide": "synthetic:WIDE",
}
SUITES = ("shared", *DRAWN, *BUILT_IN)


class Scale(NamedTuple):
    """The least loss known, and how far above it the best of 100 random points is expected."""

    optimum: float
    random_regret: float


def scales(suite: str, data: Path | None = None) -> dict[str, Scale]:
    """A suite's tasks by name, each with its scale. Only `shared` needs `data` for this."""
    if suite == "shared":
        figures = recorded.manifest(data)["tasks"]
    else:
        figures = json.loads(CALIBRATION.read_text())[suite]
    return {name: Scale(**scale) for name, scale in figures.items()}


def built_in(suite: str) -> dict[str, Task]:
    return pkgutil.resolve_name(f"{__name__}.{BUILT_IN[suite]}")


@cache
def load(suite: str, name: str, data: Path | None = None) -> Task:
    return built_in(suite)[name] if suite in BUILT_IN else recorded.load(name, data)
