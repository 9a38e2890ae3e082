import contextlib
import os
import subprocess
import sys

import pytest

import dialin
from dialin.engine import progress

SCRIPT = """
import time, dialin

def objective(params):
    time.sleep(0.3)
    print("training")
    return params["x"]

study = dialin.minimize(objective, {"x": [1, 2, 3]}, 3, sampler="random", seed=0)
"""


def search(**options):
    return dialin.minimize(lambda p: p["x"], {"x": range(9)}, 3, sampler="random", **options)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_and_piped_output_stays_in_its_pipe():
    reader, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100", "TTY_INTERACTIVE": "1"}
    command, shown = [sys.executable, "-c", SCRIPT], b""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=environment, text=True
    ) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error
            while chunk := os.read(reader, 4096):
                shown += chunk
        os.close(reader)
        assert process.stdout.read() == "training\n" * 3
    assert process.returncode == 0
    assert b"3/3 trials, best 1.0" in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l"), "the cursor must come back"
    assert b"best params: x=1" in shown


def test_a_log_file_gets_whole_lines_without_control_codes(tmp_path, monkeypatch):
    monkeypatch.setattr(progress.LogLines, "period", 0)
    path = tmp_path / "run.log"
    with path.open("w") as log, contextlib.redirect_stderr(log):
        search()
    lines = path.read_bytes().decode().split("\n")[:-1]
    assert all(line.startswith("dialin: ") and line.isprintable() for line in lines)
    assert [line.split()[1] for line in lines] == ["1/3", "2/3", "3/3", "ran", "best"]


def test_quick_trials_do_not_flood_a_log(capsys):
    dialin.minimize(lambda p: 0, {"x": range(999)}, 200, sampler="random")
    assert len(capsys.readouterr().err.splitlines()) <= 3


def test_progress_can_be_turned_off(capsys):
    search(progress=False)
    assert capsys.readouterr() == ("", "")


def test_a_resumed_search_says_what_it_found_and_ran(capsys):
    search(progress=False).optimize(lambda p: 0, 5)
    assert "found 3, ran 2 trials" in capsys.readouterr().err


def test_a_notebook_gets_one_display_that_is_updated(tmp_path, monkeypatch):
    from jupyter_client import KernelManager

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    manager, messages = KernelManager(connection_file=str(tmp_path / "kernel.json")), []
    manager.start_kernel()
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(60)
        client.execute_interactive(SCRIPT + "study", timeout=60, output_hook=messages.append)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)

    def contents(kind):
        return [message["content"] for message in messages if message["msg_type"] == kind]

    assert not contents("error")
    assert len(contents("display_data")) == 1
    pages = [update["data"].get("text/html", "") for update in contents("update_display_data")]
    assert any("<progress" in page and "3/3 trials, best 1.0" in page for page in pages)
    assert "Best observed: 1.0" in contents("execute_result")[0]["data"]["text/plain"]
