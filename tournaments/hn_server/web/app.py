"""The application: its routes, its headers, and what becomes of an error."""

import logging
import math
import threading

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hn_env import InputError
from hn_server.play import MOST_TABLES
from hn_server.play.assets import POLICY
from hn_server.web import api, browser, forms, play_routes
from hn_server.web.site import Site
from hn_server.web.unread import cutting_off
from hn_tournaments.league.serving import League, UploadRefused

_HEADERS = {
    b"content-security-policy": POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_STATUSES = {"empty": 400, "closed": 403, "too_large": 413, "too_often": 429, "disk_full": 507}


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def add(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                missing = [header for header in _HEADERS.items() if header[0] not in own]
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        await app(scope, receive, add)

    return wrapped


def _as_http(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, UploadRefused):
        wait = {"Retry-After": str(math.ceil(error.retry_after))} if error.retry_after else None
        return HTTPException(_STATUSES[error.kind], str(error), wait)
    if isinstance(error, RequestValidationError):
        return HTTPException(400, "The request is malformed.")
    # Its text may name the organiser's files, so it goes to the terminal alone.
    logging.getLogger(__name__).warning("A request failed: %s", error)
    return HTTPException(503, "The league can't answer just now. Try again, or tell the organiser.")


def make_app(league: League, stalled: threading.Event, tables: int = MOST_TABLES) -> ASGIApp:
    site = Site(league, stalled)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.include_router(api.routes(site), prefix="/api")
    app.include_router(browser.routes(site))
    app.include_router(forms.routes(site))
    app.include_router(play_routes.routes(site, tables))

    def refuse(request: Request, error: Exception) -> Response:
        refusal = _as_http(error)
        if request.scope["path"].count("/") > 1:
            # The API. A page at this depth would not find its styles, either.
            return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        return browser.refusal_page(site, refusal)

    for kind in (HTTPException, RequestValidationError, InputError, OSError):
        app.add_exception_handler(kind, refuse)
    return cutting_off(_with_headers(app))
