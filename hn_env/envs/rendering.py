"""The table as plain text or a picture of it, drawn from what every player can see."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_env.engine.tables import Tables
from hn_env.events import Event, Sale, unpack_events
from hn_env.rules import Rules
from hn_env.support.text import printable
from hn_env.view import View


def tokens(chips: int, unit: int) -> str:
    """An amount in tokens of `unit` chips, with enough decimals to show one chip."""
    return f"{chips / unit:,.{len(str(unit - 1))}f}" if unit > 1 else f"{chips:,}"


def tell(event: Event, rules: Rules, names: Sequence[str]) -> str:
    """A sale or a payout in words."""
    unit = rules.chips_per_token
    if isinstance(event, Sale):
        if event.buyer is None:
            return f"Lot {event.lot + 1} goes unsold."
        return f"Lot {event.lot + 1} goes to {names[event.buyer]} for {tokens(event.price, unit)}."
    takes = ", ".join(
        f"{tokens(stake, unit)} to {'nobody' if taker is None else names[taker]}"
        for stake, taker in zip(event.stakes, event.takers, strict=True)
    )
    return f"Deal {event.deal + 1}: the dealer adds {tokens(event.added, unit)}. Stakes: {takes}."


def draw_table(view: View, names: Sequence[str], news: Sequence[Event] = ()) -> str:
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
    width = max(map(len, names))
    lines.append(f"  {'':{width}} {'purse':>9} {'cards':>5} {'score':>9}")
    for seat, name in enumerate(names):
        purse, score = tokens(view.purses[seat], unit), tokens(view.scores[seat], rules.score_unit)
        role = "  dealer" if seat == view.dealer else ""
        lines.append(f"  {name:{width}} {purse:>9} {view.cards[seat]:>5} {score:>9}{role}")
    return "\n".join(lines) + "\n"


def picture(frame: str) -> NDArray[np.uint8]:
    """A frame as RGB pixels, of one size at any table, as video recorders need."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4), dpi=80, facecolor="#14452f")
    text = "\n".join(textwrap.fill(line, 84) for line in frame.splitlines())
    figure.text(
        0.02, 0.97, text, va="top", color="w", family="monospace", size=11, parse_math=False
    )
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba(), np.uint8)[..., :3].copy()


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
