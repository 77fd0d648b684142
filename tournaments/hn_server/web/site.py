"""What the routes share: the league, its templates, and one copy of each answer."""

import asyncio
import hashlib
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from hn_env import InputError
from hn_server.web import visitors
from hn_tournaments.league.serving import League, LeagueSettings, all_rounds, entry_of
from hn_tournaments.report.rendering import Pages

# More uploads than this by one participant wait, unread, so that they take no room on the disk.
UPLOADS_AT_ONCE = 2
_FOR_PARTICIPANTS = "This league's leaderboard is for its participants. Sign in with your token."


class Body:
    """An answer that a browser need not fetch again until it changes."""

    def __init__(self, text: str, kind: str = "text/html", private: bool = False) -> None:
        self._content, self._kind = text.encode(errors="backslashreplace"), kind
        self._caching = "no-store" if private else "private, no-cache"
        self._tag = f'"{hashlib.sha256(self._content).hexdigest()[:20]}"'

    def response(self, request: Request) -> Response:
        headers = {"ETag": self._tag, "Cache-Control": self._caching}
        if self._tag in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
        return Response(self._content, headers=headers, media_type=self._kind)


@dataclass
class Shared:
    """An answer that is made once for each state of the league, however many ask for it."""

    state: Callable[[], object]
    make: Callable[[], Body]
    _body: Body | None = None
    _state: object = None
    _looks: int = 0
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def response(self, request: Request) -> Response:
        looks = self._looks
        async with self._lock:
            # Any look that began after this request did is fresh enough for it.
            if self._looks == looks or self._body is None:
                self._looks += 1
                self._body = await run_in_threadpool(self._look)
        return self._body.response(request)

    def _look(self) -> Body:
        try:
            state = self.state()
            body = self._body if self._body and state == self._state else self.make()
        except (InputError, OSError) as error:
            if self._body is None:
                raise
            # A slip in tournament.toml must not blank the projector.
            body, state = self._body, str(error)
            if state != self._state:
                logging.getLogger(__name__).warning("The last good standings stay up: %s", error)
        self._state = state
        return body


class Site:
    def __init__(self, league: League, stalled: threading.Event) -> None:
        self.league, self.stalled = league, stalled
        self._is_public = False
        self.pages = Pages(__package__)
        self.upload_turns: defaultdict[int, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(UPLOADS_AT_ONCE)
        )

    def _settings(self) -> LeagueSettings:
        settings = self.league.settings()
        self._is_public = settings.board == "public"
        return settings

    def state(self) -> object:
        """Differs whenever a page could."""
        deadline = self._settings().deadline
        final_plays = self.league.frozen and self.league.is_playing()
        passed = deadline and deadline.passed()
        return self.league.revision(), passed, self.stalled.is_set(), final_plays

    def own_state(self, author: int) -> object:
        """Also whenever this author's own page could."""
        deadline = entry_of(self.league, author).deadline
        return self.state(), deadline and deadline.passed()

    def is_public(self) -> bool:
        """The last good standings stay up through a slip in the settings, for the same audience."""
        with suppress(InputError):
            self._settings()
        return self._is_public

    async def board(
        self, request: Request, round: int | None, answer: Callable[[int | None], Shared]
    ) -> Response:
        """The `answer` for a round, to those who may see it."""
        if self._is_public and round is None:
            # The shared look reads the settings afresh. A thread for each viewer to do so would
            # starve while the matches fill the cores.
            response = await answer(None).response(request)
            if self._is_public:
                return response
        await run_in_threadpool(self._require_board, request, round)
        return await answer(round).response(request)

    def _require_board(self, request: Request, round: int | None) -> None:
        """Refuse a stranger if the board is for those signed in, and an unknown round."""
        if not (self.is_public() or visitors.signed_in(self.league, request)):
            visitors.bearer(self.league, request, _FOR_PARTICIPANTS)
        if round is not None and round not in (each.number for each in all_rounds(self.league)):
            raise HTTPException(404, "This league has no such round.")

    def shared_page(
        self, template: str, shown: Callable[[], Mapping[str, object]], author: int | None = None
    ) -> Shared:
        """With `author`, it is that author's own."""

        def make() -> Body:
            page = self.pages.render(template, stalled=self.stalled.is_set(), **shown())
            return Body(page, private=author is not None)

        return Shared(self.state if author is None else partial(self.own_state, author), make)
