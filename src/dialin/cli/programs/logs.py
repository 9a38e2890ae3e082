"""A study's folder of logs and of its trials' own files."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dialin.cli.output import visible
from dialin.cli.programs.lines import without_escapes
from dialin.errors import HarnessError

_TAIL_BYTES, _TAIL_LINES, _TAIL_WIDTH = 1 << 16, 15, 300


def logs_beside(file: str) -> Path:
    return Path(f"{file}.logs").expanduser()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A full disk says nothing of a trial's settings, so it must not fail the trial."""
    try:
        yield
    except OSError as error:
        raise harness_error(f"Cannot write {path}", error) from None


def harness_error(what: str, error: Exception) -> HarnessError:
    cause = getattr(error, "strerror", None) or error
    return HarnessError(
        f"{what}: {cause}. No trial is lost: mend that and run the same line again."
    )


def tail(log: Path, mask: Callable[[str], str]) -> str:
    """The last lines of a log, as a terminal would have left them."""
    data = b""
    with suppress(OSError), log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        data = file.read(_TAIL_BYTES)
    lines = mask(without_escapes(data.decode(errors="replace"))).split("\n")
    left = [line.rstrip().rpartition("\r")[2] for line in lines if line.strip()]
    return "\n".join(map(shortened, left[-_TAIL_LINES:]))


def shortened(line: str) -> str:
    """Mask a line first: half a secret is not recognised."""
    line = line.expandtabs()
    return visible(line if len(line) <= _TAIL_WIDTH else f"{line[:200]}...{line[-97:]}")
