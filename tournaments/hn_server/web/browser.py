"""The pages for people. Every one is at the top level, so that a proxy may add a prefix."""

from functools import cache, lru_cache, partial

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.exceptions import HTTPException as Refusal

from hn_server.web import own_pages, showing, visitors
from hn_server.web.site import Body, Shared, Site
from hn_tournaments.league import serving

# So many are kept, ready made.
_RIVAL_PAGES = 64
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<text x="8" y="14" font-size="18" text-anchor="middle" fill="#1f8a6e">♠</text></svg>'
)


def refusal_page(site: Site, refusal: Refusal) -> Response:
    template = "sign_in.html" if refusal.status_code == 401 else "refusal.html"
    page = site.pages.render(template, problem=refusal.detail)
    return HTMLResponse(page, refusal.status_code, refusal.headers)


def routes(site: Site) -> APIRouter:
    router, league = APIRouter(), site.league

    @cache
    def page_of(person: int, author: int) -> Shared:
        return site.shared_page("own.html", partial(own_pages.own, league, person, author), author)

    @lru_cache(_RIVAL_PAGES)
    def page_on_rival(author: int, name: str, match: int) -> Shared:
        shown = partial(own_pages.rival, league, author, name, match)
        return site.shared_page("rival.html", shown, author)

    @cache
    def public_page(template: str, round: int | None) -> Shared:
        shown = showing.front_page if template == "standings.html" else showing.public
        return site.shared_page(template, partial(shown, league, round))

    async def board(template: str, request: Request, round: int | None) -> Response:
        return await site.board(request, round, partial(public_page, template))

    scripts = ["table.js", "bidding.js", "live.js", "projector.js", "sending.js"]
    assets = {
        "css": Body(
            site.pages.stylesheet(["site.css", "leaders.css", "projector.css"]), "text/css"
        ),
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
            return await page_of(who.id, who.author).response(request)
        return HTMLResponse(site.pages.render("sign_in.html", problem=None))

    @router.get("/rival")
    async def rival(request: Request, name: str, match: int = 1) -> Response:
        who = await run_in_threadpool(visitors.require_signed_in, league, request)
        return await page_on_rival(who.author, name, match).response(request)

    @router.get("/feedback")
    def feedback(request: Request) -> Response:
        grade = serving.released_to(league, visitors.require_signed_in(league, request).id)
        if not grade:
            raise HTTPException(404, "The organiser has released no feedback for you.")
        # The page has a policy of its own, which lets in only the script and styles inside it.
        return HTMLResponse(
            grade.page, headers={"Content-Security-Policy": "frame-ancestors 'none'"}
        )

    @router.get("/starter-kit.zip")
    def starter_kit(request: Request) -> Response:
        kit = serving.kit_archive(league, visitors.address(request))
        return Response(kit, media_type="application/zip")

    async def without_the_slash(page: str, request: Request) -> Response:
        return RedirectResponse(f"../{page}?{request.url.query}".rstrip("?"))

    for page in ("me", "rival", "feedback", "projector", "play"):
        router.add_route(f"/{page}/", partial(without_the_slash, page))

    return router
