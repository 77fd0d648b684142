"""How soon a move at `/play` shows, while the league goes on playing.

    python benchmarks/play.py [--tables 20] [--people 5] [--seconds 120] [--league 10]

It starts a real `hn serve` on loopback, and keeps its worker busy with uploads. The tables take the
five auctions in turn. Each person asks for news as the page does, and thinks for one to four
seconds. A move has shown once everybody at its table has been sent a picture that includes it, and
for the last answer to a lot, what came of the answers. The browser's own drawing is not counted.
"""

import argparse
import json
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from hn_env.auctions import AUCTIONS
from server import Server, serving

AIM_SECONDS = 0.3
# People stop moving this long before they stop looking.
GRACE_SECONDS = 5


class Move(NamedTuple):
    sent: float
    version: int
    question: tuple[int, int]
    """The match, and the question's number in it."""
    sealed: bool


class Sight(NamedTuple):
    at: float
    version: int
    awaiting: bool


def ask(connection: HTTPConnection, action: str, **fields: Any) -> dict[str, Any]:
    headers = {"Sec-Fetch-Site": "same-origin"}
    connection.request("POST", f"/api/play/{action}", json.dumps(fields).encode(), headers)
    reply = connection.getresponse()
    document: dict[str, Any] = json.loads(reply.read())
    # A drop-out may come after the sale.
    assert reply.status == 200 or "too late" in document["detail"], document
    return document


class Visitor:
    def __init__(self, host: str, place: dict[str, str], seed: int) -> None:
        self.host, self.place, self.random = host, place, random.Random(seed)
        self.moves: list[Move] = []
        self.sights: list[Sight] = []

    def send(self, action: str, **fields: Any) -> dict[str, Any]:
        with closing(HTTPConnection(self.host, timeout=60)) as connection:
            return ask(connection, action, **self.place, **fields)

    def play(self, until: float) -> None:
        seen: dict[str, int] = {}
        answered, matches, phase = None, 0, ""
        with closing(HTTPConnection(self.host, timeout=60)) as connection:
            while time.monotonic() < until + GRACE_SECONDS:
                state = ask(connection, "look", **self.place, **seen, form="tall")
                if "scene" not in state:
                    continue
                version = state["version"]
                seen = {"version": version, "picture": state["picture"]}
                now, question = time.monotonic(), state.get("question")
                self.sights.append(Sight(now, version, state.get("pause") == "answers"))
                if phase != (phase := state["phase"]) and phase != "playing":
                    matches += 1
                    if phase == "over":
                        self.send("replay")
                    if state["hosting"]:
                        self.send("start")
                if question and (key := (matches, question["number"])) != answered:
                    answered, thinking = key, self.random.uniform(1, 4)
                    if now + thinking < until:
                        threading.Timer(thinking, self.answer, [question, key]).start()

    def answer(self, question: dict[str, Any], key: tuple[int, int]) -> None:
        chips, sent = self.random.randint(0, question["most"] // 2), time.monotonic()
        reply = self.send("answer", question=question["number"], chips=chips)
        if "version" in reply:
            self.moves.append(Move(sent, reply["version"], key, question["kind"] != "stay"))


def seat(host: str, number: int, people: int) -> list[Visitor]:
    auction = list(AUCTIONS)[number % len(AUCTIONS)]
    options = {"players": max(people, 6), "deals": 2, "auction": auction, "hints": True}
    with closing(HTTPConnection(host, timeout=60)) as connection:
        places = [ask(connection, "open", name="Player 1", **options)]
        for other in range(2, people + 1):
            joined = ask(connection, "join", name=f"Player {other}", code=places[0]["code"])
            places.append({"code": joined["code"], "key": joined["key"]})
    return [Visitor(host, place, 10 * number + at) for at, place in enumerate(places)]


def delays(table: list[Visitor]) -> Iterator[float]:
    moves = sorted((move for each in table for move in each.moves), key=lambda move: move.version)
    last = {move.question: move for move in moves}
    for move in moves:
        # The run's last question may have been left unanswered by some.
        decides = move.sealed and last[move.question] is move and move.question != max(last)
        yield max(
            next(
                sight.at - move.sent
                for sight in each.sights
                if sight.version >= move.version and not (decides and sight.awaiting)
            )
            for each in table
        )


def keep_uploading(server: Server, until: float) -> int:
    ranked = 0
    while time.monotonic() < until:
        ranked += server.settled([server.upload(ranked % len(server.tokens))])["ranked"]
    return ranked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("tables", 20), ("people", 5), ("seconds", 120), ("league", 10)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch, "league"), options.league, 20_000) as server,
        ThreadPoolExecutor(options.tables * options.people + 1) as pool,
    ):
        server.settled([server.upload(who) for who in range(options.league)])
        host = server.url.removeprefix("http://")
        tables = [seat(host, number, options.people) for number in range(options.tables)]
        # People take longer than this to join, and meanwhile the server loads its engine.
        time.sleep(10)
        (web,) = psutil.Process().children()
        began, cpu = time.monotonic(), sum(web.cpu_times()[:2])
        until = time.monotonic() + options.seconds
        uploads = pool.submit(keep_uploading, server, until)
        for played in [pool.submit(each.play, until) for table in tables for each in table]:
            played.result()
        share = (sum(web.cpu_times()[:2]) - cpu) / (time.monotonic() - began)
        ranked = uploads.result()
    seconds = [delay for table in tables for delay in delays(table)]
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    print(
        f"{options.tables} tables of {options.people}, {len(seconds):,} moves: half showed within "
        f"{1000 * cuts[49]:.0f} ms, 95% within {1000 * cuts[94]:.0f} ms, and the slowest in "
        f"{1000 * max(seconds):.0f} ms. {statistics.fmean(s <= AIM_SECONDS for s in seconds):.1%} "
        f"took at most {1000 * AIM_SECONDS:.0f} ms. The web process used {share:.0%} of a core, "
        f"and the league ranked {ranked} uploads."
    )


if __name__ == "__main__":
    main()
