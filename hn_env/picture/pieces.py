"""Cards, chips and speech bubbles, each drawn about its own centre."""

from functools import cache

from hn_env.picture.shapes import Box, Group, Label, Shape, shrunk, text_width

ROOM, RAIL, RAIL_SHINE = "#101c1a", "#3d2617", "#6b4527"
FELTS = ("#0f4a38", "#12553f", "#145d45", "#16644a")
PLATE, PLATE_EDGE, SHADOW = "#15221f", "#3b524b", "#00000045"
WHITE, MIST, GOLD, DARK_GOLD = "#fffdf7", "#bcd6cb", "#f2c95c", "#a87b16"
INK, RED, BACK, BACK_LINES, SKY = "#1b2327", "#c4262e", "#8f2430", "#c1616a", "#8fd0ff"

SUIT_SIGNS = {"S": "♠", "H": "♥", "C": "♣", "D": "♦"}
CARD_WIDTH, CARD_HEIGHT = 62, 86
SMALL_WIDTH, SMALL_HEIGHT = 27, 38

_COURT = {"J": "♞", "Q": "♛", "K": "♚"}
# By rank, the heights of the pips in the two outer columns, and of those in the middle one.
_PIPS: dict[str, tuple[tuple[float, ...], tuple[float, ...]]] = {
    "2": ((), (-1, 1)),
    "3": ((), (-1, 0, 1)),
    "4": ((-1, 1), ()),
    "5": ((-1, 1), (0,)),
    "6": ((-1, 0, 1), ()),
    "7": ((-1, 0, 1), (-0.5,)),
    "8": ((-1, 0, 1), (-0.5, 0.5)),
    "9": ((-1, -1 / 3, 1 / 3, 1), (0,)),
    "10": ((-1, -1 / 3, 1 / 3, 1), (-2 / 3, 2 / 3)),
}


def centred(
    width: float, height: float, radius: float, fill: str, outline: str = "", thickness: float = 0
) -> Box:
    return Box(-width / 2, -height / 2, width, height, radius, fill, outline, thickness)


def card_name(card: str) -> str:
    return card[:-1] + SUIT_SIGNS[card[-1]]


def _face(card: str) -> tuple[str, str, str]:
    return card[:-1], SUIT_SIGNS[card[-1]], RED if card[-1] in "HD" else INK


@cache
def large_card(card: str) -> tuple[Shape, ...]:
    """A card on the table. "" lies face down."""
    width, height = CARD_WIDTH, CARD_HEIGHT
    paper = Box(-width / 2 + 1, -height / 2 + 3, width, height, 6, SHADOW)
    blank = paper, centred(width, height, 6, WHITE)
    if not card:
        lattice = (Label(x, y, "♦", 15, BACK_LINES) for x in (-14, 0, 14) for y in (-26, 26))
        return (
            *blank,
            centred(width - 7, height - 7, 4, BACK),
            centred(width - 14, height - 14, 2, "", BACK_LINES, 1),
            *lattice,
            centred(28, 28, 14, BACK, GOLD, 1.2),
            Label(0, 0, "?", 17, GOLD, True),
        )
    rank, sign, colour = _face(card)
    middle: list[Shape]
    if rank in _PIPS:
        outer, inner = _PIPS[rank]
        spots = [(x, y) for x in (-13, 13) for y in outer] + [(0, y) for y in inner]
        size = 13.5 if len(outer) > 3 else 17
        middle = [Label(x, 9 + 20 * y, sign, size, colour) for x, y in spots]
    elif rank in _COURT:
        frame = Box(-21, -19, 42, 54, 3, "#fbeec6", DARK_GOLD, 1)
        middle = [frame, Label(0, 8, _COURT[rank], 40, colour)]
    else:
        middle = [Label(0, 7, sign, 46, colour)]
    return (*blank, *middle, Label(-26, -31, rank + sign, 16, colour, True, "start"))


@cache
def small_card(card: str, showing: int = SMALL_WIDTH, marked: bool = False) -> tuple[Shape, ...]:
    """A card in a hand, of which the next leaves `showing` uncovered. "" is face down."""
    width, height = SMALL_WIDTH, SMALL_HEIGHT
    paper = centred(width, height, 3.5, "#ffe9a8" if marked else WHITE, "#6f7b78", 0.7)
    if not card:
        return paper, centred(width - 4, height - 4, 2, BACK), Label(0, -3, "♦", 13, BACK_LINES)
    rank, sign, colour = _face(card)
    x, size = (showing - width) / 2, shrunk(rank, 13, showing - 1, True)
    suit = Label(x, 2, sign, min(15, showing + 2), colour)
    return paper, Label(x, -11, rank, size, colour, True), suit


def pill(text: str, size: float, room: float, fill: str, ink: str) -> tuple[Shape, ...]:
    """Bold text on a lozenge that is at most `room` wide."""
    height, size = size * 1.65, shrunk(text, size, room - 10, True)
    width = max(height, min(room, text_width(text, size, True) + 14))
    return (
        Box(-width / 2, 1.5 - height / 2, width, height, height / 2, SHADOW),
        centred(width, height, height / 2, fill),
        Label(0, 0, text, size, ink, True),
    )


def chip(amount: str) -> tuple[Shape, ...]:
    """A gold chip with an amount on it. A long amount stretches it."""
    size = shrunk(amount, 14, 46, True)
    width = max(30, text_width(amount, size, True) + 12)
    return (
        Box(-width / 2, -12, width, 30, 15, DARK_GOLD),
        centred(width, 30, 15, GOLD),
        centred(width - 5, 25, 12.5, "", "#fff3cd", 1),
        Label(0, 0, amount, size, INK, True),
    )


@cache
def stacks(chips: int) -> Group:
    """Up to 24 chips in three stacks, which stand on y = 0."""
    shapes: list[Shape] = []
    for number in range(min(chips, 24)):
        x, y = (-11, -35, 13)[number % 3], -5 - 4.5 * (number // 3)
        shapes += Box(x, y, 22, 5, 2.5, GOLD, DARK_GOLD, 0.8), Box(x + 8, y + 1, 6, 3, 0, WHITE)
    return Group(0, 0, tuple(shapes))
