"""One table in the browser: who has a place at it, who is still there, and what each is sent."""

import logging
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from hn_env import BotError, InputError, Replay, Rules
from hn_env.bot import BotSource, bot_name
from hn_env.live.match import LiveMatch
from hn_env.live.people import Sitter
from hn_env.picture import pages, story, words
from hn_env.picture.moment import Moment
from hn_env.picture.shapes import ShapeList
from hn_env.seeds import settle_seed
from hn_env.support.text import printable, tokens, told_apart

# A browser that is there asks for news every few seconds.
AWAY_SECONDS = 20
# Between matches, a newcomer to a full table takes the place of someone who is away so long.
GONE_SECONDS = 120
LONGEST_NAME = 20
_MOST_SHAPES_KEPT = 1500
_ABSENCES = {"left": "has left", "away": "is not connected", "silent": "has not answered"}
_log = logging.getLogger(__name__)


class TableRefusedError(InputError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class TableSetup:
    rules: Rules
    company: Sequence[BotSource]
    """The bots that take the empty seats, in order."""
    adviser: BotSource
    """It gives the hints, and plays for whoever is absent."""
    hints: bool
    patience: int | None
    """The seconds to answer. With None the table waits for ever, even for someone who is away."""
    first_seed: int | None = None
    finished: Callable[[Replay], None] | None = None


@dataclass
class Guest:
    name: str
    seen: float
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    seat: int | None = None
    shapes: ShapeList = field(default_factory=ShapeList)
    pictures: int = 0
    """How many he has been sent."""

    def picture(self, moment: Moment, form: str, last_received: object) -> dict[str, Any]:
        """A browser that has every picture so far is sent only the shapes that are new to it."""
        if last_received != self.pictures or len(self.shapes) > _MOST_SHAPES_KEPT:
            self.shapes = ShapeList()
        self.pictures += 1
        kept, scene = len(self.shapes), pages.scene(moment, self.shapes, [form])
        return {
            "picture": self.pictures,
            "scene": scene,
            "kept": kept,
            "shapes": self.shapes.new_rows(),
        }


class PlayRoom:
    """Hold `lock` for every call. Only `tick` runs the engine and the bots."""

    def __init__(self, code: str, setup: TableSetup, now: float, opener: object) -> None:
        self.code, self.setup, self.opener = code, setup, opener
        self.lock = threading.Lock()
        self.guests: list[Guest] = []
        self.match: LiveMatch | None = None
        self.failure = ""
        self.last_move = now
        self.news: tuple[int, Future[None]] = 1, Future()
        """The version of the table, and a future that is done when there is a later one."""
        self._seed, self._host = setup.first_seed, ""

    def publish(self) -> None:
        version, awaited = self.news
        self.news = version + 1, Future()
        awaited.set_result(None)

    @property
    def playing(self) -> bool:
        return bool(self.match and not self.match.replay and not self.failure)

    def guest(self, key: object) -> Guest:
        given = str(key).encode(errors="replace")
        for guest in self.guests:
            if secrets.compare_digest(guest.key.encode(), given):
                return guest
        raise TableRefusedError(404, f"You have no seat at the table {self.code}.")

    def admit(self, typed: object, now: float) -> Guest:
        name = printable(" ".join(typed.split())) if isinstance(typed, str) else ""
        if self.playing:
            raise TableRefusedError(409, "That table has begun. You can join once its match ends.")
        if len(self.guests) == self.setup.rules.players:
            self.guests = [guest for guest in self.guests if now - guest.seen < GONE_SECONDS]
        if len(self.guests) == self.setup.rules.players:
            raise TableRefusedError(409, f"That table is full: it has {len(self.guests)} seats.")
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"Give a name of 1 to {LONGEST_NAME} characters.")
        taken = [guest.name.casefold() for guest in self.guests]
        # The captions call each viewer "you".
        if name.casefold() in taken or (self.setup.patience and name.casefold() == "you"):
            raise TableRefusedError(409, f"The name {name} is taken here. Choose another.")
        self.guests.append(guest := Guest(name, now))
        return guest

    def sitter(self, guest: Guest) -> Sitter:
        if not self.match or guest.seat is None:
            raise TableRefusedError(409, "The match has not begun.")
        return self.match.sitters[guest.seat]

    def leave(self, guest: Guest) -> None:
        self.guests.remove(guest)
        if self.playing:
            self.sitter(guest).absence = "left"

    def start(self, guest: Guest, now: float) -> None:
        if self.playing:
            raise TableRefusedError(409, "The match has begun already.")
        if guest.name != (host := self._find_host(now)):
            raise TableRefusedError(403, f"It is for {host} to start the match.")
        setup, people = self.setup, range(len(self.guests))
        seed, self._seed, self.failure = settle_seed(self._seed), None, ""
        bots = [*[setup.adviser] * len(people), *setup.company][: setup.rules.players]
        for seat, each in enumerate(self.guests):
            each.seat = seat
        self.match = LiveMatch(setup.rules, seed, self._names(), bots, people, setup.patience)

    def _names(self) -> list[str]:
        names = [*(guest.name for guest in self.guests), *map(bot_name, self.setup.company)]
        return told_apart(names[: self.setup.rules.players])

    def _find_host(self, now: float) -> str:
        """The first to have come, of those who are still there."""
        here = (guest for guest in self.guests if now - guest.seen < AWAY_SECONDS)
        return next((guest.name for guest in here), "")

    def tick(self, now: float) -> None:
        host = self._find_host(now)
        changed, self._host = host != self._host, host
        if self.match and self.playing:
            changed |= self._note_absences(now)
            try:
                changed |= self.match.advance(now)
                if self.match.replay and self.setup.finished:
                    self.setup.finished(self.match.replay)
            except Exception as error:
                # One table's trouble must not stop the others.
                expected = isinstance(error, BotError | InputError | OSError)
                _log.warning("The table %s stopped: %s", self.code, error, exc_info=not expected)
                changed, self.failure = True, "The match stopped. The server's terminal says why."
        if changed:
            self.publish()

    def _note_absences(self, now: float) -> bool:
        changed = False
        for guest in self.guests if self.setup.patience else ():
            sitter, away = self.sitter(guest), now - guest.seen >= AWAY_SECONDS
            if sitter.absence == (None if away else "away"):
                changed, sitter.absence = True, "away" if away else None
        return changed

    def view(self, guest: Guest, form: str, last_picture: object, now: float) -> dict[str, Any]:
        """All that one browser is ever sent of a match that is still being played."""
        setup, rules = self.setup, self.setup.rules
        shown: dict[str, Any] = {
            "version": self.news[0],
            "phase": "waiting",
            "alone": not setup.patience,
            "people": len(self.guests),
            "seats": rules.players,
            "host": (host := self._find_host(now)),
            "hosting": guest.name == host,
            "rules": words.the_rules(rules),
            "notice": self.failure,
        }
        if self.match and guest.seat is not None and not self.failure:
            moment = self.match.sitters.seen_by(guest.seat)
            replay = self.match.replay
            shown |= _result(replay, guest.seat) if replay else self._turn(guest, now)
        else:
            moment = story.seated(rules, self._names(), self.guests.index(guest))
            above, banner = (
                ("The table's code", self.code) if setup.patience else ("", "High Hopes")
            )
            moment = moment.then(words.THE_GAME, 0, banner=banner, sign=(above, ""))
        return shown | guest.picture(moment, form, last_picture)

    def _turn(self, guest: Guest, now: float) -> dict[str, Any]:
        match, own, adviser = self.match, self.sitter(guest), bot_name(self.setup.adviser)
        assert match
        absent = [
            f"{own.moment.seats[seat].name} {_ABSENCES[sitter.absence]}, so {adviser} plays there."
            for seat, sitter in match.sitters.items()
            if sitter.absence
        ]
        question: dict[str, object] | None = None
        if own.question and not own.absence:
            number, kind, most, advice, price = own.question
            hint = words.hint(adviser, match.rules, advice, kind == "till", price)
            question = {"number": number, "kind": kind, "most": most, "price": price}
            question |= {"answer": own.answer, "hint": hint if self.setup.hints else None}
        return {
            "phase": "playing",
            "notice": " ".join(absent),
            "unit": match.rules.chips_per_token,
            "question": question,
            "absent": bool(own.absence),
            "hurried": own.hurried,
            "pause": match.pause.kind,
            "seconds": match.pause.seconds,
            "seconds_left": None if match.due is None else max(match.due - now, 0),
        }


def _result(replay: Replay, own: int) -> dict[str, Any]:
    scores = replay.deals[-1].scores
    rows = []
    for seat in sorted(range(len(scores)), key=lambda seat: -scores[seat]):
        skill, raw = replay.margins[seat], replay.raw_margins[seat]
        score = tokens(scores[seat], replay.rules.score_unit)
        figures = [f.replace("-", "−") for f in (score, f"{skill:+z,.2f}", f"{raw - skill:+z,.2f}")]
        rows.append({"name": replay.names[seat], "own": seat == own, "figures": figures})
    return {"phase": "over", "verdict": words.verdict(replay, own), "result": rows}
