"""The routes for programs, under /api."""

import json
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from hn_server.web import visitors
from hn_server.web.receiving import receive_upload
from hn_server.web.site import Body, Shared, Site
from hn_tournaments.league import serving


def _json(document: Any) -> str:
    return json.dumps(document, separators=(",", ":"))


def routes(site: Site) -> APIRouter:
    router, league = APIRouter(), site.league

    def standings() -> Body:
        document = serving.public_final(league) or serving.public_leaderboard(league)
        return Body(_json(document), "application/json")

    board = Shared(site.state, standings)

    def describe(upload: serving.Upload, status: int = 200) -> Response:
        document = {**upload.to_dict(), "entrant": serving.board_name(upload.name)}
        document["stalled"] = site.stalled.is_set() and not upload.finished
        if upload.status == "queued":
            waiting = [each.id for each in serving.queue(league)]
            document["ahead"] = waiting.index(upload.id) if upload.id in waiting else 0
        return Response(_json(document), status, media_type="application/json")

    @router.get("/leaderboard")
    async def leaderboard(request: Request) -> Response:
        return await board.response(request)

    @router.get("/league")
    def about() -> dict[str, Any]:
        settings = league.settings()
        return {
            "league": league.title,
            "rules": settings.tournament.rules.to_dict(),
            "rank_by": settings.tournament.rank_by,
            "deadline": settings.deadline and settings.deadline.moment.isoformat(),
            "max_upload_bytes": settings.uploads.max_bytes,
        }

    @router.post("/submissions")
    async def submit(request: Request) -> Response:
        name = await run_in_threadpool(visitors.bearer, league, request)
        upload = await receive_upload(site, request, name)
        return await run_in_threadpool(describe, upload, 202)

    @router.get("/submissions/{id}")
    def submission(request: Request, id: str) -> Response:
        name, upload = visitors.bearer(league, request), serving.find_upload(league, id)
        if upload is None or upload.name != name:
            raise HTTPException(404, "You have no such submission.")
        return describe(upload)

    return router
