"""The program that runs in a bot's process. It holds one entrant, and sees only views."""

import ctypes
import gc
import json
import logging
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from hn_agents.loading import origins
from hn_agents.loading.blame import is_users_file
from hn_agents.programs.program import ProgramBot
from hn_env import Rules, Views
from hn_env.bot import BotSource, bot_class
from hn_env.play.crew import LocalCrew
from hn_env.view import Ints
from hn_tournaments.faults import MAX_TEXT, DisqualifiedError, Fault, FaultCount, fatal
from hn_tournaments.isolation import wire
from hn_tournaments.isolation.loading import in_use, traits_of, warm_up_for
from hn_tournaments.isolation.streams import IN_BOT, take_pipes

_PR_SET_CHILD_SUBREAPER = 36


class Host:
    def __init__(self, replies: IO[bytes]) -> None:
        self.replies = replies
        self.writing = threading.Lock()
        self.bots: list[BotSource] = []
        self.crew: Any = None
        self.crews: dict[int, LocalCrew] = {}
        self.count = FaultCount()
        # Odd while a request is being answered.
        self.turn = 0

    def send(self, kind: bytes, payload: bytes = b"") -> None:
        with self.writing:
            wire.send(self.replies, kind, payload)

    def send_json(self, kind: bytes, document: Any) -> None:
        self.send(kind, json.dumps(document).encode())

    def serve(self, requests: IO[bytes]) -> None:
        while True:
            try:
                method, *arguments = pickle.loads(wire.receive(requests)[1])
            except EOFError:
                # Stay a moment, so that the reaper can find whatever this process started.
                time.sleep(3)
                return
            count, before = self.count, self.count.faults
            self.turn += 1
            answers = getattr(self, method)(*arguments)
            self.turn += 1
            if count.faults > before:
                self.send_json(wire.FAULTS, asdict(count))
            self.send(wire.ANSWERS, b"" if answers is None else memoryview(answers).tobytes())

    def greet(self, pulse: float) -> None:
        threading.Thread(target=self._beat, args=(pulse,), daemon=True).start()

    def build(self, source: Path, work: Path) -> bytes:
        from hn_tournaments.isolation.building import run_build

        return run_build(source, work)

    def load(self, loader: "partial[list[BotSource]]") -> None:
        source = loader.args[0]
        sys.argv = [source.location]
        if not source.is_code:
            # The organiser has had a policy's notices already.
            logging.disable()
        self.bots = loader()
        self.send_json(wire.LOADED, [asdict(found) for found in traits_of(self.bots)])

    def warm(self) -> None:
        warm_up_for(self.bots)
        # A batch makes thousands of small objects, and each collection would scan all of this.
        gc.freeze()

    def uses(self, built_ins: list[str]) -> Ints:
        return in_use(built_ins)

    def begin(self, index: int, rules: Rules, size: int, seed: int) -> None:
        self.count = FaultCount()
        self.crew = LocalCrew(self.bots[index], rules, size, seed, self.count.record, alone=True)

    def join(self, number: int, index: int, rules: Rules, size: int, seed: int) -> None:
        """Add a crew that plays beside others, as the seats of one table do."""
        self.crews[number] = LocalCrew(self.bots[index], rules, size, seed, self.count.record)

    def ask_crew(self, number: int, method: str, *arguments: Ints) -> Any:
        self.crew, self.count.first = self.crews[number], None
        self.count.causes.clear()
        return getattr(self, method)(*arguments)

    def bid(self, packed: Ints) -> Any:
        return self.crew.bid(Views(self.crew.rules, packed))

    def revise(self, packed: Ints, rows: Ints, outcries: Ints) -> Any:
        return self.crew.revise(Views(self.crew.rules, packed), rows, outcries)

    def add_to_stakes(self, packed: Ints, rows: Ints) -> Any:
        return self.crew.add_to_stakes(Views(self.crew.rules, packed), rows)

    def observe(self, events: Ints) -> None:
        self.crew.observe(events)

    def _beat(self, pulse: float) -> None:
        """During a long reply, tell the referee that calls are ending, or where one is stuck."""
        seen, told = (0, 0), None
        while True:
            time.sleep(pulse)
            now = (self.turn, self.crew.calls if self.crew else 0)
            if now != seen:
                seen, told = now, None
                if self.turn % 2 and self.crew:
                    self.send(wire.BEAT)
            elif self.turn % 2 and (place := self._whereabouts()) != told:
                told = place
                self.send_json(wire.STUCK, asdict(place))

    def _whereabouts(self) -> Fault:
        if self.crew and issubclass(cls := bot_class(self.crew.source), ProgramBot):
            return Fault(f". {cls.program.why_silent()}")
        return _place_in_code(loading=not self.crew)


def _place_in_code(loading: bool) -> Fault:
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    whole = traceback.extract_stack(frame)
    stack = [entry for entry in whole if is_users_file(entry.filename)]
    place = f" ({origins.place(stack[-1].filename, stack[-1].lineno or 1)})" if stack else ""
    if loading and any("multiprocessing" in Path(entry.filename).parts for entry in whole):
        place += ". A process that is spawned imports the file again, so start a pool in a method"
    return Fault(place, "".join(traceback.format_list(stack))[-MAX_TEXT:])


def _settle_in() -> None:
    """Make this process look, to the bot, like a program of its own."""
    sys.dont_write_bytecode = True
    os.environ[IN_BOT] = "1"
    # A child that the bot spawns would run our main module again.
    sys.modules["__hn_main__"] = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    # Python would turn it into an exception, which would seem to be the bot's.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        # A process that the bot detaches stays in its tree, to be measured and ended with it.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def main() -> None:
    requests, replies = take_pipes()
    _settle_in()
    host = Host(replies)
    try:
        host.serve(requests)
    except BaseException as error:
        reason = error.fault if isinstance(error, DisqualifiedError) else fatal(error)
        host.send_json(wire.FATAL, asdict(reason))
    finally:
        # Neither the bot's threads nor its exit handlers may keep the process alive.
        os._exit(0)


if __name__ == "__main__":
    main()
