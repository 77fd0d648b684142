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
    def page_of(name: str) -> Shared:
        return site.shared_page("own.html", partial(showing.own, league, name), private=True)

    scripts = ["table.js", "live.js", "projector.js", "upload.js"]
    assets = {
        "css": Body(site.pages.stylesheet(["site.css", "projector.css"]), "text/css"),
        "js": Body(site.pages.script(scripts), "text/javascript"),
        "svg": Body(_ICON, "image/svg+xml"),
    }
    for path, template in (("/", "standings.html"), ("/projector", "projector.html")):
        router.add_route(path, site.shared_page(template, partial(showing.public, league)).response)

    @router.get("/site.{kind}")
    async def asset(request: Request, kind: str) -> Response:
        if kind not in assets:
            raise HTTPException(404)
        return assets[kind].response(request)

    @router.get("/me")
    async def own_page(request: Request) -> Response:
        if name := await run_in_threadpool(visitors.signed_in, league, request):
            return await page_of(name).response(request)
        return HTMLResponse(site.pages.render("sign_in.html", problem=None))

    @router.get("/starter-kit.zip")
    def starter_kit() -> Response:
        return Response(serving.kit_archive(league), media_type="application/zip")

    return router


def _forms(site: Site) -> APIRouter:
    router, league = APIRouter(), site.league

    def done() -> Response:
        return RedirectResponse("me", 303)

    async def participant(request: Request) -> str:
        if name := await run_in_threadpool(visitors.signed_in, league, request):
            return name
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
        await receive_upload(site, request, await participant(request))
        return done()

    @router.post("/go-back")
    async def go_back(request: Request, version: int) -> Response:
        await run_in_threadpool(serving.go_back, league, await participant(request), version)
        return done()

    return router
