import http.client
import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest

import dialin
from dialin.cli import main
from dialin.dashboard import app, serve
from tests.sample_studies import told


def fetch(address, target="/", method="GET", **headers):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request(method, target, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(app, "_REST_PER_WORK", 0)
    told([3, 2], storage=tmp_path / "run.db")
    return tmp_path / "run.db"


def test_content_is_sent_again_only_when_the_study_has_grown(path, dashboard):
    address = dashboard(path)
    target = "/content?after=" + json.loads(fetch(address, "/content")[1])["version"]
    assert fetch(address, target) == (204, "")
    study = dialin.load(path)
    study.tell(study.ask(), 1)
    assert json.loads(fetch(address, target)[1])["table"][2]["cells"] == [3, 2, 1]


def test_it_only_reads(path, dashboard):
    before, address = path.read_bytes(), dashboard(path)
    assert fetch(address)[0] == 200
    assert {fetch(address, method=method)[0] for method in ("POST", "PUT", "DELETE")} == {405}
    assert fetch(address, "/run.db")[0] == 404
    assert path.read_bytes() == before


def test_other_host_names_are_refused(path, dashboard):
    address = dashboard(path)
    assert fetch(address, Host="localhost:9000")[0] == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80"):
        assert {fetch(address, target, Host=host)[0] for target in ("/", "/content")} == {400}


def test_it_follows_a_file_that_is_deleted_and_started_afresh(path, dashboard):
    address = dashboard(path)
    path.unlink()
    status, text = fetch(address, "/content")
    assert (status, "does not exist" in text) == (503, True)
    told([7], storage=path)
    assert json.loads(fetch(address, "/content")[1])["table"][2]["cells"] == [7]


def test_serve_listens_on_loopback_until_ctrl_c(path):
    script = (
        "import signal, sys; from dialin.dashboard import serve;"
        " signal.signal(signal.SIGINT, signal.default_int_handler); serve(sys.argv[1], port=0)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            assert "Best settings" in fetch(address)[1]
            sockets = psutil.Process(server.pid).net_connections()
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            server.send_signal(signal.SIGINT)
            assert (server.wait(60), server.stderr.read()) == (0, "")
        finally:
            server.kill()


def test_mistakes_are_named_before_it_serves(path):
    with pytest.raises(dialin.StorageError, match="does not exist"):
        serve(path.with_name("other.db"))
    with pytest.raises(ValueError, match="0 to 65535"):
        serve(path, port=70_000)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(OSError, match="another"):
        serve(path, port=taken.getsockname()[1])


def test_it_follows_a_withdrawn_best_and_a_file_that_is_copied_over(path, dashboard):
    def results():
        return json.loads(fetch(address, "/content")[1])["table"][2]["cells"]

    address, other = dashboard(path), path.with_name("other.db")
    assert results() == [3, 2]
    assert main(["tell", str(path), "1", "--failed", "--amend"]) == 0
    assert results() == [3, None]
    told([9, 8, 7, 6, 5], storage=other)
    path.write_bytes(other.read_bytes())
    with pytest.warns(UserWarning, match="replaced"):
        assert results() == [9, 8, 7, 6, 5]
