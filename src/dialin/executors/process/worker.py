"""The inside of a worker process.

It receives the objective and answers `None`, or a `LoadError`. For each job it sends `None` as the
objective begins, then any reports, each of which is answered, and then the `Outcome`. An empty
message asks it to exit.
"""

import io
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from dialin.core.events import Reported
from dialin.executors.process.watchdog import families, kill_all
from dialin.executors.serialization import LoadError, load_objective, run_packed


def serve(channel: Connection) -> None:
    if sys.platform != "win32":
        # The driver learns of a crash when the channel closes, so no child may hold it open.
        os.set_inheritable(channel.fileno(), False)
        os.register_at_fork(after_in_child=channel.close)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # a killed trial's last lines matter most
    pid = os.getpid()

    def ask(reported: Reported, is_question: bool) -> bool:
        channel.send((reported, is_question))
        return bool(channel.recv())

    try:
        objective = load_objective(channel.recv_bytes(), owns_process=True)
        channel.send(None)
        while packed_job := channel.recv_bytes():
            outcome = run_packed(objective, packed_job, ask, on_begin=lambda: channel.send(None))
            _flush()
            if os.getpid() != pid:  # a fork of the objective's ran on to here
                os._exit(0)
            channel.send(outcome)
    except LoadError as error:
        channel.send(error)
    except SystemExit:  # from the objective's own SIGTERM handler, which hides the cause
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    except (EOFError, OSError):
        # The driver is gone. Once this process is too, its children could not all be traced.
        kill_all(process for process in families([pid]) if process.pid != pid)
        os.kill(pid, signal.SIGTERM)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
