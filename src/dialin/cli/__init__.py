"""The `dialin` command. Start-up is most of its time, so each command loads only its own module."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from dialin.cli.arguments import COMMANDS, UsageError, parse
from dialin.cli.output import one_line
from dialin.errors import is_command_line

_EXPECTED = (OSError, ValueError, RuntimeError)  # every error of Dialin's own is one of these


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    if argv is None:
        atexit.register(gc.freeze)  # the collections at exit take a tenth of a `tell`
        warnings.formatwarning = _as_warning
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Whatever the locale, since an export that is redirected to a file must import back.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    token = is_command_line.set(True)
    try:
        command, options = parse(sys.argv[1:] if argv is None else argv)
        module, _, function = COMMANDS[command].handler.partition(":")
        getattr(import_module(f"dialin.cli.{module}"), function)(options)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # as after `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if os.environ.get("DIALIN_TRACEBACK"):
            raise
        print(f"dialin: {one_line(_message(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    finally:
        is_command_line.reset(token)
    return 0


def _as_warning(message: Warning | str, *_: object, **__: object) -> str:
    return f"dialin: warning: {one_line(str(message))}\n"


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"Cannot use {error.filename}: {error.strerror}."
    if not isinstance(error, _EXPECTED):
        return f"Unexpected {error!r}. Set DIALIN_TRACEBACK=1 to see where it came from."
    return " ".join([str(error), *getattr(error, "__notes__", [])])
