"""Starting a league's server, and the process that plays its matches."""

import logging
import os
import socket
from ipaddress import ip_address

from filelock import FileLock, Timeout

from hn_env import InputError
from hn_env.errors import whole_number
from hn_env.support.extras import require
from hn_env.support.text import printable
from hn_server.play import MOST_TABLES
from hn_server.worker import working
from hn_tournaments.league.serving import League
from hn_tournaments.settings import Execution

_log = logging.getLogger(__name__)


def serve(
    folder: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    trusted: bool = False,
    tables: int = MOST_TABLES,
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Serve a league until interrupted, as `hn serve` does. Port 0 takes any that is free.

    It turns the league's sandbox on for good, unless the participants are `trusted`. People can
    play at up to `tables` tables at once, and 0 turns that off.
    """
    require("fastapi", "uvicorn", "python_multipart")
    import uvicorn

    from hn_server.web.app import make_app

    execution = Execution(workers, sandbox=not trusted, scheduler=scheduler)
    tables = whole_number("tables", tables, 0, 1000)
    league = League.open(folder)
    try:
        alone = FileLock(league.folder / ".serving").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another server is serving {folder}.") from None
    with alone, _listen(host, port) as listener:
        if not trusted:
            _confine(league)
        league.clear_arrivals()
        with working(league.folder, execution) as stalled:
            config = uvicorn.Config(
                make_app(league, stalled, tables),
                log_level="error",
                # Someone may put a token in an address by mistake.
                access_log=False,
                server_header=False,
                ws="none",
                lifespan="off",
                # Longer than Caddy's two minutes, or it may send on a connection as we close it.
                timeout_keep_alive=135,
                timeout_graceful_shutdown=5,
            )
            _announce(league, listener)
            uvicorn.Server(config).run([listener])


def _confine(league: League) -> None:
    was_on = league.settings().sandbox
    try:
        league.require_sandbox()
    except InputError as error:
        raise InputError(
            f"{error}\nA server runs whatever is sent to it, so it won't start without the "
            "sandbox. If you trust every participant with this machine, add --trusted."
        ) from None
    if not was_on:
        _log.info("The sandbox is now on in tournament.toml, for every command.")


def _listen(host: str, port: int) -> socket.socket:
    address = host, whole_number("port", port, 0, 65_535)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Can't listen on {host}, port {port}: {error.strerror}. Try another --host or --port."
        ) from None


def _announce(league: League, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    shown = f"[{host}]" if ":" in host else host
    _log.info("Serving %s at http://%s:%d (Ctrl-C stops it)", printable(league.title), shown, port)
    if not ip_address(host).is_loopback:
        _log.warning("Tokens will cross the network unencrypted. Put a proxy with TLS in front.")
