"""Results as a notebook shows them, in the report's words and with its bars."""

from typing import Any

from hn_tournaments.report.rendering import Pages


def show(macro: str, *arguments: Any) -> str:
    """The markup that one macro of `notebook.html` makes, with its styles."""
    return Pages().render("notebook.html", macro=macro, arguments=arguments)
