"""The routes for programs, under /api."""

import json
from functools import cache
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from hn_server.web import showing, visitors
from hn_server.web.receiving import receive_upload
from hn_server.web.site import Body, Shared, Site
from hn_tournaments.league import serving


def _json(document: Any) -> str:
    return json.dumps(document, separators=(",", ":"))


def routes(site: Site) -> APIRouter:
    router, league = APIRouter(), site.league

    @cache
    def board(round: int | None) -> Shared:
        def make() -> Body:
            return Body(_json(showing.board(league, round).document), "application/json")

        return Shared(site.state, make)

    def describe(upload: serving.Upload, status: int = 200) -> Response:
        document = upload.to_dict()
        document["stalled"] = site.stalled.is_set() and not upload.finished
        if upload.status == "queued":
            slow = upload.slow and not upload.is_trial
            waiting = [each.id for each in serving.queue(league) if each.slow == slow]
            waiting += [each.id for each in serving.waiting_trials(league) if upload.is_trial]
            document["ahead"] = waiting.index(upload.id) if upload.id in waiting else 0
        return Response(_json(document), status, media_type="application/json")

    @router.get("/leaderboard")
    async def leaderboard(request: Request, round: int | None = None) -> Response:
        return await site.board(request, round, board)

    @router.get("/health")
    def health() -> Response:
        """For a monitor. It fails while the queue is held up, or the database can't be read."""
        stalled = site.stalled.is_set()
        document = {"ok": not stalled, "queue": len(serving.queue(league))}
        return Response(_json(document), 503 if stalled else 200, media_type="application/json")

    @router.get("/me")
    def me(request: Request) -> dict[str, Any]:
        who = visitors.bearer(league, request)
        entry = serving.entry_of(league, who.author)
        return {
            "name": who.name,
            "team": entry.author.name if who.team else None,
            "entrant": entry.author.entrant,
            "deadline": entry.deadline and entry.deadline.moment.isoformat(),
            "warning": None if league.frozen else entry.late_warning(),
        }

    @router.get("/league")
    def about() -> dict[str, Any]:
        settings = league.settings()
        return {
            "league": league.title,
            "rules": settings.tournament.rules.to_dict(),
            "rank_by": settings.tournament.rank_by,
            "deadline": settings.deadline and settings.deadline.moment.isoformat(),
            "max_upload_bytes": settings.uploads.max_bytes,
            "trials_per_hour": settings.uploads.trials_per_hour,
        }

    @router.post("/submissions")
    async def submit(request: Request) -> Response:
        who = await run_in_threadpool(visitors.bearer, league, request)
        upload = await receive_upload(site, request, who.author)
        return await run_in_threadpool(describe, upload, 202)

    # A route of its own, so that a server which knows no trials can't take one for an entry.
    @router.post("/trials")
    async def try_out(request: Request) -> Response:
        who = await run_in_threadpool(visitors.bearer, league, request)
        upload = await receive_upload(site, request, who.author, trial=True)
        return await run_in_threadpool(describe, upload, 202)

    @router.post("/trials/{id}/enter")
    def enter(request: Request, id: str) -> Response:
        return describe(
            serving.enter_trial(league, visitors.bearer(league, request).author, id), 202
        )

    @router.get("/submissions/{id}")
    def submission(request: Request, id: str) -> Response:
        who, upload = visitors.bearer(league, request), serving.find_upload(league, id)
        if upload is None or upload.author != who.author:
            raise HTTPException(404, "You have no such submission.")
        return describe(upload)

    return router
