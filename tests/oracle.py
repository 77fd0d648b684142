"""High Hopes as it is played at a real table: two decks, hands, and 47 calls.

It is written from docs/reference/rules.md, and shares no code and no constant with the engine.
"""

from fractions import Fraction

DECK = [rank + suit for rank in [*map(str, range(2, 11)), *"JQKA"] for suit in "CDHS"]
# players: (cards each, ante, stakes)
TABLE = {
    3: (17, 8, [1, 2, 4, 7, 10]),
    4: (13, 6, [1, 2, 4, 7, 10]),
    5: (10, 5, [1, 2, 4, 8, 10]),
    6: (8, 4, [1, 2, 4, 7, 10]),
    7: (7, 4, [1, 3, 5, 8, 11]),
    8: (6, 3, [1, 2, 4, 7, 10]),
    9: (5, 3, [1, 3, 4, 8, 11]),
    10: (5, 3, [1, 3, 5, 9, 12]),
}


class Player:
    def __init__(self, purse):
        self.purse = purse
        self.hand = set()
        self.antes_paid = 0
        self.takes = []
        self.expected_takes = Fraction(0)


class Match:
    """For each deal call `deal`, then `sell` while there are `lots`, then `play_out`."""

    def __init__(self, rules, first_dealer):
        self.rules = rules
        self.chip = rules.chips_per_token
        cards, self.ante, self.row = TABLE[rules.players]
        self.cards_each = cards - rules.hold_back
        self.players = [Player(rules.purse * self.chip) for _ in range(rules.players)]
        self.dealer = first_dealer
        self.stakes = [0] * 5
        self.till = self.last_price = self.deals_done = 0

    def deal(self, deck):
        """Deal round the table from seat 0, a card at a time."""
        assert sorted(deck) == sorted(DECK)
        deck = list(deck)
        if self.deals_done:
            self.dealer = (self.dealer + 1) % len(self.players)
        for player in self.players:
            player.hand = set()
            player.antes_paid += self.ante * self.chip
        for _ in range(self.cards_each):
            for player in self.players:
                player.hand.add(deck.pop(0))
        self.lots = deck
        self.stakes = [
            left + new * self.chip for left, new in zip(self.stakes, self.row, strict=True)
        ]

    def sell(self, limits, draw_lot):
        """Auction the next lot. `draw_lot` picks one of a list of seats. Gives buyer and price."""
        card = self.lots.pop(0)
        limits = [min(limit, p.purse) for limit, p in zip(limits, self.players, strict=True)]
        if not any(limits):
            self.last_price = 0
            return None, 0
        if self.rules.auction == "open_outcry":
            last, price, _ = call_aloud(limits, limits, lambda seat, price, limit, left_at: limit)
            buyer = draw_lot(last)
        else:
            buyer = draw_lot([seat for seat, limit in enumerate(limits) if limit == max(limits)])
            runner_up = max(limits[:buyer] + limits[buyer + 1 :])
            price = {
                "english": min(limits[buyer], runner_up + 1),
                "first_price": limits[buyer],
                "second_price": max(1, runner_up),
                "all_pay": limits[buyer],
            }[self.rules.auction]
        if self.rules.auction == "all_pay":
            for seat, player in enumerate(self.players):
                if seat != buyer:
                    player.purse -= limits[seat]
                    self.till += limits[seat]
        self.players[buyer].purse -= price
        self.players[buyer].hand.add(card)
        self.till += price
        self.last_price = price
        return buyer, price

    def _empty_till(self, wish):
        dealer = self.players[self.dealer]
        average = Fraction(sum(len(player.hand) for player in self.players), len(self.players))
        added = {
            "ask": max(0, min(wish, self.till)),
            "if_ahead": self.till if len(dealer.hand) > average else 0,
            "always": self.till,
            "never": 0,
        }[self.rules.add_proceeds]
        dealer.purse += self.till - added
        self.till = 0
        shares = [int(Fraction(added * part, sum(self.row))) for part in self.row]
        shares[4] += added - sum(shares)
        self.stakes = [stake + share for stake, share in zip(self.stakes, shares, strict=True)]
        return added

    def play_out(self, deck, wish=0):
        """The till, the call and the reveal. Gives the amount added, and each stake's fate."""
        assert sorted(deck) == sorted(DECK)
        assert not self.lots
        added = self._empty_till(wish)
        on_offer = 5 if self.rules.scoring == "stakes" else sum(self.stakes)
        for player in self.players:
            player.expected_takes += Fraction(len(player.hand), 52) * on_offer
        for called in deck[5:]:
            for player in self.players:
                player.hand.discard(called)
        fates = []
        for place, card in enumerate(deck[:5]):
            holder = next((s for s, player in enumerate(self.players) if card in player.hand), None)
            fates.append((self.stakes[place], holder))
            if holder is not None:
                player = self.players[holder]
                player.hand.remove(card)
                player.purse += self.stakes[place]
                player.takes.append(self.stakes[place])
                self.stakes[place] = 0
        assert not any(player.hand for player in self.players)
        self.deals_done += 1
        return added, fates

    def scores(self):
        start = self.rules.purse * self.chip
        return [
            {
                "winnings": sum(player.takes),
                "stakes": len(player.takes),
                "profit": player.purse - start - player.antes_paid,
            }[self.rules.scoring]
            for player in self.players
        ]

    def _over_the_mean(self, scores):
        unit = 1 if self.rules.scoring == "stakes" else self.chip
        return [float((score - Fraction(sum(scores), len(scores))) / unit) for score in scores]

    def raw_margins(self):
        return self._over_the_mean(self.scores())

    def margins(self):
        count = len if self.rules.scoring == "stakes" else sum
        pairs = zip(self.scores(), self.players, strict=True)
        return self._over_the_mean([s - count(p.takes) + p.expected_takes for s, p in pairs])

    def wins(self):
        scores = self.scores()
        return [(score == max(scores)) / scores.count(max(scores)) for score in scores]


