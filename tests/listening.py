"""A web application on loopback, in a thread of this process."""

import socket
import threading
from contextlib import contextmanager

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
