"""The table as plain text, drawn from what every player can see."""

from collections.abc import Sequence

from hn_env.engine.tables import Tables
from hn_env.events import Event, Sale, unpack_events
from hn_env.outcry import Outcry
from hn_env.rules import Rules
from hn_env.support.text import printable, tokens
from hn_env.view import View


def tell(event: Event, rules: Rules, names: Sequence[str]) -> str:
    """A sale or a payout in words."""
    unit = rules.chips_per_token
    if isinstance(event, Sale):
        if event.buyer is None:
            return f"Lot {event.lot + 1} goes unsold."
        sale = f"Lot {event.lot + 1} goes to {names[event.buyer]} for {tokens(event.price, unit)}."
        if rules.auction_format.losers_pay:
            others = sum(limit or 0 for limit in event.limits) - event.price
            return f"{sale} The others pay {tokens(others, unit)}."
        return sale
    takes = ", ".join(
        f"{tokens(stake, unit)} to {'nobody' if taker is None else names[taker]}"
        for stake, taker in zip(event.stakes, event.takers, strict=True)
    )
    return f"Deal {event.deal + 1}: the dealer adds {tokens(event.added, unit)}. Stakes: {takes}."


def draw_table(
    view: View, names: Sequence[str], news: Sequence[Event] = (), outcry: Outcry | None = None
) -> str:
    """What has just happened, what is due, and a line for each seat."""
    rules = view.rules
    names = [printable(name) for name in names]
    unit = rules.chips_per_token
    lines = [tell(event, rules, names) for event in news]
    if view.deal == rules.deals:
        lines.append("The match is over.")
    else:
        due = f"lot {view.lot + 1} of {rules.lots}" if view.lot < rules.lots else "the till"
        money = f"Stakes {tokens(view.stakes, unit)}, till {tokens(view.till, unit)}."
        lines.append(f"Deal {view.deal + 1} of {rules.deals}, {due}. {money}")
    if outcry:
        lines.append(f"The price is {tokens(outcry.price, unit)}.")
    width = max(map(len, names))
    lines.append(f"  {'':{width}} {'purse':>9} {'cards':>5} {'score':>9}")
    for seat, name in enumerate(names):
        purse, score = tokens(view.purses[seat], unit), tokens(view.scores[seat], rules.score_unit)
        role = "  dealer" if seat == view.dealer else ""
        if outcry:
            left_at = outcry.left_at[seat]
            role += "  in" if left_at is None else f"  left at {tokens(left_at, unit)}"
        lines.append(f"  {name:{width}} {purse:>9} {view.cards[seat]:>5} {score:>9}{role}")
    return "\n".join(lines) + "\n"


class News:
    """A watcher that keeps each table's events from the last sale on."""

    def __init__(self) -> None:
        self.by_table: list[list[Event]] = []

    def clear(self, tables: int) -> None:
        self.by_table = [[] for _ in range(tables)]

    def __call__(self, tables: Tables) -> None:
        if tables.lot:
            self.clear(tables.size)
        events = unpack_events(tables.rules, tables.events())
        for news, event in zip(self.by_table, events, strict=True):
            news.append(event)
