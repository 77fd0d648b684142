"""The two output streams, and the rule that a user's text stays text on them."""

import json
from typing import Any

from rich.console import Console
from rich.text import Text

from hn_env.support.text import printable

# No markup, so that square brackets in a name or a path are printed as they are.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Text from a user or a bot, safe to print."""
    return Text(printable(text, lines=True), style=style)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))
