"""A match as moments with captions, for someone who doesn't know the rules.

Each function takes the moment before and gives the next. This is where secrets are kept: a card
or a limit that the viewer may not see never enters a moment.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from hn_env.picture import words
from hn_env.picture.moment import Moment, SeatShown, StakeShown
from hn_env.picture.pieces import card_name
from hn_env.picture.shapes import shortened_apart
from hn_env.rules import Rules
from hn_env.support.text import printable, tokens

if TYPE_CHECKING:
    from hn_env.replay.match import Deal, Lot, Replay

# In font sizes. A caption has room for a few such names.
_LONGEST_NAME = 14


def seated(rules: Rules, names: Sequence[str], viewer: int | None) -> Moment:
    """The table before the first deal."""
    shown = shortened_apart(tuple(map(printable, names)), 1, _LONGEST_NAME)
    purse = rules.purse * rules.chips_per_token
    seats = tuple(SeatShown(name, purse, 0, ()) for name in shown)
    return Moment(rules, viewer, seats, caption="The cards are being shuffled.")


def money(moment: Moment, chips: int) -> str:
    return tokens(chips, moment.rules.chips_per_token)


def _who(moment: Moment, seats: Sequence[int]) -> str:
    """Such as "you", "North and South" or "4 players"."""
    names = ["you" if seat == moment.viewer else moment.seats[seat].name for seat in seats]
    if len(names) > 3:
        return f"{len(names)} players"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _do(moment: Moment, seats: Sequence[int], verb: str) -> str:
    """Such as "You buy", "North buys" or "North and South buy"."""
    who, first = _who(moment, seats), seats[0]
    # A match that was saved from `hn play` has a seat of that name.
    own = moment.seats[first].name == "you" if moment.viewer is None else first == moment.viewer
    if own and who.startswith("you"):
        return f"Y{who[1:]} {verb}"
    return f"{who} {verb}{'s' * (len(seats) == 1)}"


def dealt(before: Moment, deal: int, dealer: int, hands: Sequence[Sequence[str]]) -> Moment:
    rules = before.rules
    carried = [0 if stake.taker is not None else stake.chips for stake in before.stakes]
    antes = [share * rules.chips_per_token for share in rules.stake_row]
    stakes = map(sum, zip(antes, carried, strict=True)) if carried else antes
    spare = {0: "None is left over.", 1: "One is left over, to be auctioned."}.get(
        rules.lots, f"The other {rules.lots} will be auctioned."
    )
    caption = (
        f"Deal {deal + 1} of {rules.deals}: {_do(before, [dealer], 'deal')} {rules.hand_size} "
        f"card{'s' * (rules.hand_size > 1)} each. {spare}"
    )
    if sum(carried):
        caption += f" The stakes include {money(before, sum(carried))} that nobody took."
    sign = "CARDS EACH", str(rules.hand_size)
    fields = {"deal": deal, "dealer": dealer, "lot": 0, "card": "", "sign": sign}
    moment = before.then(caption, 2.6, stakes=tuple(map(StakeShown, stakes)), **fields)
    ante = rules.ante * rules.chips_per_token * (rules.scoring == "profit")
    for seat, hand in enumerate(hands):
        seen = tuple(card if moment.sees(seat) else "" for card in hand)
        moment = moment.with_seat(seat, hand=seen, score=before.seats[seat].score - ante)
    return moment


def explained(dealing: Moment) -> Iterator[Moment]:
    """The game in brief, over the first deal that is shown."""
    rules = dealing.rules
    yield dealing.then(words.THE_GAME, 6)
    yield dealing.then(f"{words.GOALS[rules.scoring]} {words.TILLS[rules.add_proceeds]}", 6)


def offered(before: Moment, card: str) -> Moment:
    rules, first = before.rules, before.lot == 0
    caption = f"Lot {before.lot + 1} of {rules.lots}: {card_name(card)} is for sale."
    if first:
        caption += f" {words.how_lots_sell(rules)}"
    sign = ("WHO IS IN?", "0") if rules.auction_format.aloud else ("SEALED BIDS", "?")
    return before.then(caption, 4 if first and not before.deal else 1.4, card=card, sign=sign)


def called(before: Moment, price: int, left_at: Mapping[int, int], since: int = 0) -> Moment:
    """An open outcry at a price. The caption names those who left at `since` or more."""
    staying = [seat for seat in range(len(before.seats)) if seat not in left_at]
    lines = []
    if leaving := [seat for seat, at in left_at.items() if at >= since]:
        at = max(left_at[seat] for seat in leaving)
        gone = f"{_do(before, leaving, 'drop')} out at {money(before, at)}."
        lines.append(gone if at else f"{_do(before, leaving, 'stay')} out.")
    lines.append(f"The price is {money(before, price)}, with {_who(before, staying)} still in.")
    moment = before.then(" ".join(lines), 1.6, sign=("THE PRICE IS", money(before, price)))
    for seat in staying:
        moment = moment.with_seat(seat, says="I'm in", mood="in")
    for seat, at in left_at.items():
        moment = moment.with_seat(seat, says=_bid(before, at), mood="out")
    return moment


def _bid(moment: Moment, limit: int) -> str:
    """What a loser says."""
    auction, amount = moment.rules.auction_format, money(moment, limit)
    if not limit:
        return "pass"
    return f"{'out at' if auction.aloud else 'pays' if auction.losers_pay else 'limit'} {amount}"


def sold(before: Moment, lot: "Lot") -> Moment:
    moment = replace(before, till=before.till + lot.proceeds)
    for seat, paid in enumerate(lot.paid()):
        shown = before.seats[seat]
        score = shown.score - paid * (before.rules.scoring == "profit")
        hand = shown.hand + (lot.card,) * (seat == lot.buyer)
        moment = moment.with_seat(seat, purse=shown.purse - paid, score=score, hand=hand)
    return sale_announced(moment, lot)


def sale_announced(paid: Moment, lot: "Lot") -> Moment:
    """A sale whose card and money have changed hands already."""
    name, price = card_name(lot.card), money(paid, lot.price)
    limits = [
        lot.limits[seat] if paid.sees(seat) else limit
        for seat, limit in enumerate(lot.shown(paid.rules))
    ]
    if lot.buyer is None:
        moment = paid.then(f"Everybody passes, so nobody owns {name}.", 2, sign=("UNSOLD", "–"))
        limits = [0] * len(limits)
    else:
        caption = f"{_do(paid, [lot.buyer], 'buy')} {name} for {price}{_why(paid, lot, limits)}"
        moment = paid.then(caption, 2.8, sign=("SOLD FOR", price), fresh=lot.card)
    for seat, limit in enumerate(limits):
        if seat == lot.buyer:
            spared = f" (limit {money(paid, limit)})" if limit and limit != lot.price else ""
            moment = moment.with_seat(seat, says=f"pays {price}{spared}", mood="won")
        elif limit is not None:
            moment = moment.with_seat(seat, says=_bid(paid, limit), mood="out")
    return replace(moment, card=lot.card)


def _why(moment: Moment, lot: "Lot", limits: Sequence[int | None]) -> str:
    """How the price came about, from the limits that the viewer knows."""
    auction = moment.rules.auction_format
    others = [limit for seat, limit in enumerate(limits) if seat != lot.buyer]
    own = None if lot.buyer is None else limits[lot.buyer]
    top = lot.price if auction.price_rank == 1 or auction.increment else own
    if top is not None and top in others:
        reason = ", after a tie that was drawn by lot."
    elif all(limit == 0 for limit in others):
        reason = ", since nobody else wants it."
    elif auction.aloud:
        reason = ", as the last player in."
    elif auction.price_rank == 1:
        reason = ", which was the highest limit."
    else:
        reason = f": {auction.wording}."
    if lot.losers_paid:
        reason += f" The losers pay their limits too, {money(moment, lot.losers_paid)} in all."
    return reason


def block_cleared(sale: Moment) -> Moment:
    return sale.then(sale.caption, sale.seconds, lot=sale.lot + 1, card="", sign=("", ""))


def till_offered(before: Moment) -> Moment:
    assert before.dealer is not None
    till = money(before, before.till)
    caption = (
        f"{_do(before, [before.dealer], 'decide')} how much of the till of {till} to add to the "
        "stakes. The rest goes to the dealer's purse."
    )
    return before.then(caption, 2, sign=("THE TILL", till))


def closing(deal: "Deal") -> list[Callable[[Moment], Moment]]:
    """The steps that end a deal: the till, the call, and the five cards one by one."""
    till = [partial(_till_emptied, deal=deal)] if deal.till else []
    five = (partial(_turned_up, deal=deal, place=place) for place in range(len(deal.stakes)))
    return [*till, partial(_call, deal=deal), *five]


def _till_emptied(before: Moment, deal: "Deal") -> Moment:
    rules, dealer, kept = before.rules, deal.dealer, deal.till - deal.added
    till, added = money(before, deal.till), money(before, deal.added)
    if not deal.added:
        caption = f"{_do(before, [dealer], 'keep')} the till of {till}, as the dealer."
    else:
        part = f"{added} of the till of {till}" if kept else f"the whole till of {till}"
        caption = f"{_do(before, [dealer], 'add')} {part} to the stakes."
    if rules.add_proceeds == "if_ahead":
        caption += " It joins the stakes only when the dealer holds more cards than the average."
    stakes = tuple(StakeShown(stake.chips) for stake in deal.stakes)
    sign = ("TO THE STAKES", added) if deal.added else ("TO THE DEALER", till)
    moment, shown = before.then(caption, 3, till=0, stakes=stakes, sign=sign), before.seats[dealer]
    says = f"keeps {money(before, kept)}" if kept else f"adds {added}"
    score = shown.score + kept * (rules.scoring == "profit")
    return moment.with_seat(dealer, purse=shown.purse + kept, score=score, says=says)


def _call(before: Moment, deal: "Deal") -> Moment:
    caption = (
        f"The other {len(deal.calls)} cards of a second deck are called out, and their twins are "
        "laid down. A card that is still in a hand will take a stake."
    )
    sign = "CARDS CALLED", str(len(deal.calls))
    moment, five = before.then(caption, 2.6 if before.deal else 5, sign=sign), _five(deal)
    for seat, shown in enumerate(before.seats):
        pairs = zip(shown.hand, deal.held(seat), strict=True)
        hand = tuple(seen for seen, card in pairs if card in five)
        moment = moment.with_seat(seat, hand=hand, mood="in" if hand else "out")
    return moment


def _five(deal: "Deal") -> list[str]:
    return [stake.card for stake in deal.stakes]


def _turned_up(before: Moment, deal: "Deal", place: int) -> Moment:
    rules, stake = before.rules, deal.stakes[place]
    amount, seat = money(before, stake.chips), stake.taker
    stakes = list(before.stakes)
    stakes[place] = StakeShown(stake.chips, stake.card, seat)
    if seat is None:
        last = before.deal + 1 == rules.deals
        fate = f"Nobody holds its twin, so its {amount} {'is lost' if last else 'is carried over'}."
    else:
        fate = f"Its {amount} goes to the holder of its twin: {_who(before, [seat])}."
    caption = f"Stake {place + 1} is {card_name(stake.card)}. {fate}"
    seconds = 3 if place + 1 == len(stakes) else 1.6
    sign = f"STAKE {place + 1}", amount
    moment = before.then(caption, seconds, stakes=tuple(stakes), fresh=stake.card, sign=sign)
    if seat is None:
        return moment
    shown, five = before.seats[seat], _five(deal)
    held = [card for card in deal.held(seat) if card in five]
    hand = tuple(c if c == stake.card else seen for seen, c in zip(shown.hand, held, strict=True))
    score = shown.score + (1 if rules.scoring == "stakes" else stake.chips)
    gain = {"purse": shown.purse + stake.chips, "score": score, "hand": hand}
    return moment.with_seat(seat, says=f"takes {amount}", mood="won", **gain)


def ended(before: Moment, replay: "Replay") -> Moment:
    winners = [seat for seat, share in enumerate(replay.wins) if share]
    best = tokens(max(replay.deals[-1].scores), replay.rules.score_unit)
    wins = _do(before, winners, "win" if len(winners) == 1 else "tie")
    caption = f"{wins}, with a score of {best}. {words.SKILL_AND_LUCK}"
    moment = before.then(caption, 6, banner=f"{wins}!", dealer=None, sign=("", ""))
    for seat, (skill, raw) in enumerate(zip(replay.margins, replay.raw_margins, strict=True)):
        says = f"skill {skill:+z,.1f}  luck {raw - skill:+z,.1f}".replace("-", "−")
        moment = moment.with_seat(
            seat, says=says, hand=(), mood="won" if seat in winners else "plain"
        )
    return moment


def told(replay: "Replay", viewer: int | None, deals: range) -> Iterator[Moment]:
    """Some deals of a finished match, and its result if they include the last."""
    rules = replay.rules
    moment = seated(rules, replay.names, viewer)
    if deals.start:
        earlier = replay.deals[deals.start - 1]
        stakes = tuple(StakeShown(s.chips, s.card, s.taker) for s in earlier.stakes)
        moment = replace(moment, stakes=stakes)
        for seat, (purse, score) in enumerate(zip(earlier.purses, earlier.scores, strict=True)):
            moment = moment.with_seat(seat, purse=purse, score=score)
    for number in deals:
        deal = replay.deals[number]
        moment = dealt(moment, number, deal.dealer, deal.hands)
        if number == deals.start:
            yield from explained(moment)
        yield moment
        for lot in deal.lots:
            yield (moment := offered(moment, lot.card))
            if rules.auction_format.aloud:
                yield from _outcry(moment, lot)
            yield (moment := sold(moment, lot))
            moment = block_cleared(moment)
        for step in closing(deal):
            yield (moment := step(moment))
    if deals.stop == rules.deals:
        yield ended(moment, replay)


def _outcry(offer: Moment, lot: "Lot") -> Iterator[Moment]:
    left_at: dict[int, int] = {}
    for price, seats in lot.calls():
        left_at |= dict.fromkeys(seats, price)
        if len(left_at) < len(lot.limits) - 1:
            yield called(offer, price + 1, left_at, since=price)
