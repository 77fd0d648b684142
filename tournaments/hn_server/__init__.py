"""A league on the web. The server holds no rule of a league, and calls `hn_tournaments.league`."""

from typing import TYPE_CHECKING

from hn_env.support.imports import on_demand

if TYPE_CHECKING:
    from hn_server.client import Connection
    from hn_server.launch import serve

__all__ = ["Connection", "serve"]

# On demand, because a participant's client must work without the `server` extra.
__getattr__ = on_demand(__name__, {"client": ["Connection"], "launch": ["serve"]})
