"""`/play` on a served league."""

import asyncio
from functools import partial
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from hn_server.play.assets import assets
from hn_server.play.lobby import HOLD_SECONDS, MOST_REQUEST_BYTES, Lobby, answered, read_fields
from hn_server.play.room import TableRefusedError
from hn_server.web import visitors
from hn_server.web.site import Body, Site

_BODY_SECONDS = 10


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
    lobby = Lobby(lambda: league.settings().tournament.rules, most_tables)
    lobby.keep_time()
    bodies = {path: Body(*asset) for path, asset in assets().items()}

    async def asset(path: str, request: Request) -> Response:
        return bodies[path].response(request)

    for path in bodies:
        router.add_route(path, partial(asset, path))

    def respond(request: Request, action: str, body: bytes) -> dict[str, Any]:
        # From then on the key to a seat is enough.
        if action in ("choices", "open", "join"):
            members_only = getattr(league.settings(), "board", "") == "signed-in"
            if members_only and not visitors.signed_in(league, request):
                raise TableRefusedError(401, "Only this league's participants can play here.")
        return lobby.respond(action, read_fields(body))

    @router.post("/api/play/{action}", dependencies=[Depends(visitors.from_our_page)])
    async def play(request: Request, action: str) -> Response:
        body = await _body(request)
        if action == "look" and (news := lobby.news(body)):
            await asyncio.wait([asyncio.wrap_future(news)], timeout=HOLD_SECONDS)
        status, reply = await run_in_threadpool(answered, partial(respond, request, action, body))
        return Response(reply, status, media_type="application/json")

    return router
