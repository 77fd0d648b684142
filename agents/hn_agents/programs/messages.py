"""The lines that a program is sent, as docs/reference/programs.md describes them."""

import json
from collections.abc import Sequence
from dataclasses import fields
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from hn_env import Event, Outcries, Rules, Views
from hn_env.events import NOBODY
from hn_env.view import BY_SEAT, ON_STAKES, Ints

PROTOCOL = 1
# Numbers that lie this close together are looked up as text, instead of each being written out.
_TABLE = 2**14

Buffer = bytes | bytearray


def start(batch: int, rows: int, seed: int, rules: Rules) -> bytes:
    # As text, since many languages would round so large a number.
    details = {"rows": rows, "seed": str(seed), "rules": rules.to_dict()}
    return _line({"type": "start", "protocol": PROTOCOL, "batch": batch, **details})


def end(batch: int) -> bytes:
    return _line({"type": "end", "batch": batch})


def news(batch: int, events: Sequence[Event]) -> bytes:
    kind, names = type(events[0]).__name__.lower(), [each.name for each in fields(events[0])]
    told = [{"type": kind} | {name: getattr(event, name) for name in names} for event in events]
    return _line({"type": "observe", "batch": batch, "rows": [*range(len(told))], "events": told})


def _line(message: dict[str, object]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def question(kind: str, batch: int, views: Views, outcries: Outcries | None = None) -> list[Buffer]:
    """The parts of a line that asks for a number for each view. To join them would copy them."""
    seats = ", ".join("#" * views.rules.players)
    view = (
        '{"seat": #, "dealer": #, "deal": #, "lot": #, "lots_left": #, "purse": #, '
        f'"purses": [{seats}], "cards": [{seats}], "scores": [{seats}], '
        '"stakes": #, "till": #, "last_price": #}'
    )
    packed = views.packed
    in_order = np.concatenate([packed[:ON_STAKES], packed[BY_SEAT:], packed[ON_STAKES:BY_SEAT]])
    parts: list[Buffer] = [f'{{"type": "{kind}", "batch": {batch}, "rows": ['.encode()]
    rows = _every_row(len(views)) if kind == "bid" else _filled("#", views.rows[None])
    parts += [rows, b'], "views": [', _filled(view, in_order)]
    if outcries is not None:
        outcry = f'{{"price": #, "limit": #, "left_at": [{seats}]}}'
        told = _filled(outcry, outcries.packed.T).replace(b"%d" % NOBODY, b"null")
        parts += [b'], "outcries": [', told]
    return [*parts, b"]}\n"]


@lru_cache(maxsize=8)
def _every_row(size: int) -> bytes:
    return ", ".join(map(str, range(size))).encode()


def _filled(form: str, numbers: Ints) -> bytearray:
    """`form` once for each column of `numbers`, whose rows take the places of its # signs.

    Each place is as wide as its widest number, with spaces after a shorter one. So all the copies
    have one layout, and NumPy fills them some twenty times as fast as `json.dumps` would.
    """
    lows, highs = numbers.min(axis=1).tolist(), numbers.max(axis=1).tolist()
    first, *between = f"{form}, ".split("#")
    layout, places = first, []
    for row, (low, high, text) in enumerate(zip(lows, highs, between, strict=True)):
        width = max(len(str(low)), len(str(high)))
        if low < high:
            places.append((row, len(layout), width, low >= -_TABLE and high < _TABLE))
        layout += str(low).ljust(width) + text
    copies: bytearray = bytearray(layout.encode()) * numbers.shape[1]
    for row, offset, width, is_small in places:
        texts = _small(width).take(numbers[row]) if is_small else _texts(numbers[row], width)
        np.ndarray(texts.shape, texts.dtype, copies, offset, len(layout))[:] = texts
    del copies[-2:]
    return copies


def _texts(numbers: Ints, width: int) -> NDArray[np.void]:
    digits = numbers.astype(f"S{width}").view(np.uint8)
    return np.maximum(digits, ord(" ")).view(f"V{width}")


@cache
def _small(width: int) -> NDArray[np.void]:
    """Each small number's text, at its own index. The negative ones count from the end."""
    return _texts(np.r_[:_TABLE, -_TABLE:0], width)
