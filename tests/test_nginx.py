"""The shipped configuration, on loopback, in front of replicas that are down or silent."""

import http.client
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from gcasun_service.problems import Problem

CONFIGURATION = Path(__file__).parents[1] / "deploy" / "nginx" / "nginx.conf"
PROBLEM = "application/problem+json"
pytestmark = pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")


@contextmanager
def proxy(folder, replica):
    """The path of nginx's socket."""
    path, text = folder / "socket", CONFIGURATION.read_text()
    unused = "".join(
        f"{kind}_temp_path {folder};" for kind in ("proxy", "fastcgi", "uwsgi", "scgi")
    )
    for shipped, here in {
        "/tmp/": f"{folder}/",
        "http {": "http {" + unused,
        "listen 8000": f"listen unix:{path}",
        "replica-1:8000": f"127.0.0.1:{replica.getsockname()[1]}",
        "replica-2:8000": f"127.0.0.1:{replica.getsockname()[1]}",
        "proxy_read_timeout 60s": "proxy_read_timeout 100ms",
    }.items():
        assert shipped in text
        text = text.replace(shipped, here)
    (folder / "nginx.conf").write_text(text)
    command = ["nginx", "-c", folder / "nginx.conf", "-g", "daemon off; master_process off;"]
    with subprocess.Popen(command) as nginx:
        try:
            while not (folder / "nginx.pid").exists() and nginx.poll() is None:
                time.sleep(0.01)
            yield path
        finally:
            nginx.terminate()


def problem(path, request):
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(10)
        client.connect(str(path))
        client.sendall(request.encode())
        with closing(http.client.HTTPResponse(client)) as response:
            response.begin()
            found = Problem.model_validate_json(response.read())
    assert (response.status, response.headers["Content-Type"]) == (found.status, PROBLEM)
    assert ("Retry-After" in response.headers) == (found.status == 503)
    return found.status, found.code


def head(line, *headers):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: gcasun", *headers, "", ""])


@pytest.mark.parametrize(
    ("sent", "status", "code"),
    [
        (head("GET /100%"), 400, "bad_request"),
        (head("POST /count", "Content-Length: many"), 400, "bad_request"),
        (head("POST /count", "Transfer-Encoding: gzip"), 400, "bad_request"),
        ("GET / HTTP/2.0\r\n\r\n", 400, "bad_request"),
        (head("GET /metrics"), 404, "no_route"),
        (head("GET /problem/internal"), 404, "no_route"),
        (head("TRACE /count"), 405, "no_route"),
        (head("POST /count", f"Content-Length: {2**26 + 1}"), 413, "upload_too_large"),
        (head("POST /count?regions=" + "1" * 9000), 414, "bad_request"),
        (head("GET /", "Cookie: " + "1" * 9000), 431, "bad_request"),
        (head("POST /count", "Content-Length: 0"), 503, "no_replica"),
        (head("GET /docs.html"), 503, "no_replica"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_nginx_answers_in_our_error_format(sent, status, code, tmp_path_factory):
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        with proxy(tmp_path_factory.mktemp("nginx"), down) as path:
            assert problem(path, sent) == (status, code)


def test_a_silent_replica_is_a_missed_deadline(tmp_path_factory):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        proxy(tmp_path_factory.mktemp("nginx"), silent) as path,
    ):
        assert problem(path, head("POST /count", "Content-Length: 0")) == (504, "deadline")


def test_an_upload_that_cannot_be_stored_is_an_internal_error(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    with socket.create_server(("127.0.0.1", 0)) as silent, proxy(folder, silent) as path:
        (folder / "nginx-uploads").rmdir()
        (folder / "nginx-uploads").touch()
        sent = head("POST /count", "Content-Length: 400000") + "1" * 400_000
        assert problem(path, sent) == (500, "internal")
