"""One HTML file on a study, which needs no network and no server."""

import os
import secrets
from pathlib import Path

from dialin.core.history import History
from dialin.visualization.report.page import content_of, render_page

_SQLITE_HEADER = b"SQLite format 3\0"


def write_report(history: History, path: str | os.PathLike[str]) -> None:
    """An earlier report at `path` stays whole until the new one is."""
    target = Path(path).expanduser().resolve()
    _check_target(target)
    page = render_page(content_of(history), target.stem)
    draft = target.with_name(f".dialin-{secrets.token_hex(4)}.tmp")
    try:
        draft.write_bytes(page)
        draft.replace(target)
    except OSError as error:
        raise type(error)(f"Cannot write the report to {target}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def _check_target(target: Path) -> None:
    refusal = f"Cannot write the report to {target}:"
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{refusal} its folder does not exist.")
    if target.is_file():
        with target.open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise FileExistsError(
                    f"{refusal} it is a study or another database, and was left as it is."
                    f" Choose another path, such as {target.stem}-report.html."
                )
    elif target.exists():
        raise FileExistsError(f"{refusal} it is not a file. Give a path such as report.html.")
