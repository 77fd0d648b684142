"""The person at the keyboard, as the crew of one seat."""

import re
import sys
from collections.abc import Callable
from decimal import Decimal
from operator import methodcaller
from typing import Any

import numpy as np
from rich.text import Text

from hn_cli.table.narrator import Narrator
from hn_cli.terminal import out, plain
from hn_env import BotError, InputError, Outcries, Outcry, View, Views
from hn_env.bot import BotSource, bot_name
from hn_env.picture import words
from hn_env.play.crew import Crew, LocalCrew
from hn_env.play.opponents import resolve_one
from hn_env.support.text import tokens
from hn_env.view import Ints

_HELP = """\
a number   that many tokens      h          a hint
p          pass: the same as 0   h ENTRANT  a hint from that bot
a          all that you can      t          show the table
q          leave"""
_OUTCRY_HELP = """\
a number   stay in up to that    h          a hint
Enter      keep your limit       h ENTRANT  a hint from that bot
s          stop: drop out now    t          show the table
a          stay in to the end    q          leave the table"""

# A comma is a decimal mark, except where it could be read as one for thousands.
_AMOUNT = re.compile(r"(?!.*,\d{3}$)(\d{1,15}([.,]\d{0,15})?|[.,]\d{1,15})")


def read_amount(text: str, most: int, unit: int) -> int:
    """The chips that a typed amount of tokens stands for."""
    if text.lower() in ("p", "pass", "none"):
        return 0
    if text.lower() in ("a", "all", "all in", "all-in"):
        return most
    if not _AMOUNT.fullmatch(text):
        example = tokens(min(most, max(unit // 2, 3)), unit).replace(",", "")
        raise InputError(f"Type an amount such as {example}, or ? for help.")
    amount = Decimal(text.replace(",", "."))
    chips = round(amount * unit)
    if chips > most:
        raise InputError(f"That is more than the {tokens(most, unit)} there is. Type a for all.")
    # An amount as this program would print it is exact enough, even in thirds of a token.
    if amount * unit != chips and amount != Decimal(tokens(chips, unit).replace(",", "")):
        raise InputError(f"Amounts go in steps of {tokens(1, unit)}.")
    return chips


class Human:
    listens = revises = True

    def __init__(self, narrator: Narrator, adviser: BotSource, seed: int) -> None:
        self.narrator = narrator
        self.hand: list[str] = []
        self._adviser = adviser
        self._seed = seed
        # All that this seat has been asked and told, for an adviser who remembers.
        self._history: list[Callable[[Crew], Ints | None]] = []

    def bid(self, views: Views) -> Ints:
        self._last_bid = len(self._history)
        self._history.append(methodcaller("bid", views))
        view = views[0]
        if not view.purse:
            out.print("Your purse is empty, so you pass.", style="dim")
            with self.narrator.pace.scene():
                self.narrator.pace.pause(1.2)
            return np.zeros(1, np.int64)
        return np.array([self._ask("Your limit", view, view.purse)])

    def revise(self, views: Views, rows: Ints, outcries: Ints) -> Ints:
        self._history.append(methodcaller("revise", views, rows, outcries))
        view, outcry, narrator = views[0], Outcries(outcries)[0], self.narrator
        with narrator.pace.scene():
            narrator.outcry(outcry.price, outcry.left_at)
        if outcry.price == view.purse:
            return np.array([outcry.limit])
        narrator.still_in(outcry.left_at, view.purses)
        question = f"The price is {narrator.money(outcry.price)}. Stay in up to"
        return np.array([self._ask(question, view, view.purse, outcry)])

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        self._history.append(methodcaller("add_to_stakes", views, rows))
        view = views[0]
        if not view.till:
            return np.zeros(1, np.int64)
        out.print("\nThe till is yours. What you don't add to the stakes goes to your purse.")
        return np.array([self._ask("Add", view, view.till)])

    def observe(self, events: Ints) -> None:
        self._history.append(methodcaller("observe", events))

    def show_table(self, view: View) -> None:
        counts = [Text(str(count)) for count in view.cards]
        self.narrator.seats(view.purses, view.scores, counts, view.dealer)
        self.narrator.hand(self.hand)

    def _ask(self, question: str, view: View, most: int, outcry: Outcry | None = None) -> int:
        extras = ", h for a hint, ? for help" if len(self._history) == 1 else ""
        choices = f"0 to {self.narrator.money(most)}{extras}"
        if outcry:
            choices = f"Enter for {self.narrator.money(outcry.limit)}, s to stop"
        while True:
            text = _read_line(f"{question} ({choices}): ")
            word, _, rest = text.partition(" ")
            try:
                match word.lower():
                    case "" if outcry:
                        return outcry.limit
                    case "s" | "stop" if outcry:
                        return 0
                    case "q" | "quit" | "exit":
                        raise EOFError
                    case "?" | "help":
                        out.print(_OUTCRY_HELP if outcry else _HELP, style="dim")
                    case "t" | "table":
                        self.show_table(view)
                    case "h" | "hint":
                        self._hint(rest.strip(), view, most, outcry)
                    case _:
                        return read_amount(text, most, view.rules.chips_per_token)
            except (InputError, BotError) as error:
                out.print(plain(str(error).partition("\n")[0], "yellow"))

    def _hint(self, entrant: str, view: View, most: int, outcry: Outcry | None) -> None:
        adviser = resolve_one(entrant, confine=True) if entrant else self._adviser
        crew = LocalCrew(adviser, view.rules, 1, self._seed)
        answers: list[Any] = [call(crew) for call in self._history]
        chips = min(int(answers[-1][0]), most)
        if outcry and not crew.revises:
            # It would have kept to its own first limit, which may not be yours.
            chips = min(int(answers[self._last_bid][0]), most)
        till, price = view.lot == view.rules.lots, outcry.price if outcry else None
        out.print(plain(words.hint(bot_name(adviser), view.rules, chips, till, price), "magenta"))


def _read_line(prompt: str) -> str:
    if sys.stdin is None:
        raise EOFError
    try:
        text = input(prompt)
    except UnicodeDecodeError:
        return "\N{REPLACEMENT CHARACTER}"
    if not sys.stdin.isatty():
        # As a terminal would, so that a scripted match reads like a typed one.
        out.print(plain(text))
    return text.strip()
