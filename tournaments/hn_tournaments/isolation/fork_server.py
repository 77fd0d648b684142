"""Starting bots' processes by forking a clean template, where that is safe.

A fork takes milliseconds where a new interpreter takes a fifth of a second, and shares NumPy's
memory. The template has never seen a seed or an entrant. Elsewhere each bot gets an interpreter.
"""

import gc
import os
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress
from typing import IO, Any, Protocol

from hn_tournaments.faults import StoppedError
from hn_tournaments.isolation.streams import python_module, start_apart

HOST = "hn_tournaments.isolation.host"
CAN_FORK = sys.platform == "linux"

# A request is 0 to fork, or a child's id to ask how it ended. The reply is the id, or its code.
_NUMBER = struct.Struct("q")
_RUNNING = 2**32


class Child(Protocol):
    """The part of `subprocess.Popen` that a referee uses."""

    pid: int
    stdin: IO[bytes] | None
    stdout: IO[bytes] | None
    stderr: IO[bytes] | None

    def wait(self, timeout: float | None = None) -> int: ...


def launch(command: list[str], **options: Any) -> Child:
    pipe = subprocess.PIPE
    return start_apart(command, stdin=pipe, stdout=pipe, stderr=pipe, **options)


class ForkServer:
    def __init__(self) -> None:
        self._template: subprocess.Popen[bytes] | None = None

    def start(self) -> Child:
        """A process that runs the host."""
        if not CAN_FORK:
            return launch(python_module(HOST))
        if self._template is None:
            self._line, theirs = socket.socketpair()
            with theirs:
                self._template = start_apart(
                    python_module(__name__), stdin=theirs.fileno(), stdout=subprocess.DEVNULL
                )
        return _Forked(self)

    def ask(self, request: int, descriptors: list[int]) -> int:
        try:
            socket.send_fds(self._line, [_NUMBER.pack(request)], descriptors)
            return int(_NUMBER.unpack(self._line.recv(_NUMBER.size))[0])
        except BaseException as error:
            # After Ctrl-C a late reply would be taken for the next one's.
            self._line.close()
            if isinstance(error, OSError | struct.error):
                raise StoppedError("The process that starts the bots has ended.") from None
            raise

    def close(self) -> None:
        if self._template:
            self._line.close()
            self._template.kill()
            self._template.wait()
            self._template = None


class _Forked:
    def __init__(self, fork_server: ForkServer) -> None:
        (their_in, our_in), (our_out, their_out), (our_log, their_log) = (
            os.pipe() for _ in range(3)
        )
        self.stdin: IO[bytes] | None = os.fdopen(our_in, "wb")
        self.stdout: IO[bytes] | None = os.fdopen(our_out, "rb")
        self.stderr: IO[bytes] | None = os.fdopen(our_log, "rb")
        theirs = [their_in, their_out, their_log]
        try:
            self.pid = fork_server.ask(0, theirs)
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        self._fork_server = fork_server
        self._code = _RUNNING

    def wait(self, timeout: float | None = None) -> int:
        began = time.monotonic()
        while self._code == _RUNNING:
            self._code = self._fork_server.ask(self.pid, [])
            if self._code == _RUNNING:
                if timeout is not None and time.monotonic() - began > timeout:
                    raise subprocess.TimeoutExpired(HOST, timeout)
                time.sleep(0.001)
        return self._code


def _serve() -> None:
    # Loaded once here, and not in every bot's process.
    import encodings.utf_8_sig  # noqa: F401
    import inspect

    import numpy.random  # noqa: F401

    from hn_agents.loading import homes  # noqa: F401
    from hn_tournaments.isolation import host

    # The first signature of a built-in compiles the tokenizer's patterns, as each load would.
    inspect.signature(object.__init__)
    gc.freeze()
    line = socket.socket(fileno=os.dup(0))
    while (message := socket.recv_fds(line, _NUMBER.size, 3))[0]:
        (child,), descriptors = _NUMBER.unpack(message[0]), message[1]
        if child:
            ended, status = os.waitpid(child, os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if ended else _RUNNING
        elif (reply := os.fork()) == 0:
            os.setsid()
            line.close()
            for standard, descriptor in enumerate(descriptors):
                os.dup2(descriptor, standard)
                os.close(descriptor)
            host.main()
        for descriptor in descriptors:
            os.close(descriptor)
        line.send(_NUMBER.pack(reply))


if __name__ == "__main__":
    with suppress(ConnectionError):
        _serve()
