"""The routes for people. Every page is at the top level, so that a proxy may add a prefix."""

from functools import cache, partial

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.exceptions import HTTPException as Refusal

from hn_server.web import showing, visitors
from hn_server.web.receiving import read_form, receive_upload
from hn_server.web.site import Body, Shared, Site
from hn_tournaments.league import serving

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<text x="8" y="14" font-size="18" text-anchor="middle" fill="#1f8a6e">♠</text></svg>'
)


def refusal_page(site: Site, refusal: Refusal) -> Response:
    template = "sign_in.html" if refusal.status_code == 401 else "refusal.html"
    page = site.pages.render(template, problem=refusal.detail)
    return HTMLResponse(page, refusal.status_code, refusal.headers)


def routes(site: Site) -> APIRouter:
    router = APIRouter()
    router.include_router(_pages(site))
    router.include_router(_forms(site), dependencies=[Depends(visitors.from_our_page)])
    return router


def _pages(site: Site) -> APIRouter:
    router, league = APIRouter(), site.league

    @cache
    def page_of(author: int) -> Shared:
        return site.shared_page("own.html", partial(showing.own, league, author), author)

    @cache
    def public_page(template: str, round: int | None) -> Shared:
        return site.shared_page(template, partial(showing.public, league, round))

    async def board(template: str, request: Request, round: int | None) -> Response:
        await run_in_threadpool(site.require_board, request, round)
        return await public_page(template, round).response(request)

    scripts = ["table.js", "live.js", "projector.js", "upload.js"]
    assets = {
        "css": Body(site.pages.stylesheet(["site.css", "projector.css"]), "text/css"),
        "js": Body(site.pages.script(scripts), "text/javascript"),
        "svg": Body(_ICON, "image/svg+xml"),
    }

    @router.api_route("/", methods=["GET", "HEAD"])
    async def standings(request: Request, round: int | None = None) -> Response:
        return await board("standings.html", request, round)

    @router.api_route("/projector", methods=["GET", "HEAD"])
    async def projector(request: Request, round: int | None = None) -> Response:
        return await board("projector.html", request, round)

    @router.get("/site.{kind}")
    async def asset(request: Request, kind: str) -> Response:
        if kind not in assets:
            raise HTTPException(404)
        return assets[kind].response(request)

    @router.get("/me")
    async def own_page(request: Request) -> Response:
        if who := await run_in_threadpool(visitors.signed_in, league, request):
            return await page_of(who.author).response(request)
        return HTMLResponse(site.pages.render("sign_in.html", problem=None))

    @router.get("/starter-kit.zip")
    def starter_kit() -> Response:
        return Response(serving.kit_archive(league), media_type="application/zip")

    return router


def _forms(site: Site) -> APIRouter:
    router, league = APIRouter(), site.league

    def done() -> Response:
        return RedirectResponse("me", 303)

    async def author(request: Request) -> int:
        if who := await run_in_threadpool(visitors.signed_in, league, request):
            return who.author
        raise HTTPException(401, "You are signed out. Sign in, and try again.")

    @router.post("/sign-in")
    async def sign_in(request: Request) -> Response:
        async with read_form(request) as form:
            token = str(form.get("token", ""))
        if not await run_in_threadpool(visitors.owner, league, token):
            raise HTTPException(401, visitors.WRONG_TOKEN)
        visitors.remember(league, request, response := done(), token)
        return response

    @router.post("/sign-out")
    async def sign_out(request: Request) -> Response:
        visitors.remember(league, request, response := done(), None)
        return response

    @router.post("/upload")
    async def upload(request: Request) -> Response:
        await receive_upload(site, request, await author(request))
        return done()

    @router.post("/go-back")
    async def go_back(request: Request, version: int) -> Response:
        await run_in_threadpool(serving.go_back, league, await author(request), version)
        return done()

    return router
