"""What the pages' forms post to. Each leads on to a page, so that a reload sends nothing again."""

from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from hn_server.web import visitors
from hn_server.web.receiving import read_form, receive_upload
from hn_server.web.site import Site
from hn_tournaments.league import serving

_SOMEONE_ELSE = (
    "This browser has signed in as someone else since this page was opened, so nothing was sent. "
    "Reload the page."
)


def _lead_to(page: str) -> Response:
    return RedirectResponse(page, 303)


def routes(site: Site) -> APIRouter:
    router, league = APIRouter(dependencies=[Depends(visitors.from_our_page)]), site.league

    def author(request: Request) -> int:
        """A form says whose page it is on, since all of a browser's tabs share one cookie."""
        signed_in = visitors.require_signed_in(league, request).author
        if request.query_params.get("author", str(signed_in)) != str(signed_in):
            raise HTTPException(409, _SOMEONE_ELSE)
        return signed_in

    @router.post("/sign-in")
    async def sign_in(request: Request) -> Response:
        async with read_form(request) as form:
            token = str(form.get("token", ""))
        if not await run_in_threadpool(visitors.owner, league, token):
            raise HTTPException(401, visitors.WRONG_TOKEN)
        visitors.remember(league, request, response := _lead_to("me"), token)
        return response

    @router.post("/sign-out")
    async def sign_out(request: Request) -> Response:
        visitors.remember(league, request, response := _lead_to("me"), None)
        return response

    @router.post("/upload")
    async def upload(request: Request, trial: bool = False) -> Response:
        await receive_upload(site, request, await run_in_threadpool(author, request), trial)
        return _lead_to("me#verdict")

    @router.post("/enter")
    def enter(request: Request, trial: str) -> Response:
        serving.enter_trial(league, author(request), trial)
        return _lead_to("me#verdict")

    @router.post("/go-back")
    def go_back(request: Request, version: int) -> Response:
        serving.go_back(league, author(request), version)
        return _lead_to("me#verdict")

    @router.post("/watch")
    def watch(request: Request, name: str) -> Response:
        serving.ask_to_watch(league, author(request), name)
        return _lead_to(f"rival?{urlencode({'name': name})}#matches")

    async def opened(request: Request) -> Response:
        """A refusal leaves the form's own address in the browser, from where it may be opened."""
        return _lead_to("me")

    for path in ("/sign-in", "/sign-out", "/upload", "/enter", "/go-back", "/watch"):
        router.add_route(path, opened)

    return router
