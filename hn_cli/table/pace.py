"""Dramatic pauses that any key skips."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hn_cli.terminal import out

if sys.platform == "win32":
    import msvcrt
    import time

    @contextmanager
    def _single_keys() -> Iterator[None]:
        yield

    def _key_within(seconds: float) -> bool:
        end = time.monotonic() + seconds
        while not msvcrt.kbhit() and time.monotonic() < end:
            time.sleep(0.01)
        pressed = False
        while msvcrt.kbhit():
            pressed = bool(msvcrt.getwch())
        return pressed

else:
    import select
    import termios
    import tty

    @contextmanager
    def _single_keys() -> Iterator[None]:
        before = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin)
            yield
        finally:
            # Flushed, so that a key meant to skip is never taken for a bid.
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)

    def _key_within(seconds: float) -> bool:
        if pressed := bool(select.select([sys.stdin], [], [], seconds)[0]):
            os.read(sys.stdin.fileno(), 1024)
        return pressed


class Pace:
    """Pauses only for a person at a terminal. A key skips the rest of the scene."""

    def __init__(self, fast: bool) -> None:
        self.on = not fast and os.isatty(0) and sys.stdout.isatty() and out.is_terminal
        self.skipping = True

    @contextmanager
    def scene(self) -> Iterator[None]:
        if not self.on:
            yield
            return
        self.skipping = False
        try:
            with _single_keys():
                yield
        finally:
            self.skipping = True

    def pause(self, seconds: float) -> None:
        self.skipping = self.skipping or _key_within(seconds)
