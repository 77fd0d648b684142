"""One person's table on his own machine, for `hn play --web`, on Python's own HTTP server."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from hn_env import InputError
from hn_env.errors import whole_number
from hn_server.play.assets import POLICY, assets
from hn_server.play.lobby import HOLD_SECONDS, MOST_REQUEST_BYTES, Lobby, answered, read_fields
from hn_server.play.room import TableRefusedError, TableSetup

_WRONG_ADDRESS = "Open the address that hn play --web printed, to take your seat."


def _handler(lobby: Lobby) -> type[BaseHTTPRequestHandler]:
    served = assets()

    class PlayHandler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            text, kind = served.get(self.path, (_WRONG_ADDRESS, ""))
            self._send(200 if kind else 404, text.encode(), kind or "text/plain")

        def do_POST(self) -> None:
            self._send(*answered(self._respond), "application/json")

        def _respond(self) -> dict[str, Any]:
            length = self.headers.get("Content-Length", "")
            size = int(length[:9]) if length.isdecimal() else 0
            body = self.rfile.read(min(size, MOST_REQUEST_BYTES + 1))
            action = self.path.removeprefix("/api/play/")
            if action in ("choices", "open", "join", "leave"):
                raise TableRefusedError(403, _WRONG_ADDRESS)
            if action == "look" and (news := lobby.news(body)):
                wait([news], HOLD_SECONDS)
            return lobby.respond(action, read_fields(body))

        def _send(self, status: int, body: bytes, kind: str) -> None:
            # A browser that reloads does not wait for its answer.
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", f"{kind}; charset=utf-8")
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Content-Security-Policy", POLICY)
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return PlayHandler


@contextmanager
def table_for_one(setup: TableSetup, port: int) -> Iterator[tuple[ThreadingHTTPServer, str]]:
    """A server on loopback, for the caller to run, and the address that holds the seat's key."""
    lobby = Lobby(lambda: setup.rules, most_tables=0)
    address = "127.0.0.1", whole_number("--port", port, 0, 65_535)
    try:
        server = ThreadingHTTPServer(address, _handler(lobby))
    except OSError as error:
        raise InputError(f"Can't listen on port {port}: {error.strerror}. Try another.") from None
    with server:
        place = lobby.add(setup, "you")
        lobby.keep_time()
        yield server, f"http://127.0.0.1:{server.server_port}/play#{place['code']}.{place['key']}"
