"""Who is asking: a bearer of a token, or a browser that has signed in with one."""

import hashlib
import os
import re

from fastapi import HTTPException, Request, Response

from hn_tournaments.league import serving
from hn_tournaments.league.serving import League, Participant

WRONG_TOKEN = "This league knows no such token. Check it, or ask the organiser for a new one."
_NO_TOKEN = "Send your token, as `Authorization: Bearer TOKEN`."
_STAY_SECONDS = 30 * 24 * 3600


def owner(league: League, token: str | None) -> Participant | None:
    return serving.sign_in(league, token) if token else None


def bearer(league: League, request: Request, missing: str = _NO_TOKEN) -> Participant:
    """The API takes no cookie, so no other site can make a browser use it."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    given = scheme.lower() == "bearer"
    if given and (who := owner(league, token)):
        return who
    problem = WRONG_TOKEN if given else missing
    raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})


def _cookie(league: League) -> str:
    """Named for the league, since servers on one host share their cookies."""
    return "hn_" + hashlib.sha256(os.fsencode(league.folder.absolute())).hexdigest()[:8]


def signed_in(league: League, request: Request) -> Participant | None:
    """The cookie holds the token itself, so it outlives a restart and ends with a revocation."""
    return owner(league, request.cookies.get(_cookie(league)))


def require_signed_in(league: League, request: Request) -> Participant:
    if who := signed_in(league, request):
        return who
    raise HTTPException(401, "You are signed out. Sign in, and try again.")


def remember(league: League, request: Request, response: Response, token: str | None) -> None:
    """Sign a browser in, or with no token, out."""
    response.set_cookie(
        _cookie(league),
        (token or "").strip(),
        max_age=_STAY_SECONDS if token else 0,
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )


def address(request: Request) -> str:
    """Where the visitor reaches the league, which a proxy may have put under a path."""
    headers = request.headers

    def forwarded(name: str) -> str:
        return headers.get(f"X-Forwarded-{name}", "").partition(",")[0].strip()

    host, prefix = forwarded("Host") or request.url.netloc, forwarded("Prefix")
    # Our pages all lie side by side, so the one that was left shows where that is.
    page = re.match(r"(https?://([^/?#]+)[^?#]*)/", headers.get("Referer", ""))
    if page and not prefix and (page[2] == host or headers.get("Sec-Fetch-Site") == "same-origin"):
        return page[1]
    return f"{forwarded('Proto') or request.url.scheme}://{host}/{prefix.strip('/')}".rstrip("/")


async def from_our_page(request: Request) -> None:
    """Refuse a form unless the browser says that one of our own pages sent it.

    SameSite is not enough: it takes another port, or a neighbouring subdomain, for the same site.
    """
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        ours = site == "same-origin"
    else:
        # Browsers send that header only over TLS and to loopback.
        ours = headers.get("Origin", "").partition("://")[2] == headers.get("Host")
    if not ours:
        raise HTTPException(403, "That form did not come from this league's own page.")
