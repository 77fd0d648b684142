"""Telling a match in the terminal, for `hn play` and `hn replay`. Money is shown in tokens."""

from collections.abc import Iterable, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from hn_cli.table.pace import Pace
from hn_cli.terminal import out
from hn_env import Rules
from hn_env.picture.words import SKILL_AND_LUCK
from hn_env.replay.cards import in_order
from hn_env.replay.match import Deal, Replay
from hn_env.support.text import printable, tokens

_SUITS = {"S": ("♠", ""), "H": ("♥", "red"), "C": ("♣", ""), "D": ("♦", "red")}
_LONGEST_NAME = 20
# The most prices that are shown on the way up to the next one at which somebody leaves.
_TICKS = 10


def faces(cards: Iterable[str], gone: Sequence[str] = ()) -> Text:
    """Cards in their colours. Those in `gone` are faded."""
    shown = []
    for card in cards:
        sign, colour = _SUITS[card[-1]]
        face = card if out.options.ascii_only else card[:-1] + sign
        shown.append(Text(face, "dim strike" if card in gone else f"bold {colour}"))
    return Text(" ").join(shown)


def _label(label: str, content: RenderableType) -> None:
    line = Table.grid()
    line.add_column(style="dim", width=11, no_wrap=True)
    line.add_row(label, content)
    out.print(line)


