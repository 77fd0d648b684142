"""`/play` on a served league."""

import asyncio
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from hn_server.play.assets import assets
from hn_server.play.lobby import HOLD_SECONDS, MOST_REQUEST_BYTES, Lobby, answered, read_fields
from hn_server.play.room import TableRefusedError
from hn_server.web import visitors
from hn_server.web.site import Body, Site

_BODY_SECONDS = 10
# After these, the key to a seat is all that a request needs.
_AT_THE_DOOR = ("choices", "open", "join")


async def _body(request: Request) -> bytes:
    """Up to just past the most that is allowed."""
    body = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for part in request.stream():
                if len(body := body + part) > MOST_REQUEST_BYTES:
                    break
    except TimeoutError:
        raise HTTPException(408, "The request did not arrive in time.") from None
    return body


def routes(site: Site, most_tables: int) -> APIRouter:
    router, league = APIRouter(), site.league
    lobby = Lobby(lambda: league.sound_settings().tournament.rules, most_tables)
    lobby.keep_time()
    bodies = {path: Body(*asset) for path, asset in assets().items()}

    async def asset(path: str, request: Request) -> Response:
        return bodies[path].response(request)

    for path in bodies:
        router.add_route(path, partial(asset, path))

    def respond(request: Request, action: str, body: bytes) -> dict[str, Any]:
        who = visitors.signed_in(league, request) if action in _AT_THE_DOOR else None
        if action in _AT_THE_DOOR and not (who or site.is_public()):
            raise TableRefusedError(401, "Only this league's participants can play here.")
        visitor = who.id if who else request.client and request.client.host
        return lobby.respond(action, read_fields(body), visitor)

    async def play(request: Request) -> Response:
        await visitors.from_our_page(request)
        action, body = request.path_params["action"], await _body(request)
        if action == "look" and (news := lobby.news(body)):
            await asyncio.wait([asyncio.wrap_future(news)], timeout=HOLD_SECONDS)
        work = partial(answered, partial(respond, request, action, body))
        # The others take less time than handing them to a thread would.
        slow = action in (*_AT_THE_DOOR, "replay")
        status, reply = await run_in_threadpool(work) if slow else work()
        return Response(reply, status, media_type="application/json")

    router.add_route("/api/play/{action}", play, methods=["POST"])
    return router
