"""Painting shapes without a browser, for video frames and GIFs."""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING

from hn_env.errors import InputError
from hn_env.picture import layout, pieces
from hn_env.picture.moment import Moment
from hn_env.picture.shapes import Box, Group, Label, Shape, text_width

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageDraw import ImageDraw
    from PIL.ImageFont import FreeTypeFont

# A frame is half as high as it is wide, and its caption fills what the table leaves.
_HEIGHT = layout.WIDE // 2
# Pillow draws hard edges, so it paints this many times too large, and then averages.
_FINER = 2
_ANCHORS = {"start": "ls", "middle": "ms"}


@cache
def _fonts() -> Path:
    """Matplotlib's, which have the suits and most alphabets. Pillow comes with it too."""
    if not (spec := find_spec("matplotlib")) or not spec.origin:
        raise InputError("A GIF or a video frame needs matplotlib. Run: pip install matplotlib")
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"


@lru_cache(maxsize=256)
def _font(size: int, bold: bool) -> "FreeTypeFont":
    from PIL import ImageFont

    return ImageFont.truetype(_fonts() / f"DejaVuSans{'-Bold' * bold}.ttf", size)


def _paint(canvas: "ImageDraw", shape: Shape, x: float, y: float, scale: float) -> None:
    x, y = x + shape.x * scale, y + shape.y * scale
    match shape:
        case Group():
            for each in shape.shapes:
                _paint(canvas, each, x, y, scale * shape.scale)
        case Box():
            corners = [x, y, x + shape.width * scale - 1, y + shape.height * scale - 1]
            canvas.rounded_rectangle(
                [round(each) for each in corners],
                int(shape.radius * scale),
                shape.fill or None,
                shape.outline or None,
                max(round(shape.thickness * scale), 1),
            )
        case Label():
            size = shape.size * scale
            font = _font(max(round(size), 1), shape.bold)
            canvas.text((x, y + 0.36 * size), shape.text, shape.fill, font, _ANCHORS[shape.anchor])


def _caption(text: str) -> Group:
    """In the largest size at which it fits under the table."""
    room = _HEIGHT - layout.WIDE_HEIGHT
    for size in (16, 15, 14, 13, 12, 11, 10):
        letters = len(text) * (layout.WIDE - 40) / (text_width(text, size) or 1)
        lines = wrap(text, max(int(letters), 1))
        if len(lines) * size * 1.25 <= room - 4:
            break
    top = (room - (len(lines) - 1) * size * 1.25) / 2 - 1
    labels = (Label(0, top + at * size * 1.25, s, size, pieces.WHITE) for at, s in enumerate(lines))
    return Group(layout.WIDE / 2, layout.WIDE_HEIGHT, tuple(labels))


def frame(moment: Moment, width: int) -> "Image":
    """The table and its caption, half as high as `width`."""
    _fonts()
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (width * _FINER, width // 2 * _FINER), pieces.ROOM)
    table = layout.draw(moment, layout.floor_of(moment, tall=False))
    whole = Group(0, 0, (table, _caption(moment.caption)))
    _paint(ImageDraw.Draw(image, "RGBA"), whole, 0, 0, image.width / layout.WIDE)
    return image.reduce(_FINER)


def gif(moments: Iterable[Moment], width: int = 880) -> bytes:
    """The moments as a GIF that repeats, each for as long as it takes to see."""
    frames, durations = [], []
    for moment in moments:
        # Method 2 is the fast octree, and it leaves flat colours flat.
        frames.append(frame(moment, width).quantize(255, method=2))
        durations.append(round(1000 * moment.seconds, -1))
    file = BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
