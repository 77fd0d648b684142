"""Moments for a browser: as JSON, as a player to embed, and as a page that needs nothing else."""

import base64
import hashlib
import json
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import Any

from hn_env.picture import layout
from hn_env.picture.moment import Moment
from hn_env.picture.pieces import ROOM, WHITE, card_name
from hn_env.picture.shapes import ShapeList
from hn_env.support.text import tokens

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>A match of High Hopes</title>
<style>{style}</style>
<script type="module">{script}</script>
<main><h1>♠ High Hopes</h1>{player}</main>
</html>
"""
_STYLE = (
    f"body {{ max-width: min(72rem, max(34rem, 227vh - 24rem)); margin: auto; background: {ROOM};"
    f" color: {WHITE} }} h1 {{ margin: .6rem 1rem 0; font: 600 1rem system-ui, sans-serif }}"
)


def script() -> str:
    """Defines the elements `<table-picture>` and `<match-player>`."""
    return (files(__package__) / "scripts" / "table.js").read_text(encoding="utf-8")


def description(moment: Moment) -> str:
    """The table in words, for those who can't see the picture."""
    rules, lines = moment.rules, []
    for seat, shown in enumerate(moment.seats):
        facts = [
            f"purse {tokens(shown.purse, rules.chips_per_token)}",
            f"score {tokens(shown.score, rules.score_unit)}",
            f"{len(shown.hand)} cards",
            " ".join(map(card_name, filter(None, shown.hand))) * (seat == moment.viewer),
            "dealer" * (seat == moment.dealer),
            shown.says,
        ]
        lines.append(f"{shown.name}: {', '.join(filter(None, facts))}.")
    stakes = ", ".join(tokens(stake.chips, rules.chips_per_token) for stake in moment.stakes)
    return f"{' '.join(lines)} Till {tokens(moment.till, rules.chips_per_token)}. Stakes {stakes}."


def scene(moment: Moment, shapes: ShapeList, forms: Iterable[str]) -> dict[str, Any]:
    """What `<table-picture>` shows, in the forms "wide" and "tall". Its shapes join `shapes`."""
    shown: dict[str, Any] = {"caption": moment.caption, "description": description(moment)}
    for form in forms:
        floor = layout.floor_of(moment, tall=form == "tall")
        shown[form] = [shapes.add(layout.draw(moment, floor)), floor.width, floor.height]
    return shown


def film(moments: Iterable[Moment]) -> dict[str, Any]:
    """What `<match-player>` plays."""
    shapes = ShapeList()
    scenes = [
        scene(moment, shapes, ("wide", "tall")) | {"seconds": moment.seconds, "deal": moment.deal}
        for moment in moments
    ]
    return {"scenes": scenes, "shapes": shapes.new_rows()}


def player(moments: Iterable[Moment]) -> str:
    """Markup for any page that runs `script`."""
    data = json.dumps(film(moments), separators=(",", ":"), ensure_ascii=False)
    # No name can then end the element.
    data = data.replace("<", "\\u003c")
    return f'<match-player><script type="application/json">{data}</script></match-player>'


def digest(text: str) -> str:
    """How a content security policy names one inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def page(markup: str) -> str:
    policy = f"default-src 'none'; style-src {digest(_STYLE)}; script-src {digest(script())}"
    return _PAGE.format(policy=policy, style=_STYLE, script=script(), player=markup)


def notebook_frame(markup: str) -> str:
    """The page in a frame, which keeps it and the notebook out of each other's way."""
    return (
        '<iframe title="A match of High Hopes" sandbox="allow-scripts" '
        'style="width: 100%; max-width: 880px; height: 560px; border: 0; border-radius: 12px" '
        f'srcdoc="{escape(page(markup))}"></iframe>'
    )
