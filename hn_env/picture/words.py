"""The sentences that a page and the terminal both say about a match."""

from typing import TYPE_CHECKING

from hn_env.rules import Rules
from hn_env.support.text import tokens

if TYPE_CHECKING:
    from hn_env.replay.match import Replay

THE_GAME = (
    "Five hidden cards from a second deck each carry a stake, which goes to whoever holds the same "
    "card, its twin. More cards mean more chances, so the spare ones are auctioned."
)
GOALS = {
    "winnings": "Whoever takes the most tokens wins. A purse is only a budget, so spend it.",
    "stakes": "Whoever takes the most stakes wins. A purse is only a budget, so spend it.",
    "profit": "Whoever makes the most profit wins, so every price counts against the buyer.",
}
TILLS = {
    "if_ahead": "Prices go into the till. The dealer keeps it, unless he holds more cards than "
    "the average: then it joins the stakes.",
    "always": "Prices go into the till, which joins the stakes.",
    "never": "Prices go into the till, which the dealer keeps.",
    "ask": "Prices go into the till, which the dealer splits between the stakes and his purse.",
}
SKILL_AND_LUCK = "Skill is what the cards held were expected to take. Luck is the rest."


def how_lots_sell(rules: Rules) -> str:
    auction = rules.auction_format
    if auction.aloud:
        return f"{auction.wording.capitalize()}. Whoever drops out stays out."
    return f"All name a secret limit, the most they would pay. The highest wins: {auction.wording}."


def the_rules(rules: Rules) -> list[str]:
    """The game in a few lines, for someone who is about to play."""
    if not rules.lots:
        return [THE_GAME, "But this table has none to spare. To bid, add --rule hold_back=1."]
    return [THE_GAME, how_lots_sell(rules), TILLS[rules.add_proceeds], GOALS[rules.scoring]]


def hint(adviser: str, rules: Rules, chips: int, till: bool, price: int | None = None) -> str:
    """What a bot would do, about the till or a lot. `price` is that of an outcry in progress."""
    amount = tokens(chips, rules.chips_per_token)
    if price is not None:
        advice = f"stay in up to {amount}" if chips > price else "stop"
    elif till:
        advice = f"add {amount}"
    else:
        advice = f"bid {amount}" if chips else "pass"
    return f"{adviser} would {advice}."


def verdict(replay: "Replay", seat: int) -> tuple[str, str]:
    """To the player in `seat`: how he came out, and how much of that was skill."""
    scores, skill = replay.deals[-1].scores, replay.margins[seat]
    luck = replay.raw_margins[seat] - skill
    place = 1 + sum(score > scores[seat] for score in scores)
    rank = 1 + sum(margin > skill for margin in replay.margins)
    if replay.wins[seat]:
        outcome = "You win!" if replay.wins[seat] == 1 else "You share the win!"
    else:
        outcome = f"You came {_ordinal(place)} of {len(scores)}."
    split = f"Skill gave you {skill:+z,.2f} and luck {luck:+z,.2f}."
    return outcome, f"{split} On skill alone you were {_ordinal(rank)}."


def _ordinal(place: int) -> str:
    return f"{place}{({1: 'st', 2: 'nd', 3: 'rd'}).get(place, 'th')}"
