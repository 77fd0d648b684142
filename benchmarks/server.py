"""How a league's server bears up: an upload, a trial, a rush at the deadline, and many viewers.

    python benchmarks/server.py [--league 40] [--rush 60] [--viewers 200] [--matches 20000]

It starts a real `hn serve` on loopback, in the sandbox, with the built-ins as baselines.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from itertools import product
from json import loads
from pathlib import Path

import httpx

HN = [sys.executable, "-P", "-m", "hn_cli"]
# As often as the page asks. Unlike the page, these viewers fetch the whole body every time.
POLL_SECONDS = 3
GIVE_UP_SECONDS = 900
ROUTES = {"submissions": "An upload", "trials": "A trial"}
VERDICT = re.compile(r": (ranked \d+|superseded)$")
BOT = """from hn_env import Bot


class Entry(Bot):
    def bid(self, view):
        return view.purse * {share} // 200 + {extra}
"""


class Server:
    def __init__(self, url: str, tokens: list[str]) -> None:
        self.url, self.tokens = url, tokens
        self._http = httpx.Client(base_url=url, timeout=120)
        self._bots = 0

    def _as(self, who: int) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.tokens[who]}"}

    def upload(self, who: int, route: str = "submissions") -> tuple[int, str]:
        """A plain Python bot, unlike any before it."""
        self._bots += 1
        file = ("bot.py", BOT.format(share=20 + self._bots, extra=self._bots % 3))
        reply = self._http.post(f"/api/{route}", headers=self._as(who), files={"file": file})
        return who, reply.raise_for_status().json()["id"]

    def settled(self, uploads: list[tuple[int, str]]) -> Counter[str]:
        """Wait for each one's final status, and count those."""
        statuses: Counter[str] = Counter()
        give_up = time.monotonic() + GIVE_UP_SECONDS
        for who, id in uploads:
            while True:
                upload = self._http.get(f"/api/submissions/{id}", headers=self._as(who)).json()
                if upload["finished"] or time.monotonic() > give_up:
                    break
                time.sleep(0.25)
            statuses[upload["status"] + " late" * upload["late"]] += 1
        return statuses


@contextmanager
def serving(folder: Path, participants: int, matches: int) -> Iterator[Server]:
    def league(*words: str) -> str:
        return subprocess.check_output([*HN, "league", *words], text=True)

    league("init", str(folder), "--matches", str(matches))
    names = [f"Student {number + 1}" for number in range(participants)]
    tokens = [each["token"] for each in loads(league("invite", str(folder), *names, "--json"))]
    command = [*HN, "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            for line in process.stderr:
                if found := re.search(r"http://\S+", line):
                    break
                print(line, end="", file=sys.stderr)
            else:
                sys.exit("The server did not start.")
            troubles = (line for line in process.stderr if not VERDICT.search(line))
            threading.Thread(target=sys.stderr.writelines, args=[troubles]).start()
            yield Server(found[0], tokens)
        finally:
            process.terminate()


@contextmanager
def watching(url: str, viewers: int) -> Iterator[list[float]]:
    """Each viewer has a connection of its own, and asks for the page and the JSON in turn."""
    seconds: list[float] = []
    done = threading.Event()

    def watch(viewer: int) -> None:
        done.wait(POLL_SECONDS * viewer / viewers)
        with closing(HTTPConnection(url.removeprefix("http://"), timeout=120)) as connection:
            for turn in range(GIVE_UP_SECONDS // POLL_SECONDS):
                began = time.perf_counter()
                connection.request("GET", ("/", "/api/leaderboard")[(viewer + turn) % 2])
                reply = connection.getresponse()
                reply.read()
                assert reply.status == 200, reply.status
                seconds.append(time.perf_counter() - began)
                if done.wait(POLL_SECONDS):
                    break

    with ThreadPoolExecutor(viewers) as pool:
        watchers = [pool.submit(watch, viewer) for viewer in range(viewers)]
        try:
            yield seconds
        finally:
            done.set()
    for watcher in watchers:
        watcher.result()


def rush(server: Server, folder: Path, uploads: int, seconds: float) -> None:
    """Evenly over the last `seconds` before a deadline, after which uploads are refused."""
    deadline = datetime.now(UTC) + timedelta(seconds=seconds)
    settings = folder / "tournament.toml"
    others = re.sub(r"(?m)^(deadline|late) = .*\n", "", settings.read_text(encoding="utf-8"))
    draft = folder / "draft.toml"
    draft.write_text(f'deadline = "{deadline}"\nlate = "refuse"\n{others}', encoding="utf-8")
    draft.replace(settings)
    began, sent = time.monotonic(), []
    for turn in range(uploads):
        time.sleep(max(0, began + seconds * turn / uploads - time.monotonic()))
        sent.append(server.upload(turn % len(server.tokens)))
    statuses = server.settled(sent)
    after = time.monotonic() - began - seconds
    print(
        f"{uploads} uploads in the last {seconds:g} s before the deadline: {len(sent)} kept, "
        f"{dict(statuses)}, settled {after:.0f} s after it."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("league", 40), ("rush", 60), ("viewers", 200), ("matches", 20_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "league")
        with serving(folder, options.league, options.matches) as server:
            began = time.monotonic()
            statuses = server.settled([server.upload(who) for who in range(options.league)])
            print(f"Filling the league: {dict(statuses)} in {time.monotonic() - began:.0f} s.")
            with watching(server.url, options.viewers) as seconds:
                for who, (route, what) in product(range(3), ROUTES.items()):
                    began = time.monotonic()
                    (status,) = server.settled([server.upload(who, route)])
                    waited = time.monotonic() - began
                    print(f"{what} in a league of {options.league}: {status} in {waited:.1f} s.")
                if options.rush:
                    rush(server, folder, options.rush, seconds=options.rush)
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    print(
        f"{options.viewers} viewers meanwhile, {len(seconds):,} requests: half within "
        f"{1000 * cuts[49]:.0f} ms, 95% within {1000 * cuts[94]:.0f} ms, and the slowest in "
        f"{1000 * max(seconds):.0f} ms."
    )


if __name__ == "__main__":
    main()
