"""What the routes share: the league, its templates, and one copy of each answer."""

import asyncio
import hashlib
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from hn_env import InputError
from hn_tournaments.league.serving import League
from hn_tournaments.report.rendering import Pages

# More uploads than this by one participant wait, unread, so that they take no room on the disk.
UPLOADS_AT_ONCE = 2


class Body:
    """An answer that a browser need not fetch again until it changes."""

    def __init__(self, text: str, kind: str = "text/html", private: bool = False) -> None:
        self._content, self._kind = text.encode(errors="backslashreplace"), kind
        self._caching = "no-store" if private else "no-cache"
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
        self.pages = Pages(__package__)
        self.upload_turns: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(UPLOADS_AT_ONCE)
        )

    def state(self) -> object:
        """Differs whenever a page could."""
        deadline = self.league.settings().deadline
        return self.league.revision(), deadline and deadline.passed(), self.stalled.is_set()

    def shared_page(
        self, template: str, shown: Callable[[], Mapping[str, object]], private: bool = False
    ) -> Shared:
        def make() -> Body:
            page = self.pages.render(template, stalled=self.stalled.is_set(), **shown())
            return Body(page, private=private)

        return Shared(self.state, make)
