"""The three shapes of which every picture is made, and how they travel to a page."""

import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from unicodedata import east_asian_width

from hn_env.support.text import told_apart

Anchor = Literal["start", "middle"]


class Box(NamedTuple):
    """A rectangle with round corners. Colours are `#rrggbb` or `#rrggbbaa`, and "" is none."""

    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str
    outline: str = ""
    thickness: float = 0


class Label(NamedTuple):
    """One line of text, with the middle of its capitals at `y`."""

    x: float
    y: float
    text: str
    size: float
    fill: str
    bold: bool = False
    anchor: Anchor = "middle"


class Entrance(NamedTuple):
    """How a page brings a group in, when the picture before it had none of this `key`."""

    key: str
    motion: Literal["pop", "turn", "fly"]
    start: tuple[float, float] = (0, 0)
    """Where it flies from, as an offset."""


class Group(NamedTuple):
    """Shapes that are placed together, the later over the earlier."""

    x: float
    y: float
    shapes: tuple["Shape", ...]
    scale: float = 1
    entrance: Entrance | None = None


Shape = Box | Label | Group

# Of a letter, in font sizes. They are DejaVu Sans's, which is wider than any browser's own font.
_WIDTHS = {
    **dict.fromkeys(" iljI.,:;'|!", 0.32),
    **dict.fromkeys("frt-()", 0.41),
    **dict.fromkeys("ABCDGHKNOQRUVXZ", 0.74),
    **dict.fromkeys("mwMW@#%…+−♠♥♣♦", 0.92),
}


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, bold: bool = False) -> float:
    letters = (
        _WIDTHS.get(letter) or (1 if east_asian_width(letter) in "WF" else 0.63) for letter in text
    )
    return sum(letters) * size * (1.11 if bold else 1)


def shrunk(text: str, size: float, room: float, bold: bool = False) -> float:
    """The size, at most `size`, at which the text fits."""
    return min(size, size * room / (text_width(text, size, bold) or 1))


def shortened(text: str, size: float, room: float, bold: bool = False) -> str:
    """The text, cut in the middle to fit, since namesakes differ at the end."""
    cut, kept = text, min(len(text), 40)
    while kept > 1 and text_width(cut, size, bold) > room:
        kept -= 1
        tail = kept // 3
        cut = f"{text[: kept - tail].rstrip()}…{text[len(text) - tail :]}"
    return cut


@lru_cache(maxsize=256)
def shortened_apart(
    names: tuple[str, ...], size: float, room: float, bold: bool = False
) -> tuple[str, ...]:
    """The names, cut to fit. Those that would then look alike begin where they differ."""
    cuts = [shortened(name, size, room, bold) for name in names]
    shown = []
    for name, cut in zip(names, cuts, strict=True):
        alike = {other for other, its in zip(names, cuts, strict=True) if its == cut}
        same = next((n for n in range(len(name) + 1) if len({a[: n + 1] for a in alike}) > 1), 0)
        # Back to the start of the word, if that is near.
        shared = re.sub(r"[^\W_]{0,4}$", "", name[:same])
        shown.append(shortened(f"…{name[len(shared) :]}", size, room, bold) if shared else cut)
    return tuple(told_apart(shown))


class ShapeList:
    """Shapes as JSON, in which a group names its own by number, and each stands only once.

    One moment differs little from the last, so a whole match takes little more room than a deal.
    """

    def __init__(self) -> None:
        self._rows: list[list[Any]] = []
        self._numbers: dict[Shape, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, shape: Shape) -> int:
        if (number := self._numbers.get(shape)) is None:
            fields = [_rounded(field) for field in shape]
            if isinstance(shape, Group):
                fields[2] = [self.add(each) for each in shape.shapes]
            number = self._numbers[shape] = len(self._numbers)
            self._rows.append([type(shape).__name__, *fields])
        return number

    def new_rows(self) -> list[list[Any]]:
        """Those that were added since the last call."""
        rows, self._rows = self._rows, []
        return rows


def _rounded(field: object) -> object:
    if not isinstance(field, float):
        return field
    return int(field) if field.is_integer() else round(field, 2)
