"""Where everything lies on the table, in a wide picture and in a tall one for a phone."""

from functools import cache, lru_cache
from typing import NamedTuple

from hn_env.picture import pieces
from hn_env.picture.moment import Moment, Mood, SeatShown
from hn_env.picture.pieces import GOLD, INK, MIST, WHITE, centred
from hn_env.picture.shapes import Box, Entrance, Group, Label, Shape, shortened_apart, shrunk
from hn_env.rules import Rules
from hn_env.support.text import tokens

WIDE, WIDE_HEIGHT, TALL = 800, 352, 360
_SEAT_HEIGHT, _TALL_MIDDLE = 74, 214
# From this many cards a hand needs a phone's whole width.
_LONG_HAND = 12
_OVER_THE_HAND = -19
_LOT_X, _STAKE_STEP = -8, 68
_BUBBLES: dict[Mood, tuple[str, str]] = {
    "plain": (WHITE, INK),
    "in": (pieces.SKY, INK),
    "out": ("#26332f", MIST),
    "won": (GOLD, INK),
}


class Spot(NamedTuple):
    """The centre of a seat, its width, and how far below the centre it speaks."""

    x: float
    y: float
    width: float
    speaks: float


class Floor(NamedTuple):
    """The plan of one picture. Its `spots` run clockwise from the bottom."""

    width: int
    height: int
    felt: Box
    spots: tuple[Spot, ...]
    auction: tuple[float, float]
    stakes: tuple[float, float]
    scale: float


