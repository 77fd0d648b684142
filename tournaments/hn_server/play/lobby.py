"""All the tables of one server: opening them, the requests to them, and closing the idle ones."""

import json
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache
from typing import Any

from hn_agents import Master, Tactician
from hn_agents.built_in import USUAL_COMPANY
from hn_env import InputError, Replay, Rules, record_match
from hn_env.auctions import AUCTIONS
from hn_env.engine.tables import Tables
from hn_env.errors import check_choice, whole_number
from hn_env.picture import pages, showing
from hn_server.play.room import Guest, PlayRoom, TableRefusedError, TableSetup

MOST_DEALS = 20
# A table closes when nobody has made a move for so long, or nobody has been connected.
IDLE_SECONDS, EMPTY_SECONDS = 20 * 60, 5 * 60
# How long a request for news is held. It is within the time that a server gives itself to stop.
HOLD_SECONDS = 4
MOST_REQUEST_BYTES = 2048
# One visitor may hold half of the tables, or this many. A whole class may share one address.
_TABLES_FOR_ANYONE = 5
_TICK_SECONDS = 0.05
# No vowels, so that a code spells nothing, and no letter that looks like a digit.
_CODE_LETTERS, _CODE_LENGTH = "BCDFGHJKLMNPQRTVWX", 5

Fields = Mapping[str, Any]


def read_fields(body: bytes) -> Fields:
    if len(body) > MOST_REQUEST_BYTES:
        raise TableRefusedError(413, f"A request is at most {MOST_REQUEST_BYTES:,} bytes.")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("A request must be a JSON object.")
    return fields


