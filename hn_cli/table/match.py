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
from hn_env.play.crew import Crew, LocalCrew
from hn_env.play.seating import Seating
from hn_env.replay.cards import Decks
from hn_env.replay.match import Recorder, Replay
from hn_env.seeds import stream

YOU = 0

_GOALS = {
    "winnings": "Whoever takes the most tokens wins. Your purse is only a budget: spend it.",
    "stakes": "Whoever takes the most stakes wins. Your purse is only a budget: spend it.",
    "profit": "Whoever makes the most profit wins, so every price counts against you.",
}
_TILLS = {
    "if_ahead": "Prices go to the dealer, or to the stakes if he holds more cards than average.",
    "always": "Prices join the stakes.",
    "never": "Prices go to the dealer.",
    "ask": "The dealer splits the prices between the stakes and his purse.",
}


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
    out.print(_verdict(recorder.replay))
    return recorder.replay


def _welcome(rules: Rules) -> None:
    out.print("High Hopes", style="bold")
    out.print("Five hidden cards each carry a stake, which goes to whoever holds its twin.")
    out.print("Any card is as likely as another, so hold more: the spare ones are auctioned.")
    if rules.lots:
        out.print("All name a limit for each lot, and the highest buys it.")
        out.print(f"{rules.auction_format.wording.capitalize()}.")
        if rules.auction_format.aloud:
            out.print("Whenever a rival drops out, you may change your limit, or stop.")
        out.print(_TILLS[rules.add_proceeds])
        out.print(_GOALS[rules.scoring])
    else:
        out.print(
            "But this table has none to spare. To bid, add --rule hold_back=1.", style="yellow"
        )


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


def _verdict(replay: Replay) -> Text:
    scores, skill = replay.deals[-1].scores, replay.margins[YOU]
    luck = replay.raw_margins[YOU] - skill
    place = 1 + sum(score > scores[YOU] for score in scores)
    rank = 1 + sum(margin > skill for margin in replay.margins)
    if replay.wins[YOU]:
        outcome = "You win!" if replay.wins[YOU] == 1 else "You share the win!"
    else:
        outcome = f"You came {_ordinal(place)} of {len(scores)}."
    split = f" Skill gave you {skill:+z,.2f} and luck {luck:+z,.2f}."
    return Text.assemble((outcome, "bold"), split, f" On skill alone you were {_ordinal(rank)}.")


def _ordinal(place: int) -> str:
    return f"{place}{({1: 'st', 2: 'nd', 3: 'rd'}).get(place, 'th')}"