@cache
def _wide_floor(players: int) -> Floor:
    def row(count: int, y: float, speaks: float) -> list[Spot]:
        step = (WIDE - 8) / count
        width = min(step - 6, 290)
        return [Spot(4 + step * (at + 0.5), y, width, speaks) for at in range(count)]

    below, above = row(players // 2, 312, -50)[::-1], row(players - players // 2, 40, 50)
    first = len(below) // 2
    spots = (*below[first:], *above, *below[:first])
    felt = Box(8, 30, WIDE - 16, 296, 120, "")
    return Floor(WIDE, WIDE_HEIGHT, felt, spots, (222, 176), (580, 176), 1)


@cache
def _tall_floor(players: int, long_hands: bool) -> Floor:
    pairs = 0 if long_hands else (players - 1) // 2
    rows = [1] * (players - 1 - 2 * pairs) + [2] * pairs + [1]
    above = (len(rows) + 1) // 2
    left, right = list[Spot](), list[Spot]()
    for number, count in enumerate(rows):
        y = 3 + _SEAT_HEIGHT * (number + 0.5) + _TALL_MIDDLE * (number >= above)
        if count == 2:
            left.append(Spot(TALL / 4 + 1, y, TALL / 2 - 8, _OVER_THE_HAND))
            right.append(Spot(TALL * 3 / 4 - 1, y, TALL / 2 - 8, _OVER_THE_HAND))
        else:
            left.append(Spot(TALL / 2, y, 300, _OVER_THE_HAND))
    height, top = 8 + _SEAT_HEIGHT * len(rows) + _TALL_MIDDLE, 3 + _SEAT_HEIGHT * above
    felt = Box(3, 24, TALL - 6, height - 46, 60, "")
    middles = (TALL / 2, top + 54), (TALL / 2, top + 158)
    return Floor(TALL, height, felt, (*left[::-1], *right), *middles, 0.82)


def floor_of(moment: Moment, tall: bool) -> Floor:
    rules = moment.rules
    if tall:
        return _tall_floor(rules.players, rules.hand_size >= _LONG_HAND)
    return _wide_floor(rules.players)


def draw(moment: Moment, floor: Floor) -> Group:
    """The whole table, with the viewer's seat at the bottom."""
    first, players = max(moment.viewer or 0, 0), len(moment.seats)
    spots = [floor.spots[(seat - first) % players] for seat in range(players)]
    shapes = [_felt(floor)]
    if moment.banner:
        shapes.append(_banner(moment, floor))
    elif moment.stakes:
        shapes.append(Group(*floor.auction, _auction(moment), floor.scale))
        shapes.append(Group(*floor.stakes, _stakes(moment), floor.scale))
    source = _source(moment, floor)
    for seat, spot in enumerate(spots):
        shapes.append(Group(spot.x, spot.y, _seat(moment, seat, spot, source)))
    return Group(0, 0, tuple(shapes))


@cache
def _felt(floor: Floor) -> Group:
    def inset(by: float, fill: str, outline: str = "") -> Box:
        x, y, width, height, radius = floor.felt[:5]
        sides = width - 2 * by, height - 2 * by
        return Box(x + by, y + by, *sides, max(radius - by, 30), fill, outline, 1.5)

    rail = inset(0, pieces.RAIL), inset(3, "", pieces.RAIL_SHINE)
    light = map(inset, (9, 15, 30, 55), pieces.FELTS)
    return Group(0, 0, (*rail, *light))


def _source(moment: Moment, floor: Floor) -> tuple[float, float]:
    """Where what a seat has just gained comes from: a stake's place, or else the block."""
    for place, stake in enumerate(moment.stakes):
        if stake.card and stake.card == moment.fresh:
            return floor.stakes[0] + (place - 2) * _STAKE_STEP * floor.scale, floor.stakes[1]
    return floor.auction[0] + _LOT_X * floor.scale, floor.auction[1]


def _heading(x: float, text: str, room: float = 110) -> Label:
    return Label(x, -57, text, shrunk(text, 12, room, True), MIST, True)


def _auction(moment: Moment) -> tuple[Shape, ...]:
    """The till, the block and the price."""
    rules, (word, figure) = moment.rules, moment.sign
    till = f"Till {tokens(moment.till, rules.chips_per_token)}"
    shapes: list[Shape] = [
        _heading(-122, f"DEAL {moment.deal + 1} OF {rules.deals}"),
        Box(-168, -34, 92, 78, 12, "#0000002e"),
        Group(-122, 14, (pieces.stacks(-(-moment.till // rules.chips_per_token)),)),
        Label(-122, 29, till, shrunk(till, 15, 84, True), GOLD if moment.till else MIST, True),
    ]
    to_come = rules.lots - moment.lot - bool(moment.card)
    for depth in range(min(to_come, 3), 0, -1):
        shapes.append(Group(_LOT_X - 6 * depth, 3, pieces.large_card("")))
    if moment.card:
        turning = Entrance(f"lot {moment.deal} {moment.lot}", "turn")
        shapes.append(_heading(_LOT_X, f"LOT {moment.lot + 1} OF {rules.lots}"))
        shapes.append(Group(_LOT_X + 3, 3, pieces.large_card(moment.card), 1.08, turning))
    elif to_come:
        shapes.append(_heading(_LOT_X, f"{to_come} FOR SALE"))
    else:
        slot = centred(pieces.CARD_WIDTH, pieces.CARD_HEIGHT, 6, "", "#ffffff30", 1.5)
        shapes.append(Group(_LOT_X, 3, (slot,)))
    if word:
        price = Label(0, 0, figure, shrunk(figure, 40, 104, True), GOLD, True)
        shapes += [
            Box(42, -34, 118, 78, 12, "#0000002e"),
            Label(101, -19, word, shrunk(word, 12, 108, True), WHITE, True),
            Group(101, 15, (price,), 1, Entrance(f"{word} {figure}", "pop")),
        ]
    return tuple(shapes)


def _stakes(moment: Moment) -> tuple[Shape, ...]:
    unit = moment.rules.chips_per_token
    total = tokens(sum(stake.chips for stake in moment.stakes), unit)
    shapes: list[Shape] = [_heading(0, f"THE FIVE STAKES: {total}", 320)]
    for place, stake in enumerate(moment.stakes):
        x, amount = (place - 2) * _STAKE_STEP, tokens(stake.chips, unit)
        card = pieces.large_card(stake.card)
        if stake.card and stake.card == moment.fresh:
            card = (centred(pieces.CARD_WIDTH + 8, pieces.CARD_HEIGHT + 8, 9, GOLD), *card)
        turning = Entrance(f"stake {place} {stake.card}", "turn")
        shapes.append(Group(x, -6, card, 0.95, turning))
        growing = Entrance(f"chips {place} {amount}", "pop")
        shapes.append(Group(x, 40, pieces.chip(amount), 0.92, growing))
        if stake.card:
            names = _names(moment, 11, _STAKE_STEP - 2)
            name = "stays" if stake.taker is None else names[stake.taker]
            colour = MIST if stake.taker is None else WHITE
            shapes.append(Label(x, 64, name, 11, colour))
    return tuple(shapes)


def _names(moment: Moment, size: float, room: float, bold: bool = False) -> tuple[str, ...]:
    return shortened_apart(tuple(each.name for each in moment.seats), size, room, bold)


def _banner(moment: Moment, floor: Floor) -> Group:
    banner, room = moment.banner, min(floor.width - 60, 560)
    shapes = (
        centred(room + 24, 104, 16, "#00000040", GOLD, 1.5),
        Label(0, -26, moment.sign[0] or "♠  ♥  ♛  ♦  ♣", 18, GOLD),
        Label(0, 15, banner, shrunk(banner, 32, room, True), WHITE, True),
    )
    y = (floor.auction[1] + floor.stakes[1]) / 2
    return Group(floor.width / 2, y, shapes, 1, Entrance("banner", "pop"))


def _seat(moment: Moment, seat: int, spot: Spot, source: tuple[float, float]) -> tuple[Shape, ...]:
    shown, own, width = moment.seats[seat], seat == moment.viewer, min(spot.width, 172)
    start = source[0] - spot.x, source[1] - spot.y
    fresh = (moment.fresh, start) if moment.fresh and moment.fresh in shown.hand else ()
    hand = _hand(shown.hand, spot.width, *fresh)
    x, y, room = 0.0, spot.speaks, max(width, 150)
    # On a phone a bubble lies over the hand, unless there is room beside it.
    if spot.speaks == _OVER_THE_HAND and 0 < len(shown.says) <= 10 and shown.hand:
        if own:
            x, y, room = width / 2 + 46, 16, 88
        elif len(shown.hand) <= (3 if all(shown.hand) else 6):
            hand, x, room = hand._replace(x=-34), 46, 80
    name = _names(moment, 13, width - 62, True)[seat]
    shapes = [hand, _plate(moment.rules, shown, name, width, own)]
    if seat == moment.dealer:
        button = pieces.pill("dealer", 9.5, 48, WHITE, INK)
        shapes.append(Group(width / 2 - 26, 8, button, 1, Entrance(f"dealer {seat}", "pop")))
    if shown.says:
        bubble = pieces.pill(shown.says, 13, room, *_BUBBLES[shown.mood])
        shapes.append(Group(x, y, bubble, 1, Entrance(f"says {seat} {shown.says}", "pop")))
    return tuple(shapes)


@lru_cache(maxsize=1024)
def _hand(
    hand: tuple[str, ...], room: float, fresh: str = "", start: tuple[float, float] = (0, 0)
) -> Group:
    width = pieces.SMALL_WIDTH
    step = min(width - 3 if all(hand) else 15, (room - width - 4) / max(len(hand) - 1, 1))
    cards = []
    for at, card in enumerate(hand):
        x, marked = step * (at - (len(hand) - 1) / 2), bool(card) and card == fresh
        face = pieces.small_card(card, width if at == len(hand) - 1 else max(int(step), 6), marked)
        flight = Entrance(f"gained {card}", "fly", (start[0] - x, start[1])) if marked else None
        cards.append(Group(x, -15 - 3 * marked, face, 1, flight))
    if hand.count("") > 4:
        # Only the number of cards matters, and backs are hard to count.
        count = pieces.pill(str(len(hand)), 11, 24, pieces.PLATE, WHITE)
        cards.append(Group(cards[0].x + 1, -18, count))
    return Group(0, 0, tuple(cards))


@lru_cache(maxsize=1024)
def _plate(rules: Rules, shown: SeatShown, name: str, width: float, own: bool) -> Group:
    left = 8 - width / 2
    edges = {"won": GOLD, "in": pieces.SKY}
    edge = edges.get(shown.mood, WHITE if own else pieces.PLATE_EDGE)
    shapes: list[Shape] = [
        Box(-width / 2, -3, width, 39, 9, pieces.PLATE, edge, 2 if shown.mood in edges else 1),
        Label(left, 8, name, 13, "#93a8a0" if shown.mood == "out" else WHITE, True, "start"),
    ]
    figures = (
        ("purse", tokens(shown.purse, rules.chips_per_token), GOLD),
        ("score", tokens(shown.score, rules.score_unit).replace("-", "−"), WHITE),
    )
    column = (width - 12) / 2
    for at, (word, figure, colour) in enumerate(figures):
        x, size = left + at * column, shrunk(figure, 14, column - 35, True)
        shapes.append(Label(x, 26.5, word, 10.5, MIST, False, "start"))
        shapes.append(Label(x + 33, 26, figure, size, colour, True, "start"))
    return Group(0, 0, tuple(shapes))