def call_aloud(limits, purses, revise):
    """An open outcry, a chip at a time. `revise(seat, price, limit, left_at)` gives a new limit.

    Gives the seats that are in at the end, the price, and the price at which each seat left.
    """
    limits, left_at = list(limits), [None] * len(limits)
    price, bidders = 0, list(range(len(limits)))
    while any(limits[seat] > price for seat in bidders):
        leavers = [seat for seat in bidders if limits[seat] == price]
        for seat in leavers:
            bidders.remove(seat)
            left_at[seat] = price
        price += 1
        if len(bidders) == 1:
            break
        for seat in bidders if leavers else ():
            wish = int(revise(seat, price, limits[seat], tuple(left_at)))
            limits[seat] = max(price, min(wish, purses[seat]))
    return bidders, price, left_at


def play(rules, strategies, rng):
    """A match on the oracle's own shuffles. A strategy goes from a purse to a limit."""
    match = Match(rules, rng.randrange(rules.players))
    for _ in range(rules.deals):
        match.deal(rng.sample(DECK, 52))
        while match.lots:
            pairs = zip(strategies, match.players, strict=True)
            match.sell([strategy(player.purse) for strategy, player in pairs], rng.choice)
        match.play_out(rng.sample(DECK, 52))
    return match


def decks_of(deal):
    """The two decks of a replay's deal, from the top."""
    dealt = [card for one_round in zip(*deal.hands, strict=True) for card in one_round]
    return dealt + [lot.card for lot in deal.lots], [s.card for s in deal.stakes] + list(deal.calls)


def check_replay(replay):
    """Play a replay's cards and limits at the real table, and compare everything that follows."""
    match = Match(replay.rules, replay.deals[0].dealer)
    for deal in replay.deals:
        first, second = decks_of(deal)
        match.deal(first)
        assert match.dealer == deal.dealer
        for lot in deal.lots:
            assert match.sell(lot.limits, siding_with(lot.buyer)) == (lot.buyer, lot.price)
        assert match.till == deal.till
        fates = [(stake.chips, stake.taker) for stake in deal.stakes]
        assert match.play_out(second, deal.added) == (deal.added, fates)
        assert tuple(player.purse for player in match.players) == deal.purses
        assert tuple(match.scores()) == deal.scores
        assert all(map(_close, match.margins(), deal.margins))
    assert all(map(_close, match.margins(), replay.margins))
    assert all(map(_close, match.raw_margins(), replay.raw_margins))
    assert tuple(match.wins()) == replay.wins


def siding_with(buyer):
    """A draw by lot that falls as it did elsewhere, if that seat is in it."""
    return lambda tied: buyer if buyer in tied else tied[0]


def _close(one, other):
    return abs(one - other) <= 1e-12 * max(1, abs(one))
