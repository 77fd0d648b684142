"""A participant's side: sending a bot to a league's server, and following it to its verdict."""

import logging
import os
import ssl
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self
from urllib.request import getproxies
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import httpx

from hn_env import InputError
from hn_env.support.files import parse_json
from hn_tournaments.entrants.copying import copy_submission
from hn_tournaments.entrants.hand_ins import Author, read_hand_in

# How long a server that has answered once may stay away, as for a restart.
PATIENCE_SECONDS = 30.0
_POLL_SECONDS = 1.0
_ENDS = ("ranked", "tried", "refused", "superseded")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_log = logging.getLogger(__name__)

Document = dict[str, Any]


class Connection:
    """A league's server, as `hn submit --to URL` uses it. Its troubles are `InputError`s.

    The token defaults to `HN_TOKEN`. Only a public `leaderboard` works without one.
    """

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        self._token = (token or os.environ.get("HN_TOKEN", "")).strip()
        certificates = _trusted_certificates()
        try:
            self._http = httpx.Client(
                base_url=f"{self.url}/api/",
                timeout=httpx.Timeout(60, connect=10),
                verify=certificates,
            )
            reply = self._http.get("league")
        # httpx lets the errors of a bad address or proxy through under many other types.
        except Exception as error:
            raise InputError(f"Can't reach {self.url}. {_advice(error)} ({error})") from None
        self.league = self._introduction(reply)
        """Its title, rules, deadline and limit of size."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def _introduction(self, reply: httpx.Response) -> Document:
        """Asked for without the token, which a wrong address must not get."""
        if "max_upload_bytes" in (document := _document(reply)):
            return document
        if reply.next_request:
            moved = str(reply.next_request.url).removesuffix("/api/league")
            raise InputError(
                f"{self.url} leads on to {moved}. If that is the league, send it there."
            )
        if reply.is_server_error:
            raise InputError(f"The server at {self.url} can't answer just now. Try again later.")
        hint = " Leave off the /me." * self.url.endswith("/me")
        raise InputError(f"{self.url} is not the address of a league's front page.{hint}")

    def send(self, path: str | os.PathLike[str], *, trial: bool = False) -> Document:
        """Upload a file, folder, notebook or trained policy. Sending it again changes nothing.

        A `trial` plays the field in place of your entry, and nobody else sees it.
        """
        if trial and not self.league.get("trials_per_hour"):
            raise InputError("This league takes no trials. Nothing was sent.")
        if self._http.base_url.scheme == "http" and self._http.base_url.host not in _LOOPBACK:
            _log.warning("The address is not https, so your token travels unencrypted.")
        with tempfile.TemporaryDirectory() as scratch:
            file = _as_one_file(Path(path).expanduser(), Path(scratch))
            size, most = file.stat().st_size, self.league["max_upload_bytes"]
            if size > most:
                raise InputError(
                    f"{path} is too large: it comes to {size / 2**20:,.1f} MB, and this league "
                    f"takes {most / 2**20:g} MB."
                )
            with file.open("rb") as stream:
                files = {"file": (file.name, stream)}
                route = "trials" if trial else "submissions"
                return self._ask("POST", route, headers=self._bearer(), files=files)

    def enter(self, trial: Document) -> Document:
        """Make a trial that has been `tried` your entry. It gives an upload, as `send` does."""
        return self._ask("POST", f"trials/{trial['id']}/enter", headers=self._bearer())

    def follow(
        self, upload: Document, progress: Callable[[Document], None] | None = None
    ) -> Document:
        """Wait until an upload is ranked, tried, refused or superseded."""
        while upload["status"] not in _ENDS:
            if progress:
                progress(upload)
            time.sleep(_POLL_SECONDS)
            upload = self._ask("GET", f"submissions/{upload['id']}", headers=self._bearer())
        return upload

    def leaderboard(self) -> Document:
        """The standings, or the final once there is one."""
        return self._ask("GET", "leaderboard", headers=self._bearer() if self._token else {})

    def late_warning(self) -> str | None:
        """What to know before sending, if your deadline has passed."""
        try:
            warning: str | None = _document(self._http.get("me", headers=self._bearer())).get(
                "warning"
            )
        except httpx.TransportError:
            return None
        return warning

    def _bearer(self) -> dict[str, str]:
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            problem = "That is no token." if self._token else "You need a token."
            raise InputError(f"{problem} Put the one you were given in HN_TOKEN, or use --token.")
        return {"Authorization": f"Bearer {self._token}"}

    def _ask(self, method: str, route: str, **content: Any) -> Document:
        """Every request is safe to repeat."""
        give_up = None
        while give_up is None or time.monotonic() < give_up:
            try:
                reply = self._http.request(method, route, **content)
            except httpx.TransportError:
                pass
            else:
                if reply.is_success and (document := _document(reply)):
                    return document
                # These three are what a proxy says while the server is down.
                if reply.status_code not in (502, 503, 504):
                    said = f"The server answered {reply.status_code}, {reply.reason_phrase}."
                    raise InputError(str(_document(reply).get("detail", said)))
            if give_up is None:
                _log.warning("The connection is lost. Trying again for %g s.", PATIENCE_SECONDS)
                give_up = time.monotonic() + PATIENCE_SECONDS
            time.sleep(_POLL_SECONDS)
        fate = "may not have arrived" if method == "POST" else "is safe on the server"
        raise InputError(
            f"The connection to {self.url} is lost. Your upload {fate}. Run the same command "
            "again: that makes no second version."
        )


def _trusted_certificates() -> ssl.SSLContext:
    """The usual authorities, and this computer's own, among which a campus puts its certificate."""
    try:
        context = httpx.create_ssl_context()
    except OSError as error:
        raise InputError(f"SSL_CERT_FILE names no file of certificates. ({error})") from None
    context.load_default_certs()
    return context


def _advice(error: Exception) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return (
            "This computer doesn't trust its certificate. If your campus signs its own, ask for "
            "that certificate's file, and put its path in SSL_CERT_FILE."
        )
    if proxies := [f"{kind.upper()}_PROXY" for kind in getproxies() if kind != "no"]:
        return f"Check the address, and the proxy in {' or '.join(proxies)}."
    return "Check the address, and that the server is up."


def _document(reply: httpx.Response) -> Document:
    try:
        document = parse_json(reply.content)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _as_one_file(path: Path, scratch: Path) -> Path:
    """A file as it is. Of a folder, only what would be stored."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(
            f"There is no file or folder {path}. A server takes one whole, with one bot."
        )
    hand_in = read_hand_in([path], scratch / "read", Author("me", "me"))
    if hand_in.source is None:
        raise InputError(f"{path}: {hand_in.refusal}")
    found = Path(hand_in.source.location)
    if found.is_file():
        return found
    name = path.resolve().name
    files = copy_submission(found, scratch / "copy" / name)
    with ZipFile(scratch / f"{name}.zip", "w") as archive:
        for file in files:
            # With no date, so that the same files make the same upload.
            member = ZipInfo(file.relative_to(scratch / "copy").as_posix())
            archive.writestr(member, file.read_bytes(), ZIP_DEFLATED)
    return scratch / f"{name}.zip"
