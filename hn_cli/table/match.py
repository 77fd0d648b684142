"""A match with a person in seat 0."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from hn_cli.table.narrator import Narrator
from hn_cli.table.pace import Pace
from hn_cli.table.person import Human
from hn_cli.table.seats import seat_names
from hn_cli.terminal import out
from hn_env import Rules, Sale
from hn_env.bot import BotSource
from hn_env.engine.tables import Tables
from hn_env.events import unpack_events
from hn_env.picture import words
from hn_env.play.crew import Crew, LocalCrew
from hn_env.play.seating import Seating
from hn_env.replay.cards import Decks
from hn_env.replay.match import Recorder, Replay
from hn_env.seeds import stream

YOU = 0


def play_match(
    rules: Rules, seed: int, bots: Sequence[BotSource], adviser: BotSource, pace: Pace
) -> Replay:
    names = seat_names(bots, ["you"])
    narrator, recorder = Narrator(rules, names, pace, YOU), Recorder(names)
    tables, person = Tables(rules, seed), Human(narrator, adviser, stream(seed, "hint"))

    def hire(seat: int, size: int) -> Crew:
        if seat == YOU:
            return person
        return LocalCrew(bots[seat - 1], rules, size, stream(seed, "bot", seat))

    seating = Seating(tables, np.arange(rules.players)[None], hire)
    _welcome(rules)
    while not tables.over:
        _auction(seating, person, recorder, Decks(rules, seed, 0, tables.deal))
        seating.step()
        recorder(tables)
        with pace.scene():
            narrator.close_deal(recorder.deals[-1])
    narrator.result(recorder.replay)
    out.print()
    outcome, skill_and_luck = words.verdict(recorder.replay, YOU)
    out.print(Text.assemble((outcome, "bold"), " ", skill_and_luck))
    return recorder.replay


def _welcome(rules: Rules) -> None:
    out.print("High Hopes", style="bold")
    for line in words.the_rules(rules):
        out.print(line)
    if rules.lots and rules.auction_format.aloud:
        out.print("Name a limit for each lot. Whenever a rival drops out, you may change it.")


def _auction(seating: Seating, person: Human, recorder: Recorder, decks: Decks) -> None:
    tables, narrator = seating.tables, person.narrator
    view = tables.views()[YOU]
    person.hand = list(decks.hands[YOU])
    narrator.open_deal(view.deal, view.dealer, view.stakes)
    person.show_table(view)
    for card in decks.lots:
        view = tables.views()[YOU]
        narrator.offer(view.lot, card, view.till, view.purses if view.lot else ())
        seating.step()
        recorder(tables)
        (sale,) = unpack_events(tables.rules, tables.events())
        assert isinstance(sale, Sale)
        with narrator.pace.scene():
            narrator.sale(sale.buyer, sale.price, sale.limits)
        if sale.buyer == YOU:
            person.hand.append(card)