class Lobby:
    """Every method may be called from any thread. Call `keep_time` once, or else `tick` often.

    `rules` gives those that a new table starts from. With no tables to spare, none can be opened.
    """

    def __init__(
        self,
        rules: Callable[[], Rules],
        most_tables: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.rooms: dict[str, PlayRoom] = {}
        self._rules, self._most_tables, self._clock = rules, most_tables, clock
        self._opening, self._moved = threading.RLock(), threading.Event()
        self._drawing = threading.Lock()

    def keep_time(self) -> None:
        """Start the one thread that plays every table."""

        def run() -> None:
            self._moved.wait()
            _load_engine()
            while True:
                self._moved.clear()
                self.tick()
                self._moved.wait(_TICK_SECONDS if self.rooms else None)

        threading.Thread(target=run, name="tables", daemon=True).start()

    def tick(self) -> None:
        for room in list(self.rooms.values()):
            with room.lock:
                room.tick(now := self._clock())
                seen = max((guest.seen for guest in room.guests), default=now - EMPTY_SECONDS)
                idle = now - room.last_move >= IDLE_SECONDS or now - seen >= EMPTY_SECONDS
                if idle and room.setup.patience:
                    del self.rooms[room.code]
                    room.publish()

    def add(self, setup: TableSetup, name: object, opener: object = None) -> dict[str, str]:
        """A new table with its first guest: its code, and the key to that seat."""
        with self._opening:
            code = ""
            while not code or code in self.rooms:
                code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
            room = PlayRoom(code, setup, now := self._clock(), opener)
            guest = room.admit(name, now)
            self.rooms[code] = room
        self._moved.set()
        return {"code": code, "key": guest.key}

    def news(self, body: bytes) -> Future[None] | None:
        """What to wait for before a `look`, if the asker has seen the latest. It never blocks."""
        try:
            fields = read_fields(body)
            version, later = self._room(fields.get("code")).news
        except InputError:
            return None
        return later if version == fields.get("version") else None

    def respond(self, action: str, fields: Fields, visitor: object = None) -> dict[str, Any]:
        """`visitor` tells apart those who open tables, as by their address."""
        if action == "choices":
            return self._choices()
        if action == "open":
            return self._open(fields, visitor)
        room = self._room(fields.get("code"))
        with room.lock:
            now = self._clock()
            if action == "join":
                guest = room.admit(fields.get("name"), now)
                reply: dict[str, Any] = {"code": room.code, "key": guest.key}
            else:
                guest = room.guest(fields.get("key"))
                guest.seen = now
                if action == "look":
                    return _look(room, guest, fields, now)
                reply = {}
            if action != "replay":
                _move(room, guest, action, fields, now)
                room.last_move = now
                room.publish()
                self._moved.set()
                return reply | {"version": room.news[0]}
            replay = room.match and room.match.replay
        if not replay:
            raise TableRefusedError(409, "There is no replay until the match is over.")
        # A whole table asks at once, and one drawing does for all.
        with self._drawing:
            return {"film": _film(replay), "replay": replay.to_dict()}

    def _room(self, typed: object) -> PlayRoom:
        if room := self.rooms.get("".join(str(typed).upper().split())):
            return room
        raise TableRefusedError(
            404,
            f"No table has that code. Check its {_CODE_LENGTH} letters. A table closes after "
            f"{IDLE_SECONDS // 60} minutes without a move, or {EMPTY_SECONDS // 60} with nobody "
            "there, and when the server stops.",
        )

    def _choices(self) -> dict[str, Any]:
        if not self._most_tables:
            raise TableRefusedError(403, "No table can be opened on this server.")
        rules = self._rules()
        return {
            "players": rules.players,
            "deals": min(rules.deals, MOST_DEALS),
            "most_deals": MOST_DEALS,
            "auction": rules.auction,
            "auctions": {name: auction.wording for name, auction in AUCTIONS.items()},
        }

    def _open(self, fields: Fields, visitor: object) -> dict[str, Any]:
        chosen = {"seconds": 30, "hints": False, **self._choices(), **fields}
        deals = whole_number("deals", chosen["deals"], 1, MOST_DEALS)
        rules = replace(
            self._rules(), players=chosen["players"], deals=deals, auction=chosen["auction"]
        )
        patience = whole_number("seconds", chosen["seconds"], 5, 120)
        rules = rules if rules.lots else replace(rules, hold_back=1)
        # `master` is trained for the default rules alone.
        adviser = Master if rules == Rules(players=rules.players) else Tactician
        setup = TableSetup(rules, USUAL_COMPANY, adviser, chosen["hints"] is True, patience)
        with self._opening:
            if len(self.rooms) >= self._most_tables:
                raise TableRefusedError(
                    429,
                    f"All of this server's tables are in use: it allows {self._most_tables}. "
                    "Join one by its code, or try again in a few minutes.",
                )
            held = sum(room.opener == visitor for room in list(self.rooms.values()))
            if held >= max(self._most_tables // 2, _TABLES_FOR_ANYONE):
                raise TableRefusedError(
                    429,
                    f"You, or others on your network, have {held} tables open, and the rest are "
                    "kept for other people. Leave one, or join one by its code.",
                )
            return self.add(setup, fields.get("name"), visitor)


def _load_engine() -> None:
    """It takes seconds, which pass while the first table fills, and with no table locked."""
    record_match([Master, *USUAL_COMPANY[:5]], Rules(), seed=0)
    Tables(Rules(auction="open_outcry"), seeds=0).open_bidding([[0] * 6])


def _look(room: PlayRoom, guest: Guest, fields: Fields, now: float) -> dict[str, Any]:
    if fields.get("version") == room.news[0]:
        return {"version": room.news[0]}
    form = fields.get("form", "wide")
    check_choice("form", form, ("wide", "tall"))
    return room.view(guest, form, fields.get("picture"), now)


def _move(room: PlayRoom, guest: Guest, action: str, fields: Fields, now: float) -> None:
    match action:
        case "join":
            pass
        case "start":
            room.start(guest, now)
        case "answer":
            room.sitter(guest).reply(fields.get("question"), fields.get("chips"))
        case "hurry":
            room.sitter(guest).hurried = True
        case "return":
            sitter = room.sitter(guest)
            sitter.absence, sitter.silences = None, 0
        case "leave":
            room.leave(guest)
        case _:
            raise TableRefusedError(404, "A table takes no such request.")


@lru_cache(maxsize=8)
def _film(replay: Replay) -> dict[str, Any]:
    return pages.film(showing.first_moments(replay))


def answered(respond: Callable[[], dict[str, Any]]) -> tuple[int, bytes]:
    """An HTTP status, and the JSON of a reply or a refusal."""
    try:
        status, reply = 200, respond()
    except InputError as error:
        status = error.status if isinstance(error, TableRefusedError) else 400
        reply = {"detail": str(error)}
    return status, json.dumps(reply, separators=(",", ":")).encode()
