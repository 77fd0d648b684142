"""The client on a campus: behind a proxy, and with a certificate that the campus signed."""

import json
import os
import select
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from hn_env import InputError
from hn_server import Connection

INTRODUCTION = {"league": "Cup", "max_upload_bytes": 1}


class League(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(INTRODUCTION).encode())


class Socks(BaseRequestHandler):
    """The least of SOCKS 5. It leads to this machine, whatever is asked for."""

    def handle(self):
        self.request.recv(3)
        self.request.sendall(b"\x05\x00")
        port = int.from_bytes(self.request.recv(300)[-2:])
        self.server.led_to = port
        with socket.create_connection(("127.0.0.1", port)) as far:
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            other = {far: self.request, self.request: far}
            while data := (end := select.select(other, [], [])[0][0]).recv(2**16):
                other[end].sendall(data)


@contextmanager
def listening(handler, context=None):
    with ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        server.port = server.server_address[1]
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


def test_it_goes_through_a_socks_proxy(monkeypatch):
    with listening(League) as league, listening(Socks) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.port}")
        with Connection(f"http://127.0.0.1:{league.port}") as connection:
            assert (connection.league, proxy.led_to) == (INTRODUCTION, league.port)


@pytest.mark.parametrize("scheme", ["socks", "socks5", "http"])
def test_a_proxy_that_fails_is_named_without_its_password(scheme, monkeypatch):
    with listening(League) as league, socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(InputError, match="ALL_PROXY") as caught:
            Connection(f"http://127.0.0.1:{league.port}")
    assert "secret" not in str(caught.value)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is missing")
def test_a_campus_certificate_is_asked_for_and_then_trusted(tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out campus.pem"
    names = ["-subj", "/CN=campus", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "campus.pem", tmp_path / "key")
    with listening(League, context) as league:
        address = f"https://127.0.0.1:{league.port}"
        with pytest.raises(InputError, match=r"doesn't trust .* SSL_CERT_FILE"):
            Connection(address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        with pytest.raises(InputError, match="SSL_CERT_FILE"):
            Connection(address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "campus.pem"))
        with Connection(address) as connection:
            assert connection.league == INTRODUCTION
