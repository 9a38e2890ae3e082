"""`--result`: the JSON file that a program writes."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dialin.cli.programs.logs import harness_error
from dialin.cli.programs.mentions import Mention, names_of
from dialin.cli.programs.metrics import Ambiguity
from dialin.cli.programs.records import field_value, fields, from_json
from dialin.cli.programs.values import Quantity
from dialin.errors import did_you_mean

MAX_BYTES = 64 << 20
_CLOCK_TICK_SECONDS = 0.02  # files' times advance in steps of up to 16 ms


class ResultFile:
    """Made before the program starts, to tell its file from one that was there already."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._before = self._stamp()
        if self._before:
            time.sleep(_CLOCK_TICK_SECONDS)

    def _stamp(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            stat = self._path.stat()
            return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino
        return None

    def read(self, names: Sequence[str], needed: Sequence[str]) -> dict[str, Quantity | Ambiguity]:
        """Raises `ValueError` if the program left no result."""
        record = self._record()
        found: dict[str, Quantity | Ambiguity] = {}
        for path, value in fields(record):
            if (name := ".".join(path)) in names:
                unread = Ambiguity([Mention(None, f"{name}: {value!r}")])
                found[name] = field_value(value) or unread
        for name in needed:
            if name in names and name not in found:
                others = names_of(record)
                hint = did_you_mean(name, others) if others else f'Write {{"{name}": NUMBER}}.'
                raise ValueError(f"The program's --result has no value for {name!r}. {hint}")
        return found

    def _record(self) -> object:
        if not self._path.is_file():
            raise ValueError(f"The program did not write its --result, {self._path}.")
        if self._stamp() == self._before:
            raise ValueError(f"The program did not write its --result: {self._path} is older.")
        if self._path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{self._path} is over {MAX_BYTES >> 20} MiB, the most for --result.")
        try:
            return from_json(self._path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"The program's --result, {self._path}, is no JSON: {error}") from None
        except OSError as error:
            raise harness_error(f"Cannot read {self._path}", error) from None


@contextmanager
def alone_in(logs: Path) -> Iterator[None]:
    """Keeps out a second search, whose trials would write the same `--result`."""
    # SQLite's lock works on every system, and ends with its process.
    try:
        lock = sqlite3.connect(logs / "result.lock", timeout=0, isolation_level=None)
    except sqlite3.Error as error:
        raise harness_error(f"Cannot write in {logs}", error) from None
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise harness_error(f"Cannot write in {logs}", error) from None
            raise ValueError(
                "Another `dialin run` is using this study's file, and its trials could write the"
                " same --result. Wait for it, or put {dir} or {trial} in the path."
            ) from None
        yield
