"""A web application on loopback, in a thread of this process, and a proxy in front of it."""

import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import uvicorn


@contextmanager
def listening(app):
    config = uvicorn.Config(app, log_level="error", ws="none", lifespan="off")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def proxy(upstream):
    """Serves `upstream` under /league/, and nothing elsewhere."""

    class Forwarder(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/league/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            address = upstream + self.path.removeprefix("/league")
            with suppress(httpx.TransportError, RuntimeError, ConnectionError):
                reply = client.request(
                    self.command, address, content=body, headers={**self.headers}
                )
                self.send_response_only(reply.status_code)
                for header in reply.headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply.content)
            return None

        do_POST = do_GET

    fresh_connections = httpx.Limits(max_keepalive_connections=0)
    with (
        httpx.Client(timeout=120, trust_env=False, limits=fresh_connections) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server,
    ):
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
