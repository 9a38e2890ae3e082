"""Why a study file cannot be used, in plain words. SQLite's codes often hide the true cause."""

import errno
import os
import sqlite3
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from dialin.errors import StorageError

NOT_A_STUDY = "it is not a Dialin study file. It was left as it is; choose another path"
DAMAGED = "the file is damaged or was copied only in part"
NO_LOCKS = (
    "its file system has no file locks, which a study file needs. Keep it on another disk, or"
    " mount this one with locks (flock or localflock on Lustre, nolock on NFS)"
)
_READ_ONLY = "the file or its folder is read-only"
_DISK_FULL = "the disk is full, over quota or failing. What was saved is safe"
_CAUSES = {
    sqlite3.SQLITE_NOTADB: NOT_A_STUDY,
    sqlite3.SQLITE_FULL: "the disk is full. What was saved is safe: free some space and run again",
    sqlite3.SQLITE_IOERR: _DISK_FULL,
    sqlite3.SQLITE_IOERR_LOCK: NO_LOCKS,
    sqlite3.SQLITE_IOERR_RDLOCK: NO_LOCKS,
    sqlite3.SQLITE_IOERR_UNLOCK: NO_LOCKS,
    sqlite3.SQLITE_IOERR_CHECKRESERVEDLOCK: NO_LOCKS,
    sqlite3.SQLITE_IOERR_READ: "the disk or the network failed while it was being read",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: f"{_READ_ONLY} or cannot be opened",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
}


class MissingFileError(StorageError, FileNotFoundError):
    """The file or its folder is not there."""


class UnreadableError(StorageError):
    """What the file holds makes no sense to SQLite."""


def primary_code(error: sqlite3.Error) -> int:
    """Python's own complaints, as about text that is not UTF-8, count as a generic error."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF


def is_unreadable(error: sqlite3.Error) -> bool:
    codes = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return primary_code(error) in codes


def cause_of(error: sqlite3.Error | OSError) -> str:
    if isinstance(error, OSError):
        is_read_only = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        return f"{_READ_ONLY} or cannot be opened" if is_read_only else str(error.strerror)
    if primary_code(error) == sqlite3.SQLITE_CANTOPEN and _is_out_of_descriptors():
        return "this process has too many open files. Close some, or raise ulimit -n"
    general = _CAUSES.get(primary_code(error), str(error))
    return _CAUSES.get(getattr(error, "sqlite_errorcode", 0), general)


def _is_out_of_descriptors() -> bool:
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError:
        return True
    return False


def lacks_locks(path: Path) -> bool:
    """SQLite reports a mount without locks as a file that someone else has locked."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        # Not the file itself: closing it would drop every lock that this process holds on it.
        with tempfile.NamedTemporaryFile(prefix=path.name, dir=path.parent) as probe:
            fcntl.lockf(probe, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return False


def whereabouts(path: Path, inode: int | None) -> str:
    """What became of a file that is no longer there."""
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry in entries:
            if entry.inode() == inode:
                return f"it was renamed to {entry.name} while in use"
    what = "it" if path.parent.exists() else "its folder"
    return f"{what} was deleted or moved while in use"