class Narrator:
    """`you` is the seat of the person at the keyboard, who sees no other hand."""

    def __init__(self, rules: Rules, names: Sequence[str], pace: Pace, you: int | None = None):
        self.rules, self.pace, self.you = rules, pace, you
        # How far the open outcry for the lot on offer has been told.
        self._price = 0
        self.names = [
            Text(printable(name), "bold cyan" if seat == you else "")
            for seat, name in enumerate(names)
        ]
        for name in self.names:
            name.truncate(_LONGEST_NAME, overflow="ellipsis")

    def money(self, chips: int) -> str:
        return tokens(chips, self.rules.chips_per_token)

    def _does(self, seat: int, verb: str) -> Text:
        return Text.assemble(self.names[seat], f" {verb}" if seat == self.you else f" {verb}s")

    def _by_seat(self, values: Mapping[int, str]) -> Text:
        return Text(", ").join(Text.assemble(self.names[s], " ", v) for s, v in values.items())

    def open_deal(self, number: int, dealer: int, stakes: int) -> None:
        rules = self.rules
        carried = stakes - rules.ante * rules.players * rules.chips_per_token
        left = f", {self.money(carried)} of it carried over" if carried else ""
        title = f"Deal {number + 1} of {rules.deals}: ", self._does(dealer, "deal")
        out.print()
        out.rule(Text.assemble(*title, style="bold"), style="green", align="left")
        _label("Stakes", self.money(stakes) + left)

    def seats(
        self, purses: Sequence[int], scores: Sequence[int], cards: Sequence[Text], dealer: int
    ) -> None:
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column(no_wrap=True, min_width=9)
        for heading in ("purse", "score"):
            table.add_column(heading, justify="right", no_wrap=True)
        table.add_column("cards")
        for seat, name in enumerate(self.names):
            held = Text.assemble(cards[seat], ("  dealer" if seat == dealer else "", "yellow"))
            score = tokens(scores[seat], self.rules.score_unit)
            table.add_row(name, self.money(purses[seat]), score, held)
        out.print(table)

    def hand(self, cards: Iterable[str]) -> None:
        _label("Your hand", faces(in_order(cards)))

    def offer(self, lot: int, card: str, till: int, purses: Sequence[int] = ()) -> None:
        self._price = 0
        out.print()
        in_till = (f"  till {self.money(till)}" if till else "", "dim")
        out.print(
            Text.assemble((f"Lot {lot + 1} of {self.rules.lots}: ", "bold"), faces([card]), in_till)
        )
        if purses:
            _label("Purses", self._by_seat(dict(enumerate(map(self.money, purses)))))

    def outcry(self, price: int, left_at: Sequence[int | None]) -> None:
        """Go on with an open outcry, up to `price`: who left on the way there, and who stayed."""
        seats = list(enumerate(left_at))
        for call in sorted({at for at in left_at if at is not None and at >= self._price}):
            self._rise(call, [seat for seat, at in seats if at is None or at >= call])
            leavers = [seat for seat, at in seats if at == call]
            verb = "leave" if call else "stay"
            ending = "s" if len(leavers) == 1 and leavers != [self.you] else ""
            news = Text.assemble(
                self._listed(leavers), f" {verb}{ending}", "." if call else " out."
            )
            _label(f"At {self.money(call)}", news)
            self._price = call + 1
        self._rise(price, [seat for seat, at in seats if at is None])

    def _rise(self, price: int, bidders: Sequence[int]) -> None:
        if not self.pace.skipping:
            step = max(1, (price - self._price) // _TICKS)
            with Live(console=out, auto_refresh=False, transient=True) as live:
                for called in (*range(self._price, price, step), price):
                    heading = Text(f"Price {self.money(called)}".ljust(11), "bold yellow")
                    live.update(Text.assemble(heading, "in: ", self._listed(bidders)), refresh=True)
                    self.pace.pause(0.3)
        self._price = price

    def still_in(self, left_at: Sequence[int | None], purses: Sequence[int]) -> None:
        bidders = [seat for seat, at in enumerate(left_at) if at is None]
        means = {seat: f"(purse {self.money(purses[seat])})" for seat in bidders}
        _label("Still in", self._by_seat(means))

    def _listed(self, seats: Sequence[int]) -> Text:
        return Text(", ").join(self.names[seat] for seat in seats)

    def sale(self, buyer: int | None, price: int, limits: Sequence[int | None]) -> None:
        """`limits` are those that the watcher may see."""
        if buyer is None:
            _label("Unsold", "Everyone passed.")
            return
        auction, top = self.rules.auction_format, limits[buyer]
        if top is None and auction.increment:
            # The price is above every loser's limit, unless he tied with the buyer.
            top = price
        tied = [seat for seat, limit in enumerate(limits) if seat != buyer and limit == top]
        how = f" it for {self.money(price)}{', after a tie drawn by lot' if top and tied else ''}."
        if auction.aloud:
            self.outcry(price, [None if at is None or at >= price else at for at in limits])
        elif known := {seat: limit for seat, limit in enumerate(limits) if limit}:
            order = sorted(known, key=known.__getitem__, reverse=True)
            shown = self._by_seat({seat: self.money(known[seat]) for seat in order})
            _label(
                "Paid" if auction.losers_pay else "Outbid" if self.you is not None else "Limits",
                shown,
            )
        style = "green" if buyer == self.you else ""
        _label("Sold", Text.assemble(self._does(buyer, "buy"), how, style=style))

    def close_deal(self, deal: Deal) -> None:
        """The till, the call and the reveal."""
        out.print()
        if deal.till:
            _label("The till", self._till(deal))
        self.pace.pause(0.8)
        self._call(deal)
        for place, stake in enumerate(deal.stakes):
            self.pace.pause(0.5 + 0.15 * place)
            chips = self.money(stake.chips)
            if stake.taker is None:
                fate = Text(f"nobody holds it, so {chips} stays on the table", "dim")
            else:
                style = "bold green" if stake.taker == self.you else ""
                fate = Text.assemble(self._does(stake.taker, "take"), f" {chips}", style=style)
            card = faces([stake.card])
            card.align("left", 5)
            _label(f"Stake {place + 1}", card + fate)
        self.pace.pause(1.5)

    def _till(self, deal: Deal) -> Text:
        if not deal.added:
            return Text.assemble(self._does(deal.dealer, "keep"), f" {self.money(deal.till)}.")
        part = f" of {self.money(deal.till)}" if deal.added < deal.till else ""
        amount = f" {self.money(deal.added)}{part} to the stakes."
        return Text.assemble(self._does(deal.dealer, "add"), amount)

    def _call(self, deal: Deal) -> None:
        if not self.pace.skipping:
            with Live(console=out, auto_refresh=False, transient=True) as live:
                for called in range(1, len(deal.calls) + 1):
                    live.update(self._call_so_far(deal, called), refresh=True)
                    # It slows as the cards that are left become likely to win.
                    self.pace.pause(0.05 + 0.5 / (len(deal.calls) + 1 - called))
                    if self.pace.skipping:
                        break
        _label("The call", faces(deal.calls))
        if self.you is not None:
            left = [card for card in in_order(deal.held(self.you)) if card not in deal.calls]
            _label("Uncalled", faces(left) + " in your hand" if left else "None of your cards.")

    def _call_so_far(self, deal: Deal, called: int) -> RenderableType:
        gone = deal.calls[:called]
        table = Table.grid(padding=(0, 2))
        for seat, name in enumerate(self.names):
            held = in_order(deal.held(seat))
            if self.you in (None, seat):
                table.add_row(name, faces(held, gone))
            else:
                back = "#" if out.options.ascii_only else "▮"
                table.add_row(name, Text(back * len(set(held) - set(gone)), "blue"))
        count = (f"The call   {called} of {len(deal.calls)}  ", "dim")
        return Group(Text.assemble(count, faces(gone[-1:])), table, Text("Any key skips.", "dim"))

    def result(self, replay: Replay) -> None:
        out.print()
        out.rule(Text("The result", "bold"), style="green", align="left")
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column(no_wrap=True, min_width=9)
        for heading in ("score", "over the mean", "skill", "luck", ""):
            table.add_column(heading, justify="right" if heading else "left")
        scores = replay.deals[-1].scores
        for seat in sorted(range(len(scores)), key=lambda seat: -scores[seat]):
            raw, skill, win = replay.raw_margins[seat], replay.margins[seat], replay.wins[seat]
            table.add_row(
                self.names[seat],
                tokens(scores[seat], self.rules.score_unit),
                *(f"{value:+z,.2f}" for value in (raw, skill, raw - skill)),
                Text("" if not win else "winner" if win == 1 else "joint winner", "bold green"),
            )
        out.print(table)
        out.print(SKILL_AND_LUCK, style="dim")
