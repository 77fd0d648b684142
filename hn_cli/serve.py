"""`hn serve`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hn_cli import options
from hn_server.play import MOST_TABLES


def serve(
    folder: Annotated[Path, Argument(metavar="DIR", help="A league's folder.")],
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes any that is free.")] = 8000,
    trusted: Annotated[
        bool,
        Option(
            "--trusted",
            help="The participants may do anything on this machine, so don't turn the sandbox on.",
        ),
    ] = False,
    tables: Annotated[
        int, Option(help="The most tables at which people play on /play. 0 turns that off.")
    ] = MOST_TABLES,
    *,
    running: Annotated[options.Running, "limit", "sandbox", "in_process"],
) -> None:
    """Serve a league: uploads from anywhere, and a leaderboard that updates by itself."""
    import hn_server

    with suppress(KeyboardInterrupt):
        hn_server.serve(
            folder, host=host, port=port, trusted=trusted, tables=tables, **running.keywords
        )
